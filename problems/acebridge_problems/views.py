"""A Problem that stands for another solver's model, and the way between their variables."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from acebridge_problems.problem import Problem


class OneHot(NamedTuple):
    """Exactly one of these literals holds, and the value is its place.

    The literal `i` says that variable `i` of the model is 1, and `~i` that it is 0.
    """

    literals: tuple[int, ...]


class Derived(NamedTuple):
    """`function(values of the scope, *constants)`, on earlier variables of the Problem."""

    function: Callable[..., int]
    scope: tuple[int, ...]
    constants: tuple[Any, ...] = ()


View: TypeAlias = int | OneHot | Derived
"""What a variable of the Problem stands for. An integer is that variable of the model."""


@dataclass(eq=False)
class Description(Problem):
    views: list[View] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)
    """The names of the model's variables."""

    def named(self, values: Sequence[int]) -> dict[str, Hashable]:
        found = model_values(self.views, values)
        return {label: found[variable] for variable, label in self.labels.items()}


def model_values(views: Sequence[View], values: Sequence[int]) -> dict[int, int]:
    """The value of each variable of the model, for a solution of the Problem."""
    found: dict[int, int] = {}
    for view, value in zip(views, values, strict=False):  # lowering appends variables
        if isinstance(view, OneHot):
            for place, literal in enumerate(view.literals):
                found[max(literal, ~literal)] = int((place == value) == (literal >= 0))
        elif isinstance(view, int):
            found[view] = value
    return found


def values_of(views: Sequence[View], solution: Sequence[int]) -> list[int]:
    """The Problem's values for a solution of the model."""
    values: list[int] = []
    for view in views:
        if isinstance(view, int):
            values.append(solution[view])
        elif isinstance(view, OneHot):
            truths = [solution[i] if i >= 0 else 1 - solution[~i] for i in view.literals]
            values.append(truths.index(1))
        else:
            values.append(int(view.function([values[x] for x in view.scope], *view.constants)))
    return values
