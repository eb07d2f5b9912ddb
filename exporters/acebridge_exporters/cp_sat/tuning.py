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
_FOR_OBJECTIVES = {
    "linearization_level": 2,
    "search_branching": "PORTFOLIO_WITH_QUICK_RESTART_SEARCH",
    "optimize_with_core": True,
    "max_presolve_iterations": 1,
}
_HINT_SHARES = (0.05, 0.25, 1.0)


class CpSatTuning(Tuning):
    def kinds(self, problem: Problem) -> set[str]:
        from acebridge_exporters.cp_sat.running import message_for

        return kinds_of(message_for(problem))

    def neighbours(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        plan, kinds = plan_of(heuristic), self.kinds(problem)
        if plan.native == "dom":
            return
        if plan.hint:
            yield from (
                _changed(heuristic, hint=each) for each in _HINT_SHARES if each != plan.hint
            )
            yield _changed(heuristic, search="alternate" if plan.search == "own" else "own")
        if plan.search != "own":
            yield _changed(heuristic, search="fixed" if plan.search == "alternate" else "alternate")
            yield _changed(heuristic, hint=0.0) if plan.hint else _changed(heuristic, parameters={})
            if not heuristic.phases:
                yield from order_variants(heuristic, NAME)
        if plan.hint and problem.objective:
            return  # short runs from a hint favour parameters that lose in long ones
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
                parameters = current | {name: value}
                if name == "optimize_with_core":  # else it hides the need for a linear relaxation
                    parameters.pop("linearization_level", None)
                yield _changed(heuristic, parameters=parameters)

    def finalists(self, plain: Heuristic, ordered: Heuristic) -> Iterator[Heuristic]:
        """Patience pays only in long searches, so the largest models judge it."""
        patient = {**plan_of(plain).parameters, **PATIENT}
        yield _changed(ordered, search="own", hint=0.0)
        yield _changed(plain, search="own", parameters=patient)
        if ordered.stages[0].values and not ordered.phases:
            yield _changed(ordered, search="if-solved", fallback=patient)

    def transplant(self, rule: Heuristic, plain: Heuristic) -> Iterator[Heuristic]:
        """CP-SAT reports a hint only after presolve, and rarely improves on one while it probes."""
        tuned = dict(plan_of(plain).parameters)
        # Whether the linear relaxation pays shows only in longer runs than a rule is judged on.
        bare = {k: v for k, v in BARE.items() if k != "linearization_level"}
        bare |= {k: v for k, v in tuned.items() if k == "linearization_level"}
        for search in ("own", "alternate"):
            for parameters in (bare, tuned):
                yield _changed(rule, search=search, hint=_HINT_SHARES[1], parameters=parameters)

    def parts(self, heuristic: Heuristic) -> dict[str, Heuristic]:
        plan, parts = plan_of(heuristic), {}
        if plan.reads_model and plan.parameters:
            parts["parameters alone"] = _changed(heuristic, search="own", hint=0.0)
            parts["without the parameters"] = _changed(heuristic, parameters={})
        if plan.hint and plan.search != "own":
            parts["without the hint"] = _changed(heuristic, hint=0.0)
            parts["without the strategy"] = _changed(heuristic, search="own")
        return parts

    def own_search(self, heuristic: Heuristic) -> str:
        plan = plan_of(heuristic)
        if plan.reads_model:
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
        elif fallback and plan.reads_model:
            settings["fallback"] = safe_part(plan_of(fallback).parameters, kinds)
        return replace(heuristic, settings={**heuristic.settings, NAME: settings})

    def objection_to_failures(self, problem: Problem, options: Options) -> str:
        if workers_in(options.parameters, 1) != 1:
            return "the conflicts of several workers cannot be compared"
        if problem.origin:
            return "conflicts do not rank its parameters on your own models"
        return ""

    def time_limit(self, options: Options) -> float | None:
        seconds = options.parameters.get("max_time_in_seconds")
        return seconds if isinstance(seconds, int | float) else None

    def paced(self, options: Options, pace: float) -> Options:
        """CP-SAT's own limit does not count all that `Run.work` does."""
        if pace == 1 or options.work_limit is None:
            return options
        limit = {"max_deterministic_time": options.work_limit / pace}
        return replace(options, parameters={**limit, **options.parameters})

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
    if settings["search"] == "own" and not settings.get("hint", plan.hint):
        # All that share these parameters are then one candidate.
        for native in ("default", "bare"):
            if settings["parameters"] == native_plan(native).parameters:
                return own_search(NAME, native)
        heuristic = own_search(NAME, "default")
        settings = {"search": "own", "parameters": settings["parameters"]}
    return replace(heuristic, settings={**heuristic.settings, NAME: settings})
