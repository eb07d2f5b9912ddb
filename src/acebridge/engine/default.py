"""Our own search, `default`, which needs no learning: several heuristics take turns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, repeat

from acebridge.engine.searches.base import Search
from acebridge.engine.searches.tree import FirstSolution
from acebridge.engine.searches.turns import Turns, in_shares
from acebridge.heuristic import Heuristic, Restarts, parse_heuristic
from acebridge.heuristic.model import RAPID_RESTARTS
from acebridge.kernel.state import State
from acebridge.solver import Options

SYMMETRY = {"ace": {"symmetry": True}}
"""The settings of a heuristic that skips interchangeable values."""
_REFUTING, _REFUTING_TURNS = replace(parse_heuristic("frba"), settings=SYMMETRY), 3
_FINDING = replace(
    parse_heuristic("max: confidence*wdeg/dom; value max: belief; random-ties"),
    restarts=RAPID_RESTARTS,
    settings=SYMMETRY,
)
_MOST_MESSAGES = 2**24
_CHEAPEST = "value min: cost*value"
_LITERALS = "for arc, choice, presence: min: (cost + duration)*(1 + jitter); value max: value"
_TASKS = "for start: min: lb; max: tail; earliest"
_ALTERNATIVES = "for presence, start: min: ready + duration*(1 + jitter); earliest"
_WEIGHTED = f"min: dom/wdeg; {_CHEAPEST}; random-ties"
_OPTIMISING = {
    f"{_CHEAPEST}; {_ALTERNATIVES}; dives: 1": 20,
    f"{_CHEAPEST}; {_LITERALS}; {_TASKS}; dives: 1": 20,
    f"{_CHEAPEST}; {_TASKS}; dives: 1": 20,
    f"min: index; {_CHEAPEST}; dives: 1": 10,
    "min: index; value min: effect; dives: 1": 3,
    f"{_WEIGHTED}; lc; phase; guided": 1,
    f"max: (failrate + recency)/dom; {_CHEAPEST}; guided; random-ties": 1,
    f"{_WEIGHTED}; value max: random; lns": 3,
    "min: dom/wdeg; value min: effect; random-ties; lns": 2,
    f"{_WEIGHTED}; {_TASKS}; lns": 3,
    f"{_WEIGHTED}; {_LITERALS}; {_TASKS}; lns": 3,
    f"{_WEIGHTED}; {_ALTERNATIVES}; lns": 3,
}
"""Each search's share of the work, before it is raised for those that succeed."""
_WANDERING = parse_heuristic("min: dom/wdeg; value max: random; random-ties")
"""For when the cheapest values lead to no solution at all."""
_STEADY_RESTARTS = Restarts(10, 1.2, nogoods=True)


def default_turns(turns: Turns, network: State, options: Options) -> Iterator[Search]:
    if network.objective >= 0 and not options.count:
        return _optimising(turns, network)
    return _satisfying(turns, network, options)


def _satisfying(turns: Turns, network: State, options: Options) -> Iterator[Search]:
    """One search that suits refutations and counts, and one that finds solutions."""
    yield from repeat(main := turns.tree(_REFUTING), _REFUTING_TURNS)
    if options.count or network.link_slot_count > _MOST_MESSAGES:
        yield from repeat(main)
    yield from cycle([turns.tree(_FINDING), *[main] * _REFUTING_TURNS])


def _wanted(heuristic: Heuristic) -> list[str]:
    """The roles without which this search is no different from another."""
    roles = heuristic.phases[0].roles
    return [role for role in roles if role != "start"] or ["start"]


def _optimising(turns: Turns, network: State) -> Iterator[Search]:
    """Dives for an early solution, trees to find one and to prove, and neighbourhoods."""
    shares: list[tuple[Search, float]] = []
    for text, share in _OPTIMISING.items():
        heuristic = parse_heuristic(text)
        if heuristic.phases and not len(network.source.having(_wanted(heuristic))):
            continue
        if heuristic.dives:
            shares.append((turns.diving(heuristic), share))
        elif heuristic.lns:
            shares.append((turns.neighbourhoods(heuristic), share))
        else:
            shares.append((turns.tree(replace(heuristic, restarts=_STEADY_RESTARTS)), share))
    wandering = FirstSolution(turns.state(_WANDERING), turns.incumbent, _STEADY_RESTARTS)
    return in_shares([*shares, (wandering, 1)], adapts=True)
