"""The quality of each run on a model with an objective."""

from typing import Literal, NamedTuple

from acebridge.evaluation.store import Record
from acebridge.quality import gap, primal_integral
from acebridge.study.plan import Plan
from acebridge.study.running import answer, finished
from acebridge_problems import Problem


class Horizon(NamedTuple):
    """The span that the primal integral covers."""

    end: float
    unit: Literal["seconds", "work"]


def judged(plan: Plan, records: list[Record]) -> list[Record]:
    """The records, with `gap` and `primal_integral` on each instance that is optimised.

    Where any solution is known they get `best` too, and `first_solution` if they found one.
    """
    span, size = horizon(plan, records), plan.seeds * len(plan.entrants)
    result = []
    for place, case in enumerate(plan.cases):
        runs = records[place * size : (place + 1) * size]
        found = [run["objective"] for run in runs if "objective" in run]
        objective = case.instance.objective if isinstance(case.instance, Problem) else None
        infeasible = any(answer(run) == "unsat" for run in runs)
        if not objective or infeasible or plan.options.count:
            result += runs
            continue
        better = max if objective.maximise else min
        if place in plan.best:
            found.append(plan.best[place])
        result += [run | _quality(run, better(found, default=None), span) for run in runs]
    return result


def _quality(run: Record, best: float | None, span: Horizon) -> dict[str, float]:
    known = {} if best is None else {"best": best}
    if best is None or "objective" not in run:
        return known | {"gap": 1.0, "primal_integral": 1.0}
    return known | {
        "gap": gap(run["objective"], best),
        "primal_integral": primal_integral(improvements(run, span.unit), best, span.end),
        "first_solution": improvements(run, "seconds")[0][0],
    }


def improvements(run: Record, unit: str) -> list[tuple[float, float]]:
    """A solution whose time the solver did not report counts from the end of the run."""
    steps = [(seconds, objective) for seconds, objective in run.get("improvements", ())]
    if unit == "work":
        steps = [
            (work, step[1])
            for work, step in zip(run.get("improvement_work", ()), steps, strict=True)
        ]
    if "objective" in run and (not steps or gap(steps[-1][1], run["objective"]) > 1e-9):
        steps.append((run[unit], run["objective"]))
    return steps


def horizon(plan: Plan, records: list[Record]) -> Horizon:
    """The time limit. Without one, or if another limit stopped runs, the longest run.

    Under a limit on work it is in work, so that it repeats, unless solvers differ in their units.
    """
    options, longest = plan.options, float(max(run["seconds"] for run in records))
    if options.work_limit is not None and len({each.solver for each in plan.entrants}) == 1:
        found = [run for run in records if "objective" in run]
        if found and all("improvement_work" in run for run in found):
            return Horizon(options.work_limit, "work")
    if options.timeout is None:
        return Horizon(longest, "seconds")
    others = (options.work_limit, options.node_limit, options.failure_limit)
    if any(limit is not None for limit in others) and not all(map(finished, records)):
        return Horizon(min(longest, options.timeout), "seconds")
    return Horizon(options.timeout, "seconds")


def bound_gap(run: Record) -> float | None:
    """How far the run is from its own proof."""
    return gap(run["objective"], run["bound"]) if "objective" in run and "bound" in run else None
