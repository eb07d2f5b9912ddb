"""What a heuristic's settings mean for CP-SAT, and how much of them is safe on a given model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from acebridge.heuristic import Heuristic
from acebridge.heuristic.model import require
from acebridge.heuristic.storage import build
from acebridge.solver import Native, Search
from acebridge.solving import own_search
from acebridge_exporters.static_order import CONNECTED, Validated, order_variants

NAME = "cp-sat"
BARE: dict[str, Any] = {
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "linearization_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
}
"""Search with nothing around it. Under the defaults, most conflicts come from probing."""
PATIENT: dict[str, Any] = {
    "variable_activity_decay": 0.95,
    "glucose_max_decay": 0.99,
    "also_bump_variables_in_conflict_reasons": True,
    "clause_cleanup_period": 2000,
    "clause_cleanup_lbd_bound": 3,
}
"""For long searches: CP-SAT's own order forgets more slowly, and it keeps fewer clauses."""
_SINGLES: dict[str, tuple[Any, ...]] = {
    **{name: (value,) for name, value in BARE.items()},
    "linearization_level": (0, 2),
    "optimize_with_core": (True,),
}
TUNABLE = _SINGLES | {name: (value,) for name, value in PATIENT.items()}
"""All that a heuristic may set."""
BRANCHINGS = {"fixed": "FIXED_SEARCH", "alternate": "PARTIAL_FIXED_SEARCH"}
NATIVES = ("default", "bare", "dom")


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

    def __post_init__(self) -> None:
        require(self.native in ("", *NATIVES), f"{NAME} has no search native:{self.native}")
        for name, value in (*self.parameters.items(), *(self.fallback or {}).items()):
            allowed = value in TUNABLE.get(name, ())
            require(allowed, f"a heuristic may not set CP-SAT's {name} to {value!r}")

    def wanted(self) -> dict[str, Any]:
        """Every parameter that it sets."""
        branching = BRANCHINGS.get(self.search)
        return {**self.parameters, **({"search_branching": branching} if branching else {})}


def plan_of(search: Search) -> Plan:
    if isinstance(search, Native):
        return native_plan(search.name)
    plan: Plan = build(Plan, dict(search.settings.get(NAME, {})), f"settings.{NAME}")
    return replace(native_plan(plan.native), validated=plan.validated) if plan.native else plan


def native_plan(name: str) -> Plan:
    return Plan(name, "fixed" if name == "dom" else "own", {} if name == "default" else BARE)


def workers_in(parameters: Mapping[str, Any], unset: int) -> int:
    """0 is one for each core."""
    given = [
        parameters[name] for name in ("num_workers", "num_search_workers") if name in parameters
    ]
    return int(max(given, default=unset))


def made_safe(
    plan: Plan, size: int, dived: float, optimises: bool, workers: int
) -> tuple[Plan, list[str]]:
    """The part of a plan that holds on this model, and what was given up."""
    adapted: list[str] = []
    validated = plan.validated
    if plan.native and not validated:  # it was asked for by name
        return plan, adapted
    if plan.search == "if-solved" and dived < 1:
        plan = replace(plan, search="own", parameters=plan.fallback or {})
        adapted.append("the order is not used, since its dive found no solution")
    elif plan.search == "if-solved":
        plan = replace(plan, search="alternate")
    elif plan.search != "own" and validated and size > validated.variables:
        adapted.append(f"it was validated on up to {validated.variables} variables, not {size}")
        if validated.rules_out(size, dived):
            plan = replace(plan, search="own", parameters=plan.fallback or {})
            adapted.append("the order is not used, since its dive ended early")
        elif dived < 1 and plan.fallback is not None:
            plan = replace(plan, parameters=plan.fallback)
            adapted.append("the parameters are those that suit CP-SAT's own search")
    if validated and (workers_in(validated.parameters, 1) == 1) != (workers == 1):
        adapted.append("it was validated with another number of workers")
        validated = None
    if plan.search == "fixed" and adapted:
        plan = replace(plan, search="alternate")
        adapted.append("the order alternates with CP-SAT's own search")
    if optimises and not validated and plan.parameters:
        plan = replace(plan, parameters={})
        adapted.append("no parameters are set, since the model has an objective")
    return plan, adapted


def changed(heuristic: Heuristic, **changes: Any) -> Heuristic:
    plan = plan_of(heuristic)
    settings = {**heuristic.settings.get(NAME, {}), "search": plan.search}
    settings |= {"parameters": dict(plan.parameters), **changes}
    settings.pop("native", None)
    if settings["search"] == "own":  # all that share these parameters are then one candidate
        for native in ("default", "bare"):
            if settings["parameters"] == native_plan(native).parameters:
                return own_search(NAME, native)
        heuristic = own_search(NAME, "default")
        ordering = ("dive", "rest", "fallback")
        settings = {key: value for key, value in settings.items() if key not in ordering}
    return replace(heuristic, settings={**heuristic.settings, NAME: settings})


def without_order(heuristic: Heuristic) -> Iterator[Heuristic]:
    """Its parameters alone. Patience pays only in long searches, so the largest models judge it."""
    parameters = plan_of(heuristic).parameters
    yield changed(heuristic, search="own")
    yield changed(heuristic, search="own", parameters={**parameters, **PATIENT})


def variants(heuristic: Heuristic, optimises: bool) -> Iterator[Heuristic]:
    plan = plan_of(heuristic)
    if plan.native == "dom":
        return
    if plan.search != "own":
        yield changed(heuristic, search="fixed" if plan.search == "alternate" else "alternate")
        yield changed(heuristic, parameters={})
        yield from order_variants(heuristic, NAME)
    for name, values in _SINGLES.items():
        others = {key: value for key, value in plan.parameters.items() if key != name}
        if name in plan.parameters:
            yield changed(heuristic, parameters=others)
        for value in values:
            if plan.parameters.get(name) != value and (optimises or BARE.get(name) == value):
                yield changed(heuristic, parameters=others | {name: value})
    if optimises:  # the linear relaxation is often all that proves a bound
        yield changed(heuristic, parameters=BARE | {"linearization_level": 2})
