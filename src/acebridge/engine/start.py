"""The record at the start of a search, and again after a restart."""

from collections.abc import Callable
from functools import cache
from typing import cast

import numpy as np

from acebridge.engine.network import Prepared
from acebridge.engine.program import Panel, Program, program_of
from acebridge.heuristic import Heuristic
from acebridge.kernel.arrays import grown
from acebridge.kernel.commands import Command, Kernel, run
from acebridge.kernel.loader import Entry, load
from acebridge.kernel.nogoods import record_path
from acebridge.kernel.state import NO_LIMIT, State, reserve
from acebridge.kernel.struct import PARTS, Struct
from acebridge.solver import Propagation

INCREMENTAL_FROM = 2000
"""On this many variables, only the scores near a change are computed again."""
LOCAL_BELIEFS_FROM = 5000
"""The same for heuristics with beliefs, where it changes the result: far messages are not sent."""
_PATH = ("variable", "value", "side", "bound", "positive", "last", "trail")


@cache
def load_kernel() -> Entry:
    """Load the compiled code, or compile it. No run's time includes this."""
    return load(run)


def send(s: State, command: Command, x: int = 0, a: int = 0) -> bool:
    return load_kernel()(s.address, int(command), x, a)


def new_state(
    network: State,
    heuristic: Heuristic,
    seed: int = 0,
    propagation: Propagation | None = None,
    panel: Panel = ((), ()),
    incremental_from: int | None = None,
) -> Kernel:
    """A search at its root, with everything waiting to be propagated."""
    load_kernel()
    prepared, program = cast(Prepared, network.source), program_of(heuristic, panel)
    s = prepared.network(propagation).copy()
    s.update(**program.fields)
    if prepared.strength(propagation) == "forward":
        s.forward_only, s.slack = True, np.minimum(s.slack, 1)
    if incremental_from is None:
        incremental_from = LOCAL_BELIEFS_FROM if "beliefs" in program.needs else INCREMENTAL_FROM
    s.incremental = program.is_local and s.variable_count >= max(incremental_from, 2)
    s.in_use, allocators = _parts_for(program.needs | prepared.needs)
    for allocate in allocators:
        allocate(s)
    _add_structure(s, prepared, heuristic, program)
    s.random_state = (int(seed) * 0x9E3779B97F4A7C15 + 1) % NO_LIMIT
    shuffle_ties(s)
    return s


@cache
def _parts_for(needs: frozenset[str | None]) -> tuple[np.ndarray, list[Callable[[Struct], None]]]:
    in_use = np.array([part.need is None or part.need in needs for part in PARTS], np.int8)
    used = (vars(PARTS[number]) for number in np.flatnonzero(in_use))
    return in_use, [own["allocate"] for own in used if "allocate" in own]


def _add_structure(s: Kernel, prepared: Prepared, heuristic: Heuristic, program: Program) -> None:
    problem, n, rest = prepared.problem, s.variable_count, len(heuristic.phases)
    own = len(problem.names)
    s.phase = np.full(n, rest)
    s.phase[own:] = s.phase[list(problem.auxiliary)] = rest + 1
    for number, phase in reversed(list(enumerate(heuristic.phases))):
        s.phase[prepared.having(phase.roles)] = number
    if s.objective >= 0 and (s.wide[s.objective] or s.whole_cliques):
        s.phase[s.objective] = rest + 1  # or search would try each of its values in turn
    s.is_first = s.phase == 0
    if s.has_turns:
        decisions = [*(phase.decisions for phase in heuristic.phases), heuristic.decisions, ""]
        s.can_wait = (np.array(decisions) == "earliest")[s.phase]
    if program.columns:
        columns = np.zeros((len(program.columns), n))
        columns[:, :own] = [prepared.column(name) for name in program.columns]
        s.columns = columns
    if "successors" in program.needs:
        s.update(successor=np.pad(prepared.successors, (0, n - own), constant_values=-1))
    if "distances" in program.needs:
        costs = np.abs(np.pad(prepared.column("cost"), (0, n - own)))
        s.update(step_length=np.where(costs, costs, costs[costs > 0].mean() if costs.any() else 1))
    for x, value in problem.hint.items():
        s.guide[x] = value


def shuffle_ties(s: Kernel) -> None:
    if s.random_ties:
        generator = np.random.default_rng(s.random_state % NO_LIMIT)
        s.tie_rank[s.shuffled] = generator.permutation(len(s.shuffled))
        s.random_state = int(generator.integers(NO_LIMIT))
        s.all_stale = True


def make_room(s: Kernel) -> bool:
    """Lengthen the trail and the path where the next step might not fit. True if one was short."""
    short_trail, short_path = s.trail_top > s.trail_limit, s.depth > s.path_limit
    if short_trail:
        s.trail_limit = 2 * s.trail_top
        for name in ("trail_cell", "trail_word"):
            setattr(s, name, grown(getattr(s, name), s.trail_top, s.trail_limit + reserve(s)))
    if short_path:
        s.path_limit = 2 * s.depth
        for name in (f"path_{part}" for part in _PATH):
            setattr(s, name, grown(getattr(s, name), s.depth, s.path_limit + 3))
    return bool(short_trail or short_path)


def restart(s: Kernel, nogoods: bool) -> None:
    """Go back to the root, keeping what the metrics have learned."""
    if nogoods:
        record_path(s, s.closed)
    send(s, Command.BACKTRACK, 0)
    begin_again(s)


def begin_again(s: Kernel) -> None:
    s.pending, s.closed = True, False
    for part, used in zip(PARTS, s.in_use.tolist(), strict=True):
        if used and "restart" in vars(part):
            part.restart(s)
    shuffle_ties(s)
