"""The parts of a search that every kernel function may use. They call the record `s`.

`x` and `y` are variables, `a` and `b` values by their place in a variable's universe, `c` a
constraint. A *link* joins a variable to a constraint on it, and an *arc* is the link of a binary
table or `!=`. A *member* is one place of one scope, and a *slot* one value of one variable. An
array called `*_start` cuts another into pieces: piece `i` runs from `start[i]` to `start[i + 1]`.

A *wide* variable has bounds and no bitset. Its universe is two slots that are never removed, and
that stand for its current lower and upper bound, so metrics need no case for it.
"""

import numpy as np

from acebridge.kernel.arrays import empty, groups_of, longest, zeros
from acebridge.kernel.simd import LANES
from acebridge.kernel.struct import Bytes, Const, Floats, Ints, Struct

NOT_EQUAL = -1
"""The `arc_rows` of `!=` between two variables with the same universe."""
NO_LIMIT = 2**62


class Network(Struct):
    """The problem. Nothing here changes during search."""

    variable_count: Const[int]
    slot_start: Ints  # by variable
    belief_start: Ints  # by variable, in blocks
    slot_value: Ints
    slot_symbol: Ints  # the same small number for equal values, across variables
    word_start: Ints  # by variable, into `cells`
    word_count: Const[int]
    one_word: Const[bool]  # then `word_start[x] == x`
    even_blocks: Const[int]  # 1 or 2 if every universe takes that many blocks, or else 0
    wide: Bytes
    has_wide: Const[bool]
    keeps_bounds: Const[bool]  # false if nothing reads them, which saves their upkeep
    cell_owner: Ints  # the variable whose size a cell counts in, or `variable_count`
    initial_cells: Ints
    initial_size: Ints
    objective: Const[int]  # a variable, or -1
    objective_sign: Const[int]  # 1 to minimise, -1 to maximise

    # A variable's links are its arcs, by neighbour; then its other constraints; then its cliques.
    # A clique is an allDifferent that is also there as arcs, so degrees do not count it.
    constraint_count: Const[int]
    link_start: Ints
    arc_end: Ints
    constraint_end: Ints
    link_constraint: Ints  # constraints with a propagator are numbered first
    link_to: Ints  # the neighbour; for other links, the constraint's place in `size`
    link_member: Ints
    link_events: Bytes  # those of the variable that wake the constraint
    link_slots: Ints  # into arrays by link and value, in whole blocks; -1 for arcs in cliques
    member_slot_count: Const[int]
    link_slot_count: Const[int]
    arc_back: Ints
    arc_rows: Ints  # word w of the values that support `a` is rows[arc_rows + w*universe(x) + a]
    arc_slack: Ints  # no value of the neighbour can lose its support while x has more values
    slack: Ints  # the largest of a variable's arcs
    rows: Ints

    # The constraints that have a propagator, each as its `Posting` describes it.
    posted_count: Const[int]
    propagator: Ints
    traits: Bytes
    is_clique: Bytes
    constant: Ints
    data_start: Ints
    data: Ints
    cell_start: Ints
    scope_start: Ints
    member: Ints  # its variable
    member_link: Ints
    member_number: Ints
    unstamped_changes: Const[int]  # the most trail entries that `overwrite` can make on one path


