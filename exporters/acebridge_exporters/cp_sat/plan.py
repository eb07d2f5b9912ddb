"""What a heuristic's settings mean for CP-SAT."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import acebridge_problems as ap
from acebridge.heuristic.model import require
from acebridge.heuristic.storage import build
from acebridge.solver import Native, Search
from acebridge_exporters.cp_sat.safety import SAFE
from acebridge_exporters.static_order import CONNECTED, Validated

NAME = "cp-sat"
BARE: dict[str, Any] = {
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "linearization_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
}
"""Search with nothing around it. Under the defaults, most conflicts come from probing."""
NATIVES = ("default", "bare", "dom")
WHOLE = (
    *(ap.ConditionalLinear, ap.ExactlyOne, ap.Inverse, ap.Automaton, ap.Circuit, ap.ArcCircuit),
    *(ap.Maximum, ap.Minimum, ap.Product, ap.Division, ap.Modulo),
    *(ap.NoOverlap, ap.NoOverlap2D, ap.Cumulative),
)
"""The constraints that CP-SAT has a version of."""


@dataclass(frozen=True)
class Plan:
    """The keys of `Heuristic.settings["cp-sat"]`."""

    native: str = ""
    search: Literal["alternate", "fixed", "if-solved", "own"] = "alternate"
    """The order takes turns with CP-SAT's own search, replaces it, takes turns only if its dive
    found a solution, or is not used."""
    parameters: Mapping[str, Any] = field(default_factory=lambda: BARE)
    fallback: Mapping[str, Any] | None = None
    """The parameters that suit CP-SAT's own search, for models that the order does not solve."""
    dive: bool = True
    rest: str = CONNECTED
    validated: Validated | None = None
    hint: float = 0.0
    """The share of the time allowed in which our solver improves a solution, to be the hint."""
    kinds: tuple[str, ...] | None = None
    """The kinds of constraint in the models that it was learned on."""

    def __post_init__(self) -> None:
        require(self.native in ("", *NATIVES), f"{NAME} has no search native:{self.native}")
        require(0 <= self.hint <= 1, f"the share for a hint must be from 0 to 1, not {self.hint}")
        for name, value in (*self.parameters.items(), *(self.fallback or {}).items()):
            allowed = value in list(SAFE.get(name, ()))
            require(allowed, f"a heuristic may not set CP-SAT's {name} to {value!r}")

    @property
    def reads_model(self) -> bool:
        return self.search != "own" or self.hint > 0

    def without_order(self) -> "Plan":
        return replace(self, search="own", parameters=self.fallback or {})


def plan_of(search: Search) -> Plan:
    if isinstance(search, Native):
        return native_plan(search.name)
    settings = {"hint": float(bool(search.dives or search.lns)), **search.settings.get(NAME, {})}
    plan: Plan = build(Plan, settings, f"settings.{NAME}")
    if plan.native:
        return replace(native_plan(plan.native), validated=plan.validated, kinds=plan.kinds)
    return plan


def native_plan(name: str) -> Plan:
    return Plan(name, "fixed" if name == "dom" else "own", {} if name == "default" else BARE)


def workers_in(parameters: Mapping[str, Any], unset: int) -> int:
    """0 is one for each core."""
    names = ("num_workers", "num_search_workers")
    return int(max((parameters[name] for name in names if name in parameters), default=unset))
