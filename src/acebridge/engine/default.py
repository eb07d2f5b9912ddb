"""Our own search, `default`, which needs no learning: several heuristics take turns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, repeat

from acebridge.engine.searches.base import Search
from acebridge.engine.searches.turns import Turns, in_shares
from acebridge.heuristic import Restarts, parse_heuristic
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


def _optimising(turns: Turns, network: State) -> Iterator[Search]:
    tree = replace(
        parse_heuristic("max: (failrate + recency)/dom; value min: cost*value; guided; nogoods"),
        restarts=Restarts(10, 1.2, True),
    )
    lns = parse_heuristic("min: dom/wdeg; value min: cost*value; random-ties; lns")
    yield from in_shares([(turns.tree(tree), 0.4), (turns.neighbourhoods(lns), 0.6)])
