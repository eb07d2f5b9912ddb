"""What learning tries in CP-SAT, and what it records of the result."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Options, Tuning, Validation
from acebridge.solving import own_search
from acebridge_exporters.cp_sat.plan import BARE, NAME, native_plan, plan_of, workers_in
from acebridge_exporters.cp_sat.safety import SAFE, kinds_of, safe_part
from acebridge_exporters.static_order import order_variants
from acebridge_problems import Problem

PATIENT: dict[str, Any] = {
    "variable_activity_decay": 0.95,
    "glucose_max_decay": 0.99,
    "also_bump_variables_in_conflict_reasons": True,
    "clause_cleanup_period": 2000,
    "clause_cleanup_lbd_bound": 3,
}
"""For long searches: CP-SAT's own order forgets more slowly, and it keeps fewer clauses."""
_FOR_OBJECTIVES = {"linearization_level": 2, "optimize_with_core": True}


class CpSatTuning(Tuning):
    def kinds(self, problem: Problem) -> set[str]:
        from acebridge_exporters.cp_sat.running import message_for

        return kinds_of(message_for(problem))

    def neighbours(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        plan, kinds = plan_of(heuristic), self.kinds(problem)
        if plan.native == "dom":
            return
        if plan.search != "own":
            yield _changed(heuristic, search="fixed" if plan.search == "alternate" else "alternate")
            yield _changed(heuristic, parameters={})
            yield from order_variants(heuristic, NAME)
        current = safe_part(plan.parameters, kinds)
        for name in current:
            yield _changed(heuristic, parameters={k: v for k, v in current.items() if k != name})
        changes = list(BARE.items())
        if problem.objective:
            changes = [*_FOR_OBJECTIVES.items(), *changes]
            # The linear relaxation is often all that proves a bound.
            yield _changed(
                heuristic, parameters=safe_part(BARE | {"linearization_level": 2}, kinds)
            )
        for name, value in changes:
            if current.get(name) != value and kinds <= SAFE[name][value]:
                yield _changed(heuristic, parameters=current | {name: value})

    def finalists(self, plain: Heuristic, ordered: Heuristic) -> Iterator[Heuristic]:
        """Patience pays only in long searches, so the largest models judge it."""
        patient = {**plan_of(plain).parameters, **PATIENT}
        yield _changed(ordered, search="own")
        yield _changed(plain, search="own", parameters=patient)
        if ordered.stages[0].values:
            yield _changed(ordered, search="if-solved", fallback=patient)

    def own_search(self, heuristic: Heuristic) -> str:
        plan = plan_of(heuristic)
        if plan.search != "own":
            return ""
        return ", ".join(f"{k}={v}" for k, v in plan.parameters.items()) or "its defaults"

    def validated(
        self, heuristic: Heuristic, validation: Validation, fallback: Heuristic | None
    ) -> Heuristic:
        from acebridge_exporters.cp_sat.parameters import plain_values

        plan, kinds = plan_of(heuristic), validation.constraints
        theirs = plain_values(validation.parameters)
        settings = dict(heuristic.settings.get(NAME, {}), kinds=sorted(kinds))
        settings["validated"] = {"variables": validation.variables, "parameters": theirs}
        if not plan.native:  # what was never set was not validated
            settings["parameters"] = safe_part(plan.parameters, kinds)
        if plan.fallback is not None:
            settings["fallback"] = safe_part(plan.fallback, kinds)
        elif fallback and plan.search != "own":
            settings["fallback"] = safe_part(plan_of(fallback).parameters, kinds)
        return replace(heuristic, settings={**heuristic.settings, NAME: settings})

    def objection_to_failures(self, problem: Problem, options: Options) -> str:
        if workers_in(options.parameters, 1) != 1:
            return "the conflicts of several workers cannot be compared"
        if problem.origin:
            return "conflicts do not rank its parameters on your own models"
        return ""

    def repeatable(self, options: Options) -> Options:
        """Several workers take turns, since threads would share their finds at chance moments.

        In a larger batch, each worker would spend the whole limit, even after another had finished.
        """
        if workers_in(options.parameters, 1) == 1:
            return options
        turns = {"interleave_search": True, "interleave_batch_size": 1}
        return replace(options, parameters={**options.parameters, **turns})


def _changed(heuristic: Heuristic, **changes: Any) -> Heuristic:
    plan = plan_of(heuristic)
    settings = {**heuristic.settings.get(NAME, {}), "search": plan.search}
    settings |= {"parameters": dict(plan.parameters), **changes}
    settings.pop("native", None)
    if settings["search"] == "own":  # all that share these parameters are then one candidate
        for native in ("default", "bare"):
            if settings["parameters"] == native_plan(native).parameters:
                return own_search(NAME, native)
        heuristic = own_search(NAME, "default")
        settings = {"search": "own", "parameters": settings["parameters"]}
    return replace(heuristic, settings={**heuristic.settings, NAME: settings})
