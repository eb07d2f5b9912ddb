"""A solver's parameters, and which of them are the user's."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from google.protobuf import json_format, text_format
from ortools.sat import sat_parameters_pb2
from ortools.sat.python import cp_model_helper

from acebridge_problems import InputError

_SET_BY_US: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()
_SETTERS = ("__setattr__", "copy_from", "merge_from", "merge_text_format", "parse_text_format")


def parameter_text(parameters: Mapping[str, Any]) -> str:
    """Parameters by name as CP-SAT's text format."""
    given = plain_values(parameters)
    try:
        return str(json_format.ParseDict(given, sat_parameters_pb2.SatParameters()))
    except json_format.ParseError as error:
        raise InputError(f"CP-SAT parameters: {str(error).splitlines()[0]}") from None


def plain_values(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """With its name in place of a constant such as `cp_model.FIXED_SEARCH`."""
    return {name: getattr(value, "name", value) for name, value in parameters.items()}


def users_parameters(solver: Any) -> dict[str, Any]:
    """Take back what an earlier call set. What is left is the user's."""
    for name in _SET_BY_US.pop(solver.parameters, ()):
        getattr(solver.parameters, f"clear_{name}")()
    return _given(solver.parameters)


def set_parameters(solver: Any, parameters: Mapping[str, Any]) -> None:
    if parameters:
        _watch_setters()
        solver.parameters.merge_text_format(parameter_text(parameters))
        _SET_BY_US[solver.parameters] = set(parameters)


def _given(parameters: Any) -> dict[str, Any]:
    """Those that have been set, even if to their default."""
    message = text_format.Parse(str(parameters), sat_parameters_pb2.SatParameters())
    return {field.name: value for field, value in message.ListFields()}


@cache
def _watch_setters() -> None:
    """A parameter becomes the user's when they set it, even to the value that we gave it.

    That leaves no trace in the object, and an object of a native class cannot be given other
    methods. So the class's own methods are wrapped. They do what they did before.
    """
    kind = cp_model_helper.SatParameters

    def watched(setter: Callable[..., Any]) -> Callable[..., Any]:
        def call(parameters: Any, *arguments: Any) -> Any:
            if ours := _SET_BY_US.get(parameters):
                setter(blank := kind(), *arguments)
                ours.difference_update(_given(blank))
            return setter(parameters, *arguments)

        return call

    for name in _SETTERS:
        setattr(kind, name, watched(getattr(kind, name)))
