"""The quality of each run on a model with an objective."""

from collections.abc import Sequence

from acebridge.evaluation.store import Record
from acebridge.quality import gap, primal_integral
from acebridge.study.plan import Plan
from acebridge.study.running import answer, finished
from acebridge_problems import Problem


def judged(plan: Plan, records: list[Record]) -> list[Record]:
    """The records, with `gap` and `primal_integral` on each instance that is optimised.

    Where any solution is known they get `best` too, and `first_solution` if they found one.
    """
    limit, size = horizon(plan, records), plan.seeds * len(plan.entrants)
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
        result += [run | _quality(run, better(found, default=None), limit) for run in runs]
    return result


def _quality(run: Record, best: float | None, limit: float) -> dict[str, float]:
    known = {} if best is None else {"best": best}
    if best is None or "objective" not in run:
        return known | {"gap": 1.0, "primal_integral": 1.0}
    steps = improvements(run)
    return known | {
        "gap": gap(run["objective"], best),
        "primal_integral": primal_integral(steps, best, limit),
        "first_solution": steps[0][0],
    }


def improvements(run: Record) -> list[Sequence[float]]:
    """A solution whose time the solver did not report counts from the end of the run."""
    steps = list(run.get("improvements", ()))
    if "objective" in run and (not steps or gap(steps[-1][1], run["objective"]) > 1e-9):
        steps.append((run["seconds"], run["objective"]))
    return steps


def horizon(plan: Plan, records: list[Record]) -> float:
    """The seconds that the primal integral covers.

    That is the time limit. Without one, or if another limit stopped runs, it is the longest run.
    """
    options, longest = plan.options, max(run["seconds"] for run in records)
    if options.timeout is None:
        return float(longest)
    others = (options.work_limit, options.node_limit, options.failure_limit)
    if any(limit is not None for limit in others) and not all(map(finished, records)):
        return float(min(longest, options.timeout))
    return options.timeout


def bound_gap(run: Record) -> float | None:
    """How far the run is from its own proof."""
    return gap(run["objective"], run["bound"]) if "objective" in run and "bound" in run else None
