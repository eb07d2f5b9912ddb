"""Additions to pychoco, without which setting a search could change the answer.

An exported module may hold a copy of this file, so it imports nothing of acebridge.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import pychoco._backend as java
from pychoco._utils import make_intvar_array
from pychoco.model import Model
from pychoco.solver import Solver
from pychoco.variables.variable import Variable


def set_search(variables: list[Any], install: Callable[..., Any], restarts: Any = None) -> None:
    """When the search starts, `install` gets the solver and all variables, these first. Choco
    reports a solution once those are assigned. `restarts` is (first, growth, nogoods)."""
    model = variables[0].model

    def start(solver: Any, method: str) -> None:
        others = model._variables.keys() - set(map(id, variables))
        every = variables + [each for key, each in model._variables.items() if key in others]
        if any(each.get_type() not in ("IntVar", "BoolVar") for each in every):
            raise ValueError("this search cannot assign Choco's set or graph variables")
        # This method searches twice. Hints would then crash Choco, and nogoods hide solutions.
        twice = method == "find_all_optimal_solutions"
        if twice:
            solver.add_hint(every[0], every[0].get_lb())  # removing none crashes too
            solver.rem_hints()
        array = make_intvar_array(every)
        install(solver._handle, array, every)
        if restarts and not (twice or model._lcg or "_restarts" in vars(model)):
            model._restarts = restarts
            java.set_geometrical_restart(solver._handle, model._handle, *restarts[:2], 2**31 - 1)
            if restarts[2]:
                java.set_nogood_recording_from_restarts(solver._handle, array)

    if "_variables" not in vars(model):
        raise ValueError("import this module before you build the model, to see all its variables")
    model._start = start


def _before(kind: type, name: str, action: Callable[..., Any]) -> None:
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        action(*arguments, **keywords)
        return method(*arguments, **keywords)

    method = getattr(kind, name)
    setattr(kind, name, wraps(method)(wrapper))


def _new_model(model: Any, name: Any = None, lcg: bool = False, *_: Any, **more: Any) -> None:
    if "_handle" not in more:
        model._variables, model._lcg = {}, lcg


def _new_variable(variable: Any, handle: Any, model: Any) -> None:
    vars(model).get("_variables", {})[id(variable)] = variable  # Choco cannot list them


def _searching(method: str, solver: Any, *_: Any, **__: Any) -> None:
    if not method.startswith("set_") and "_start" in vars(solver.model):
        solver.model._start(solver, method)
    vars(solver.model).pop("_start", None)  # a search that is set later takes the place of ours


_before(Model, "__init__", _new_model)
_before(Variable, "__init__", _new_variable)
for _name in dir(Solver):
    if _name.startswith(("solve", "find_")) or _name.endswith("_search"):
        _before(Solver, _name, partial(_searching, _name))
