"""A Problem that was read from FlatZinc, with what a MiniZinc user knows it by."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from acebridge_problems.problem import Problem
from acebridge_problems.terms import Var


@dataclass(frozen=True)
class MiniZincModel:
    """A model and the data files of one instance."""

    model: Path
    data: tuple[Path, ...] = ()

    def __str__(self) -> str:
        return " ".join(Path(file).name for file in (self.model, *self.data))


class SearchPhase(NamedTuple):
    """One `int_search` or `bool_search` of an annotation."""

    variables: tuple[int, ...]
    variable_choice: str
    value_choice: str


@dataclass(eq=False)
class FlatModel(Problem):
    source: MiniZincModel | None = None
    goal: str = "satisfy"
    """Or minimize or maximize. If the objective is a float, `objective` is None all the same."""
    kinds: dict[str, str] = field(default_factory=dict)
    """Whether each output array or variable is of int, bool, float or set."""
    index_sets: dict[str, tuple[range, ...]] = field(default_factory=dict)
    outputs: dict[str, Var | int] = field(default_factory=dict)
    """The integer and Boolean outputs by names such as `x[1,2]`. Flattening may have fixed some."""
    search: tuple[SearchPhase, ...] = ()
    """The author's search annotation."""

    def named(self, values: Sequence[int]) -> dict[str, Hashable]:
        if not self.kinds:
            return super().named(values)
        solution: dict[str, Hashable] = {}
        for name, cell in self.outputs.items():
            value = values[cell.x] if isinstance(cell, Var) else cell
            solution[name] = bool(value) if self.kinds[name.partition("[")[0]] == "bool" else value
        return solution
