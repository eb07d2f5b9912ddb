"""The heuristics that screening tries: starting points, and those one change away."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from acebridge.engine.program import HISTORY, program_of
from acebridge.heuristic import Advisor, Beliefs, Heuristic, Restarts, Shortcut, Stage
from acebridge.heuristic.model import RAPID_RESTARTS
from acebridge.heuristic.notation import modified
from acebridge.learning import seeds


def ordering(variable: str, value: str = "", base: Heuristic | None = None) -> Heuristic:
    """`base` with these expressions as its orders. No value order means the smallest first."""
    stage = Stage(((Advisor("max", variable),),), ((Advisor("max", value),),) if value else ())
    return replace(base or Heuristic(), stages=(stage,))


def restarting(heuristic: Heuristic, restarts: Restarts | None) -> Heuristic:
    return replace(heuristic, restarts=restarts, ties="random" if restarts else "lexical")


def starting_points(orders_values: bool, timed: bool) -> Iterator[Heuristic]:
    """Each variable order with each value order, and with restarts if a restart changes it."""
    pairs = list(product(seeds.VARIABLE_ORDERS, seeds.VALUE_ORDERS))
    for variable, value in [*seeds.SHORTLISTED, *pairs] if timed else pairs:
        shortlist = 6 if (variable, value) in seeds.SHORTLISTED else None
        if not orders_values:  # the value to be sure of is then the smallest
            variable, value = variable.replace("confidence", "firstbelief"), ""
        elif value != "belief" and _uses_beliefs(ordering(variable)):
            continue  # beliefs that are already paid for are the better value order
        seed = ordering(variable, value)
        beliefs, adapts = _uses_beliefs(seed), _adapts(variable)
        if timed and beliefs:
            seed = replace(seed, beliefs=Beliefs(1))
        if adapts and beliefs:  # short dives are only worth repeating when they are well guided
            yield restarting(seed, RAPID_RESTARTS)
        paces = [(0.85, 20), (0.85, 200)] if shortlist and not beliefs else [(0.97, 100)]
        for share, warm_up in paces:
            if timed and _is_expensive(seed):
                shortcut = Shortcut("min", seeds.CHEAP_ORDERS[adapts], share, warm_up, shortlist)
                seed = replace(seed, shortcut=shortcut)
            yield seed
            if adapts and (timed or not beliefs):
                yield restarting(seed, seeds.SLOW_RESTARTS)


def switched(heuristic: Heuristic, orders_values: bool, timed: bool) -> Iterator[Heuristic]:
    """With other restarts, rounds of belief propagation, value order or shortcut."""
    variable, value = _expressions(heuristic)
    adaptive = heuristic
    if not _adapts(variable):
        adaptive = ordering(f"({variable})*picks**0.5", value, heuristic)
    yield restarting(heuristic, None)
    yield from (restarting(adaptive, restarts) for restarts in seeds.RESTARTS)
    if _uses_beliefs(heuristic):
        yield from (replace(heuristic, beliefs=beliefs) for beliefs in seeds.BELIEFS)
    if orders_values:
        yield from (ordering(variable, other, heuristic) for other in seeds.VALUE_ORDERS)
    if value and heuristic.restarts:
        yield modified(ordering(variable, value, heuristic), "phase")
        yield from (ordering(variable, f"({value})*({x})", heuristic) for x in seeds.VALUE_FACTORS)
    if timed and _is_expensive(heuristic):
        yield replace(heuristic, shortcut=None)
        listed = heuristic.shortcut.shortlist if heuristic.shortcut else None
        shares = (0.7, 0.95) if listed else (0.9, 0.98)
        for order, share, warm_up in product(seeds.CHEAP_ORDERS, shares, (20, 100)):
            yield replace(heuristic, shortcut=Shortcut("min", order, share, warm_up, listed))
    if cheap := heuristic.shortcut:
        yield from (replace(heuristic, shortcut=replace(cheap, shortlist=n)) for n in (3, 6, 12))


def multiplied(heuristic: Heuristic, factors: Iterable[str]) -> Iterator[Heuristic]:
    """With the power of one factor of the variable order raised or lowered."""
    (stage,), (variable, _) = heuristic.stages, _expressions(heuristic)
    for factor, power in product(factors, (0.4, -0.4)):
        if _uses_beliefs(heuristic) or not _uses_beliefs(ordering(factor)):
            order = ((Advisor("max", f"({variable})*({factor})**{power}"),),)
            yield replace(heuristic, stages=(replace(stage, variables=order),))


def _expressions(heuristic: Heuristic) -> tuple[str, str]:
    (stage,) = heuristic.stages
    return stage.variables[0][0].expression, stage.values[-1][0].expression if stage.values else ""


def _uses_beliefs(heuristic: Heuristic) -> bool:
    return any("beliefs" in metric.needs for metric in heuristic.metrics())


def _is_expensive(heuristic: Heuristic) -> bool:
    """Whether each node counts supports all over the problem."""
    variables_alone = ordering(_expressions(heuristic)[0])
    return _uses_beliefs(heuristic) or "densities" in program_of(variables_alone).needs


def _adapts(variable: str) -> bool:
    """Whether a restart would find this order changed."""
    return any(m.ages or HISTORY.intersection(m.needs) for m in ordering(variable).metrics())
