"""Fitting a heuristic to what a solver can follow."""

from dataclasses import replace

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities


def adapt(heuristic: Heuristic, abilities: Abilities) -> tuple[Heuristic, tuple[str, ...]]:
    """The nearest heuristic that the solver can follow, and what was lost on the way."""
    lost = []
    if not abilities.whole_search and heuristic.as_order() != heuristic:
        heuristic = heuristic.as_order()
        lost.append("only the order: no splitting, guidance, dives or neighbourhoods")
    if not abilities.callback:
        heuristic = replace(heuristic, shortcut=None)
        lost.append("the order is fixed before search")
    if heuristic.branching not in abilities.branchings:
        heuristic = replace(heuristic, branching=abilities.branchings[0])
        lost.append(f"branching is {heuristic.branching}")
    if heuristic.restarts and not abilities.restarts:
        heuristic = replace(heuristic, restarts=None)
        lost.append("no restarts")
    if heuristic.restarts and heuristic.restarts.nogoods and not abilities.nogoods:
        heuristic = replace(heuristic, restarts=replace(heuristic.restarts, nogoods=False))
        lost.append("no nogoods")
    return heuristic, tuple(lost)
