"""A search for a user's model, as data that holds for every data file, and as an annotation."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

from acebridge.heuristic.model import require
from acebridge_exporters.minizinc.own.source import Source, call_of, is_balanced, split

Select: TypeAlias = Literal[
    "input_order",
    "first_fail",
    "smallest",
    "largest",
    "anti_first_fail",
    "dom_w_deg",
    "most_constrained",
    "occurrence",
    "max_regret",
]
Choice: TypeAlias = Literal[
    "indomain_min",
    "indomain_max",
    "indomain_split",
    "indomain_reverse_split",
    "indomain_random",
    "indomain_median",
    "indomain",
]
_LEAST_KEPT = 10


def is_plain(expression: str) -> bool:
    """A heuristic file must not be able to end the annotation or declare anything in the model."""
    forbidden = re.search(r"""[;%"'\\]|/\*|\blet\b|[^ -~]""", expression)
    return bool(expression) and not forbidden and is_balanced(expression)


@dataclass(frozen=True)
class Phase:
    variables: str = ""
    """An array, as an expression of the model."""
    select: Select = "input_order"
    choice: Choice = "indomain_min"
    kind: Literal["int", "bool"] = "int"
    written: int | None = None
    """In place of the rest, the number of a part of the model's own annotation."""

    def __post_init__(self) -> None:
        plain = self.written is not None or is_plain(self.variables)
        require(plain, f"{self.variables!r} cannot stand in a search annotation")


@dataclass(frozen=True)
class Neighbourhood:
    """After each restart, about `size * sqrt(n)` of the n variables are free, and the others keep
    their values in the best solution. A fixed share would be too many in a large problem."""

    variables: str
    size: float = 2.0

    def __post_init__(self) -> None:
        require(is_plain(self.variables), f"{self.variables!r} cannot stand in a search annotation")
        require(0.01 <= self.size <= 1000, "the size of a neighbourhood must be 0.01 to 1000")

    def kept(self, length: int | str) -> str:
        """The percentage that is kept, for a number of variables or an expression for it."""
        free = round(100 * self.size)
        if isinstance(length, int):
            return str(max(_LEAST_KEPT, 100 - math.ceil(free / math.sqrt(length + 1))))
        return f"max({_LEAST_KEPT}, 100 - ceil({free} / sqrt({length} + 1)))"


@dataclass(frozen=True)
class ModelSearch:
    """`settings["minizinc"]["model"]`. Without phases, the solver searches in its own way."""

    phases: tuple[Phase, ...] = ()
    restarts: Literal["none", "luby", "geometric"] = "none"
    cutoff: int = 100
    lns: Neighbourhood | None = None

    def __post_init__(self) -> None:
        require(1 <= self.cutoff < 2**31, "the cutoff of restarts must be at least 1")
        require(not self.lns or self.restarts != "none", "a neighbourhood search needs restarts")

    def led_by(self, phase: Phase) -> "ModelSearch":
        """With this phase first, in place of any on the same variables."""
        rest = [each for each in self.phases if each.variables != phase.variables]
        return replace(self, phases=(phase, *rest))

    def annotations(
        self,
        written: Callable[[int], str],
        array: Callable[[str, str], str] = lambda kind, variables: variables,
        length: Callable[[str], int | str] = "length({})".format,
    ) -> list[str]:
        """`written` gives a part of the model's own annotation, and `array` an array's text."""
        phases = [
            f"{each.kind}_search({array(each.kind, each.variables)}, "
            f"{each.select}, {each.choice}, complete)"
            if each.written is None
            else written(each.written)
            for each in self.phases
        ]
        if len(phases) > 1:
            phases = ["seq_search([\n       " + ",\n       ".join(phases) + "])"]
        if self.restarts == "luby":
            phases.append(f"restart_luby({self.cutoff})")
        elif self.restarts == "geometric":
            phases.append(f"restart_geometric(1.5, {self.cutoff})")
        if lns := self.lns:
            kept = lns.kept(length(lns.variables))
            phases.append(f"relax_and_reconstruct({array('int', lns.variables)}, {kept})")
        return phases


def written_parts(source: Source) -> list[str]:
    """The model's own searches in order, without its restarts and neighbourhoods."""

    def parts(annotation: str) -> list[str]:
        name, arguments = call_of(annotation)
        listed = arguments[0][1:-1] if name == "seq_search" and arguments[0][0] == "[" else ")"
        if is_balanced(listed) and len(split(listed, r"\|")) < 2:  # a list, and no comprehension
            return [part for each in split(listed, ",") for part in parts(each)]
        return [] if annotation.startswith(("restart_", "relax_and_")) else [annotation]

    return [part for annotation in source.annotations for part in parts(annotation)]


def as_written(source: Source) -> ModelSearch:
    """The model's own phases, so far as they can be taken apart."""
    phases = []
    for number, part in enumerate(written_parts(source)):
        name, arguments = call_of(part)
        phase = Phase(written=number)
        if name in ("int_search", "bool_search") and len(arguments) >= 3:
            variables, select, choice = arguments[:3]
            if is_plain(variables) and select in get_args(Select) and choice in get_args(Choice):
                phase = Phase(variables, select, choice, name.removesuffix("_search"))  # type: ignore[arg-type]
        phases.append(phase)
    return ModelSearch(tuple(phases))


def written_part(source: Source, number: int) -> str:
    parts = written_parts(source)
    require(0 <= number < len(parts), f"{source.path} is not the model that this was learned for")
    return parts[number]
