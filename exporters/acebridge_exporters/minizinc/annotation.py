"""A heuristic as a search annotation, and the settings of it that learning tunes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.storage import build
from acebridge.solver import Native, Search, Tuning, Validation
from acebridge.solving import search_for
from acebridge_exporters.static_order import (
    CONNECTED,
    Order,
    Validated,
    order_variants,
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


def _settings(heuristic: Heuristic) -> Settings:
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
    settings, adapted = _settings(search), []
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


class AnnotationTuning(Tuning):
    def neighbours(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        if isinstance(search_for(heuristic, NAME), Native):
            return
        settings = _settings(heuristic)
        for select in ("input_order", "first_fail", "dom_w_deg"):
            if select != settings.select:
                yield _changed(heuristic, select=select)
        if settings.select == "dom_w_deg":
            yield _changed(heuristic, restarts=not settings.restarts)
        yield from order_variants(heuristic, NAME)

    def validated(
        self, heuristic: Heuristic, validation: Validation, fallback: Heuristic | None
    ) -> Heuristic:
        """A static order does not adapt as search goes on, so it must know where it held."""
        if isinstance(search_for(heuristic, NAME), Native):
            return heuristic
        return _changed(heuristic, validated={"variables": validation.variables})


def _changed(heuristic: Heuristic, **changes: Any) -> Heuristic:
    own = {**heuristic.settings.get(NAME, {}), **changes}
    return replace(heuristic, settings={**heuristic.settings, NAME: own})
