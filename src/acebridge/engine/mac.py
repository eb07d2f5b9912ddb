"""Our own solver, `ace`."""

import json
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version
from itertools import cycle, repeat

import numpy as np

from acebridge.engine.network import network_of
from acebridge.engine.start import NO_LIMIT, load_kernel, new_state, restart, send
from acebridge.engine.symmetry import skip_interchangeable
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.model import RAPID_RESTARTS, require
from acebridge.heuristic.storage import to_document
from acebridge.kernel.commands import Command
from acebridge.kernel.state import Kind, State
from acebridge.solver import Abilities, Export, Native, Options, Run, Search
from acebridge_problems import InputError, Opaque, Problem

_SLICE = 10**7
"""Work between looks at the clock and at Ctrl-C: about a hundredth of a second."""
_RESTART_WORK = 50_000
_COUNTERS = ("nodes", "failures", "probes", "probe_failures", "retractions", "checks", "work")
SYMMETRY = {"ace": {"symmetry": True}}
"""The settings of a heuristic that skips interchangeable values."""
_MAIN, _MAIN_TURNS = replace(parse_heuristic("frba"), settings=SYMMETRY), 3
_SECOND = replace(
    parse_heuristic("max: confidence*wdeg/dom; value max: belief; random-ties"),
    restarts=RAPID_RESTARTS,
    settings=SYMMETRY,
)
_MOST_MESSAGES = 2**24


class Mac:
    name = "ace"
    abilities = Abilities(branchings=("binary", "k-way"), restarts=True, nogoods=True)
    natives = ("dom", "dom/wdeg")

    def version(self) -> str:
        return version("acebridge")

    def read(self, model: object) -> Problem | None:
        return model if isinstance(model, Problem) else None

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        network = network_of(problem)
        if Kind.OPAQUE in network.kind:
            kind = next(c.kind for c in problem.constraints if isinstance(c, Opaque))
            raise InputError(f"{problem.name}: only the model's own solver can enforce its {kind}")
        if search == Native("default"):
            return solve_by_default(network, options)
        heuristic = parse_heuristic(search.name) if isinstance(search, Native) else search
        return solve_network(network, heuristic, options)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        return json.dumps(to_document(heuristic), indent=2) + "\n"


SOLVER = Mac()


def solve_network(network: State, heuristic: Heuristic, options: Options) -> Run:
    load_kernel()
    began = time.perf_counter()
    s = new_state(network, heuristic, options.seed, options.propagation or "arc")
    return run_search(s, heuristic, options, began)


def solve_by_default(network: State, options: Options) -> Run:
    """Two searches in turn: one that suits refutations and counts, and one that finds solutions."""
    load_kernel()
    began = time.perf_counter()

    def start(heuristic: Heuristic) -> _Search:
        s = new_state(network, heuristic, options.seed, options.propagation or "arc")
        return _Search(s, heuristic, options)

    def turns() -> Iterator[_Search]:
        yield from repeat(main := start(_MAIN), _MAIN_TURNS)
        hopeful = not options.count and network.link_slot_count <= _MOST_MESSAGES
        yield from cycle([start(_SECOND), *[main] * _MAIN_TURNS] if hopeful else [main])

    return _take_turns(turns(), options, began)


def run_search(
    s: State,
    heuristic: Heuristic,
    options: Options,
    began: float,
    clock: Callable[[], float] = time.perf_counter,
) -> Run:
    return _take_turns(repeat(_Search(s, heuristic, options)), options, began, clock)


class _Search:
    """A State with its schedule of restarts."""

    def __init__(self, s: State, heuristic: Heuristic, options: Options) -> None:
        self.s = s
        self.copies = _set_aside_unconstrained(s) if options.count else 1
        s.solution_limit = _limit(options.solution_limit) if options.count else 1
        if _wants_symmetry(heuristic, options) and not options.count:
            skip_interchangeable(s)
        # A count must search the whole tree, and would find solutions twice after a restart.
        self._restarts = None if options.count else heuristic.restarts
        self._cutoffs = self._restarts.cutoffs() if self._restarts else iter([NO_LIMIT])
        self._cutoff = next(self._cutoffs)

    def advance(self, nodes: int, failures: int, work: int) -> bool:
        """Search until it has spent one of these. True if it has its answer."""
        s = self.s
        s.node_limit, s.work_limit, last = s.nodes + nodes, s.work + work, s.failures + failures
        while True:
            s.failure_limit = min(self._cutoff, last)
            if send(s, Command.SEARCH) or s.solutions >= s.solution_limit:
                return True
            if s.paused or not self._restarts or not self._cutoff <= s.failures < last:
                return False
            restart(s, self._restarts.nogoods)
            s.work += _RESTART_WORK
            self._cutoff = s.failures + next(self._cutoffs)


def _wants_symmetry(heuristic: Heuristic, options: Options) -> bool:
    unknown = min(options.parameters.keys() - {"symmetry"}, default=None)
    require(unknown is None, f"ace has no parameter {unknown}; its only one is symmetry")
    wanted = {**heuristic.settings.get("ace", {}), **options.parameters}.get("symmetry", False)
    require(isinstance(wanted, bool), f"symmetry must be true or false, not {wanted!r}")
    return bool(wanted)


def _take_turns(
    turns: Iterator[_Search],
    options: Options,
    began: float,
    clock: Callable[[], float] = time.perf_counter,
) -> Run:
    deadline = math.inf if options.timeout is None else began + options.timeout
    nodes, failures = _limit(options.node_limit), _limit(options.failure_limit)
    work = _limit(None if options.work_limit is None else options.work_limit * 1e9)
    spent = dict.fromkeys(_COUNTERS, 0)
    for search in turns:
        s, slice_ = search.s, min(_SLICE, work - spent["work"])
        before = {counter: getattr(s, counter) for counter in _COUNTERS}
        answered = search.advance(nodes - spent["nodes"], failures - spent["failures"], slice_)
        spent = {name: spent[name] + getattr(s, name) - before[name] for name in _COUNTERS}
        # A turn that ends before its work is done has met a limit.
        stopped = s.work < s.work_limit or spent["work"] >= work
        if answered or stopped or clock() >= deadline:
            break
    run = Run("unknown" if not answered else "sat" if s.solutions else "unsat")
    vars(run).update(spent, work=spent["work"] / 1e9, seconds=clock() - began)
    run.solutions = s.solutions * search.copies if options.count else None
    run.values = s.solution.tolist() if s.solutions else None
    run.adapted = ("it skips interchangeable values",) * bool(s.interchangeable)
    return run


def _limit(limit: float | None) -> int:
    return NO_LIMIT if limit is None else int(min(limit, NO_LIMIT))


def _set_aside_unconstrained(s: State) -> int:
    """Fix the variables that are in no constraint. Returns the factor of the count."""
    copies = 1
    for x in np.flatnonzero((np.diff(s.link_start) == 0) & (s.size[: s.variable_count] > 1)):
        words = s.cells[s.word_start[x] : s.word_start[x + 1]]
        place = np.flatnonzero(words)[0]
        words[place + 1 :], words[place : place + 1] = 0, words[place] & -words[place : place + 1]
        copies *= int(s.size[x])
        s.size[x] = 1
    return copies