class Domains(Network):
    """The current domains, the trail that restores them, and who has yet to hear of changes."""

    cells: Ints  # domain words, then bounds, then what propagators restore on backtracking
    bounds: Ints  # the cells from `word_count` on: each variable's lower and upper bound
    size: Ints  # by variable; then a spare; then each constraint's unassigned variables
    trail_cell: Ints
    trail_word: Ints
    trail_top: int
    trail_limit: Const[int]  # above this, one more node might not fit
    epoch: int  # ticks wherever the trail may later be cut
    saved_in: Ints  # by cell, the last epoch in which it went on the trail

    revisions: Ints  # the variables whose arcs wait, as a heap of size << 32 | variable
    revision_count: int
    listens: Const[bool]  # false if only arcs propagate, so that nobody wants events
    events: Bytes  # by variable, what its constraints have not heard
    changed: Ints  # the variables with events, as a ring
    ring_mask: Const[int]
    changed_first: int
    changed_end: int
    timed: Ints  # under precedences they wait here instead, as a heap of time << 32 | variable
    timed_count: int
    victim: int  # the variable that was emptied, or -1

    is_stale: Bytes  # by variable: its score may have changed
    stale: Ints
    stale_count: int
    all_stale: bool
    scored_top: int  # scores have heard of the trail up to here

    def allocate(self) -> None:
        n = self.variable_count
        self.cells, self.size = self.initial_cells.copy(), self.initial_size.copy()
        self.bounds = self.cells[self.word_count :]
        self.saved_in, self.epoch = zeros(len(self.cells)), 1
        self.trail_cell, self.trail_word = empty(2 * reserve(self)), empty(2 * reserve(self))
        self.trail_limit = reserve(self)
        self.revisions = empty(len(self.slot_value) + n + 2)
        self.events, self.changed = np.zeros(n, np.int8), empty(1 << int(n).bit_length())
        self.timed = empty(n)
        self.ring_mask = len(self.changed) - 1
        self.is_stale, self.stale = np.zeros(n, np.int8), empty(n)


def reserve(s: Network) -> int:
    """The most trail entries that one step of the search can add.

    A word goes on the trail only when it loses a value. A cell that `write` sets goes on it once
    an epoch, and a step has at most four.
    """
    return len(s.slot_value) + s.unstamped_changes + 4 * len(s.initial_cells) + 2


class State(Domains):
    """What propagators and metrics share."""

    in_use: Bytes  # by part
    forward_only: Const[bool]
    whole_cliques: Const[bool]
    culprit: int  # the constraint that failed, or -1
    picked: Ints  # the variables whose revision removed something, in this propagation
    picked_count: int
    scratch: Ints

    # The decisions on the current path. A side of 0 is x == a, -1 is x <= bound, 1 is x >= bound.
    depth: int
    path_variable: Ints
    path_value: Ints
    path_side: Bytes
    path_bound: Ints
    path_positive: Bytes
    path_last: Bytes  # it has no alternative, as when k-way branching assigns the last value
    path_trail: Ints
    path_limit: Const[int]
    solution: Ints  # the first, or under an objective the latest
    guide: Ints  # by variable: the best solution or the hint, and NO_LIMIT where there is none

    # A unit of work is roughly a nanosecond.
    nodes: int
    failures: int
    retractions: int
    checks: int
    probes: int
    probe_failures: int
    work: int

    # The choice in hand
    clock: int  # ticks at each choice, to date what is cached
    incremental: Const[bool]  # only the scores near a change are computed again
    ages: Const[bool]  # a failure can alter every score
    has_history: Const[bool]  # some metric learns from outcomes, so failures must be explained
    free_count: int
    is_free: Bytes
    scored: Ints  # the unassigned variables; when incremental, those whose score may have changed
    scored_count: int
    register_width: Const[int]  # whole blocks
    registers: Floats
    random_state: int

    def allocate(self) -> None:
        n, steps = self.variable_count, len(self.slot_value) + self.variable_count + 4
        self.picked, self.solution = empty(steps), empty(n)
        self.guide = np.full(n, NO_LIMIT)
        self.path_variable, self.path_value = empty(steps), empty(steps)
        self.path_bound, self.path_trail = empty(steps), empty(steps)
        self.path_side, self.path_positive, self.path_last = np.empty((3, steps), np.int8)
        self.path_limit = steps - 3
        self.is_free, self.scored = np.zeros(n, np.int8), empty(n)
        self.register_width = LANES * groups_of(LANES, max(n, longest(self.slot_start), 1))
        self.scratch = empty(max(self.register_width, 8 * (longest(self.scope_start) + 1)))
