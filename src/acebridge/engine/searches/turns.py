"""A run: the searches of one or more heuristics take turns until one has the answer."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from acebridge.engine.network import Prepared
from acebridge.engine.searches.base import Incumbent, Search
from acebridge.engine.searches.dives import DivingSearch
from acebridge.engine.searches.neighbourhoods import NeighbourhoodSearch
from acebridge.engine.searches.tree import Counting, TreeSearch
from acebridge.engine.start import load_kernel, new_state
from acebridge.engine.symmetry import skip_interchangeable
from acebridge.heuristic import Heuristic
from acebridge.heuristic.model import require
from acebridge.kernel.commands import Kernel
from acebridge.kernel.state import NO_LIMIT, State
from acebridge.solver import Options, Run

_TURN = 10**7
"""Work between looks at the clock and at Ctrl-C: about a hundredth of a second."""
_LEARNING_RATE, _MOST_BOOST = 0.1, 20
_COUNTERS = ("nodes", "failures", "probes", "probe_failures", "retractions", "checks", "work")


class Turns:
    """One run's limits, its best solution and what its searches have spent."""

    def __init__(
        self, network: State, options: Options, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        load_kernel()
        self._network, self._options, began = network, options, clock()
        self.elapsed: Callable[[], float] = lambda: clock() - began
        self.incumbent = Incumbent(self.elapsed, _limit(options.solution_limit))
        self._spent = dict.fromkeys(_COUNTERS, 0)

    def state(self, heuristic: Heuristic) -> Kernel:
        return new_state(self._network, heuristic, self._options.seed, self._options.propagation)

    def tree(self, heuristic: Heuristic, s: Kernel | None = None) -> Search:
        """The heuristic's complete search."""
        s = s or self.state(replace(heuristic, dives=None, lns=None))
        skips = _wants_symmetry(heuristic, self._options)
        if self._options.count:
            return Counting(s, self.incumbent, _limit(self._options.solution_limit))
        if skips:
            skip_interchangeable(s)
        return TreeSearch(s, self.incumbent, heuristic.restarts)

    def diving(self, heuristic: Heuristic) -> Search:
        assert heuristic.dives
        s = self.state(replace(heuristic, guided=False, lns=None))
        return DivingSearch(s, self.incumbent, heuristic.dives)

    def dives(self, heuristic: Heuristic) -> Iterator[Search]:
        if heuristic.dives and not self._options.count:
            search = self.diving(heuristic)
            while search.is_useful:
                yield search

    def neighbourhoods(self, heuristic: Heuristic) -> Search:
        assert heuristic.lns
        s = self.state(replace(heuristic, guided=False))
        return NeighbourhoodSearch(s, self.incumbent, heuristic.lns, self._options.seed)

    def of(self, heuristic: Heuristic) -> Iterator[Search]:
        """Its dives, and then its tree, which shares the turns with its neighbourhoods."""
        yield from self.dives(heuristic)
        tree = self.tree(heuristic)
        if heuristic.lns and self._network.objective >= 0 and not self._options.count:
            share = heuristic.lns.share
            yield from in_shares([(self.neighbourhoods(heuristic), share), (tree, 1 - share)])
        while True:
            yield tree

    def run(self, searches: Iterator[Search]) -> Run:
        options, spent = self._options, self._spent
        seconds = math.inf if options.timeout is None else options.timeout
        nodes, failures = _limit(options.node_limit), _limit(options.failure_limit)
        work = _limit(None if options.work_limit is None else options.work_limit * 1e9)
        for search in searches:
            s, turn = search.s, min(_TURN, work - spent["work"])
            before = [int(getattr(s, name)) for name in _COUNTERS]
            self.incumbent.work_of_others = spent["work"] - int(s.work)
            answered = search.advance(nodes - spent["nodes"], failures - spent["failures"], turn)
            answered = answered or search.is_settled()
            for name, earlier in zip(_COUNTERS, before, strict=True):
                spent[name] += int(getattr(s, name)) - earlier
            # A turn that ends before its work is done has met a limit.
            stopped = s.work < s.work_limit or spent["work"] >= work
            if answered or stopped or self.incumbent.is_enough or self.elapsed() >= seconds:
                break
        return self._result(search, answered)

    def _result(self, search: Search, answered: bool) -> Run:
        s, best, prepared = search.s, self.incumbent, self._network.source
        assert isinstance(prepared, Prepared)
        if isinstance(search, Counting) and s.solutions:
            best.offer(s)
        run = Run("unknown" if not answered else "unsat" if best.values is None else "sat")
        vars(run).update(self._spent, work=self._spent["work"] / 1e9, seconds=self.elapsed())
        run.propagation = prepared.strength(self._options.propagation)
        if best.values is not None:
            run.values = best.values[: len(prepared.problem.names)].tolist()
        if s.interchangeable:
            run.adapted = ("it skips interchangeable values",)
        if isinstance(search, Counting):
            run.solutions = search.solutions
        elif objective := prepared.problem.objective:

            def figure(cost: int) -> float:
                return objective.scale * int(s.objective_sign) * int(cost) + objective.offset

            run.improvements = tuple((at, figure(cost)) for at, cost in best.improvements)
            run.improvement_work = tuple(work / 1e9 for work in best.improvement_work)
            run.objective = figure(best.cost) if run.values is not None else None
            if run.status == "unknown" and best.bound > -NO_LIMIT:
                run.bound = figure(best.bound)
        return run


def in_shares(shares: Sequence[tuple[Search, float]], adapts: bool = False) -> Iterator[Search]:
    """Turns without end, so that each search that wants them gets its share of the work.

    If it `adapts`, a share is multiplied while that search's turns improve the incumbent.
    """
    used, success = [0.0] * len(shares), [0.0] * len(shares)
    while True:
        wanting = [place for place, (search, _) in enumerate(shares) if search.is_useful]
        place = min(wanting, key=used.__getitem__)
        search, share = shares[place]
        work, cost, floor = search.s.work, search.incumbent.cost, used[place]
        yield search
        if adapts:
            improved = search.incumbent.cost < cost
            success[place] += _LEARNING_RATE * (improved - success[place])
        used = [max(own, floor) for own in used]  # one that had no use for turns saves none up
        used[place] += (search.s.work - work + 1) / (share * (1 + _MOST_BOOST * success[place]))


def _wants_symmetry(heuristic: Heuristic, options: Options) -> bool:
    unknown = min(options.parameters.keys() - {"symmetry"}, default=None)
    require(unknown is None, f"ace has no parameter {unknown}; its only one is symmetry")
    wanted = {**heuristic.settings.get("ace", {}), **options.parameters}.get("symmetry", False)
    require(isinstance(wanted, bool), f"symmetry must be true or false, not {wanted!r}")
    return bool(wanted)


def _limit(limit: float | None) -> int:
    return NO_LIMIT if limit is None else int(min(limit, NO_LIMIT))
