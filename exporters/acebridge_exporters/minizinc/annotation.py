"""A heuristic as a search annotation."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.storage import build
from acebridge.solver import Native, Search
from acebridge_exporters.minizinc.own.arrays import searchable_arrays
from acebridge_exporters.minizinc.own.search import ModelSearch, Phase, as_written
from acebridge_exporters.minizinc.own.source import Source
from acebridge_exporters.static_order import (
    CONNECTED,
    Order,
    Validated,
    static_order,
)
from acebridge_problems import Problem, Table, limits

NAME = "minizinc"


@dataclass
class Annotation:
    variables: list[int] = field(default_factory=list)
    select: str = ""
    """One of MiniZinc's variable choices. Without one, the solver searches in its own way."""
    ranked: dict[int, list[int]] = field(default_factory=dict)
    """All the values of some variables, best first. The others take their smallest first."""
    hint: dict[int, int] = field(default_factory=dict)
    """An assignment to try, as one decision, before anything else."""
    restarts: bool = False


NATIVES = {
    "default": Annotation(),
    "dom": Annotation(select="first_fail"),
    "dom/wdeg": Annotation(select="dom_w_deg"),
    "dom/wdeg+restarts": Annotation(select="dom_w_deg", restarts=True),
}
_EXACT = {"dom": "first_fail", "lex": "input_order"}
"""Classics that an annotation can follow at every node."""


@dataclass(frozen=True)
class Settings:
    """The keys of `Heuristic.settings["minizinc"]`."""

    select: Literal["input_order", "first_fail", "dom_w_deg"] = "dom_w_deg"
    """The solver's rule. The order breaks its ties."""
    values: Literal["ranks", "hint"] | None = None
    """Search on the ranks of the values, or try all the first choices once. None is by problem."""
    restarts: bool = False
    dive: bool = True
    rest: str = CONNECTED
    validated: Validated | None = None
    native: str = ""
    model: ModelSearch | None = None
    """The search for the user's own model on which it was learned."""


def settings_of(heuristic: Heuristic) -> Settings:
    settings: Settings = build(Settings, dict(heuristic.settings.get(NAME, {})), f"settings.{NAME}")
    return settings


def annotate(
    problem: Problem, search: Search, seed: int, seconds: float | None = None
) -> tuple[Annotation, Order, list[str]]:
    """The annotation, the order behind it, and what had to be adapted."""
    decisions = [x for x in range(len(problem.names)) if x not in problem.auxiliary]
    if isinstance(search, Native):
        return replace(NATIVES[search.name], variables=decisions), Order(), []
    for name, select in _EXACT.items():
        if search == parse_heuristic(name):
            return Annotation(decisions, select), Order(), []
    settings, adapted = settings_of(search), []
    validated, size = settings.validated, len(problem.names)
    if settings.select != "dom_w_deg" and validated and size > validated.variables:
        adapted.append(f"beyond {validated.variables} variables, dom_w_deg leads the order")
        settings = replace(settings, select="dom_w_deg", values=None)
    order = static_order(problem, search, seed, settings.dive, settings.rest, seconds=seconds)
    if validated and validated.rules_out(size, order.dived):
        return Annotation(decisions), order, ["the order is not used, since its dive ended early"]
    variables = [x for x, _ in order.choices]
    annotation = Annotation(variables, settings.select, restarts=settings.restarts)
    # Only tables can be moved to the ranks, and dom_w_deg is blind to the other constraints.
    only_tables = all(type(c) is Table for c in problem.constraints)
    usual = "ranks" if settings.select != "dom_w_deg" or only_tables else "hint"
    for x, values in order.choices:
        domain = problem.domains[x]
        if values and ((settings.values or usual) == "hint" or len(domain) > limits.WIDE):
            annotation.hint[x] = values[0]
        elif values:
            ranked = list(dict.fromkeys([*(a for a in values if a in domain), *domain]))
            if ranked != sorted(ranked):
                annotation.ranked[x] = ranked
    return annotation, order, adapted


def model_search(source: Source, search: Search) -> ModelSearch | None:
    """The search for a user's own model, or None to leave it as written. See `suits_any_data`."""
    if isinstance(search, Heuristic) and (learned := settings_of(search).model):
        return learned
    if search == Native("default"):
        return None
    annotation, written = _annotation_for_any_data(search), as_written(source)
    named = [phase for phase in written.phases if phase.written is None]
    phases = named or [Phase(each.variables, kind=each.kind) for each in searchable_arrays(source)]
    select: Any = annotation and annotation.select
    phases = [replace(phase, select=select, choice="indomain_min") for phase in phases]
    return ModelSearch(tuple(phases), "geometric" if annotation and annotation.restarts else "none")


def suits_any_data(search: Search) -> bool:
    """Whether it needs no order that is made for one instance."""
    if isinstance(search, Heuristic) and settings_of(search).model:
        return True
    return _annotation_for_any_data(search) is not None


def _annotation_for_any_data(search: Search) -> Annotation | None:
    if isinstance(search, Native):
        return NATIVES[search.name]
    classics = {**NATIVES, "lex": Annotation(select="input_order")}
    del classics["default"]
    return next((each for name, each in classics.items() if search == parse_heuristic(name)), None)
