"""Everything that one search knows, as one record. Kernel functions call it `s`.

`x` and `y` are variables, `a` and `b` values by their place in a variable's universe, `c` a
constraint. A *link* joins a variable to a constraint on it, and an *arc* is the link of a binary
constraint. A *slot* is one value of one variable. An array called `*_start` cuts another into
pieces: piece `i` runs from `start[i]` to `start[i + 1]`.
"""

from enum import IntEnum

from acebridge.kernel.struct import Bytes, Floats, Ints, Struct


class Kind(IntEnum):
    """The constraints that are not arcs."""

    CLAUSE = 0
    LINEAR_AT_MOST = 1
    LINEAR_EQUAL = 2
    LINEAR_UNEQUAL = 3
    ELEMENT = 4
    SUPPORTS = 5
    CONFLICTS = 6
    DISTINCT = 7
    OPAQUE = 8


NOT_EQUAL = -1
"""The `arc_rows` of `!=` between two variables with the same universe."""


class Network(Struct):
    """The problem. Nothing here changes during search."""

    variable_count: int
    auxiliary: Bytes
    slot_start: Ints  # by variable
    belief_start: Ints  # by variable, in blocks
    slot_value: Ints
    slot_symbol: Ints  # the same small number for equal values, across variables
    word_start: Ints  # by variable, into `cells`
    one_word: bool  # then `word_start[x] == x`
    even_blocks: int  # 1 or 2 if every universe takes that many blocks, or else 0
    cell_owner: Ints  # the variable whose domain a cell is part of, or `variable_count`

    # A variable's links are its arcs, by neighbour; then its other constraints; then its cliques.
    # A clique is an allDifferent that is also there as arcs, so degrees do not count it.
    constraint_count: int
    link_start: Ints
    arc_end: Ints
    constraint_end: Ints
    link_constraint: Ints  # constraints with a Kind are numbered first
    link_to: Ints  # the neighbour; for other links, the constraint's place in `size`
    link_slots: Ints  # into `density` and `message`, in whole blocks; -1 for arcs in cliques
    member_slot_count: int
    link_slot_count: int
    arc_back: Ints
    arc_rows: Ints  # word w of the values that support `a` is rows[arc_rows + w*universe(x) + a]
    arc_slack: Ints  # no value of the neighbour can lose its support while x has more values
    slack: Ints  # the largest of a variable's arcs
    rows: Ints

    kind_count: int
    kind: Ints
    is_clique: Bytes
    constant: Ints  # a sum's bound, an element's start, or where a table's cells begin
    scope_start: Ints
    member: Ints  # the variable in a place of a scope
    member_link: Ints
    member_number: Ints  # a coefficient, a literal's value, or the start of a column's masks
    member_equal: Bytes  # whether a literal is `==`
    member_cell: Ints  # the size that a table last saw
    table_words: Ints
    table_changes: int  # the most trail entries that tables can make
    masks: Ints  # the tuples that hold each value of each column

    lane_bits: int  # of the dense layout, or 0 for the per-arc layout
    block_count: int
    dense_rows: Ints
    dense_index: Ints


class Program(Struct):
    """The heuristic: stages of priority groups, each a run of instructions and their Advisors."""

    stage_count: int
    stage_end: Floats  # the share of variables assigned
    shortcut_share: float  # with this or a shortlist, the last stage is the shortcut
    shortcut_pace: float
    shortlist: int
    stage_groups: Ints  # stage i has variable groups from [2i], value groups from [2i + 1]
    instruction_start: Ints  # by group
    operation: Ints
    left: Ints  # an instruction; or for Op.METRIC, the metric
    right: Ints  # an instruction; or for Op.SPREAD, which one
    number: Floats
    runs_on: Bytes  # an `On`
    sum_count: int
    advisor_start: Ints  # by group
    advisor_instruction: Ints
    advisor_weight: Floats  # negative for one that minimises
    reach: int  # how many constraints away a change can alter a score
    ages: bool  # a failure can alter every score
    random_ties: bool
    k_way: bool
    belief_rounds: int
    belief_damping: float

    # What the metrics in use need to be kept up to date.
    needs_degrees: bool
    needs_weights: bool
    needs_cacd: bool
    needs_chs: bool
    needs_outcomes: bool
    needs_picks: bool
    needs_activity: bool
    needs_impacts: bool
    needs_phases: bool
    needs_tightness: bool
    needs_densities: bool
    needs_beliefs: bool
    needs_places: bool
    has_history: bool


class Hierarchy(Struct):
    """FORR's tiers and what they consult. A heuristic that does not deliberate has none of it."""

    deliberates: bool
    comments: int
    recognition: int
    role: Ints  # by group
    plan_steps: Ints
    advisor_limit: Floats
    step_start: Ints  # by Advisor, into `advisor_steps`
    advisor_steps: Ints  # all the instructions that it needs

    ballot: int  # ticks when the options change, to date the registers
    step_at: Ints
    step_work: Ints
    consulted_work: int
    credit: Floats  # by Advisor
    opinion: Floats  # by option
    strength: Floats
    familiar: Bytes  # by variable, then by slot
    last_reason: Ints  # by stage and subject

    needs_plans: bool
    plan: int  # its number; to abandon it is to count on
    plan_depth: int
    plan_end: int  # by the clock
    planned_in: Ints  # by variable

    # A row of the trace is a depth and a subject. A seat is a row and an Advisor of the panel.
    panel_size: int
    trace_depth: int
    trace_nodes: Ints  # by depth
    trace_free: Ints
    trace_count: Ints  # by row, the options that reached tier 3
    trace_options: Ints
    trace_work: Ints  # by seat
    trace_strength: Bytes

    needs_everything: bool  # a change anywhere can alter any score
    needs_statics: bool
    initial_cells: Ints
    initial_size: Ints
    static_conflicts: Ints  # by slot, or -1 until it is asked for

    needs_components: bool
    components_at: int
    visits: int
    visit: Ints  # by node of the depth-first search
    lowest: Ints  # the earliest visit that its subtree has an edge to
    parent: Ints
    root: Ints
    cursor: Ints
    below: Ints  # variables in its subtree
    attached: Ints  # those of them that hang on to its ancestors without it
    severed: Ints  # those that do not, in pieces of two or more
    largest_piece: Ints
    cyclic: Ints  # by root
    kappa_at: int
    forbidden: Floats  # by root, the two sides of kappa
    freedom: Floats


class State(Network, Program, Hierarchy):
    # Domains
    cells: Ints  # domain words, then what tables must restore on backtracking
    size: Ints  # by variable; then a spare; then each constraint's unassigned variables
    trail_cell: Ints
    trail_word: Ints
    trail_top: int
    kept: Ints  # by cell, what another solver has left of it; all ones between calls

    # Propagation
    forward_only: bool
    whole_cliques: bool
    revisions: Ints  # a heap of size << 32 | variable
    revision_count: int
    urgency: Ints  # by constraint; these four are the agenda
    urgencies: int  # a bit for each queue that may hold a constraint
    earlier: Ints
    later: Ints
    woken_top: int  # constraints have heard of the trail up to here
    culprit: int  # the constraint that failed, or -1
    victim: int  # the variable that it emptied, or -1
    dense_domains: Ints
    dense_waiting: Ints
    dense_slack: Ints
    residue: Ints  # by `link_slots`
    scratch: Ints
    matching: Ints  # by member
    holder: Ints  # by symbol, the member that it is matched to, or -1
    nogood_count: int
    nogood_start: Ints
    nogood_variable: Ints
    nogood_value: Ints
    nogood_positive: Bytes

    # The decisions on the current path
    depth: int
    path_variable: Ints
    path_value: Ints
    path_positive: Bytes
    path_last: Bytes  # it has no alternative, as when k-way branching assigns the last value
    path_trail: Ints
    interchangeable: int  # as bits, values that any solution may swap; 0 to search them all
    path_unnamed: Ints  # those of them that no earlier assignment names
    pending: bool  # the last decision has not been propagated
    paused: bool  # its propagation has begun
    closed: bool  # this node is a dead end or a solution
    solution: Ints

    # Counters and their limits. A unit of work is roughly a nanosecond.
    nodes: int
    failures: int
    retractions: int
    checks: int
    probes: int
    probe_failures: int
    solutions: int
    work: int
    node_limit: int
    failure_limit: int
    solution_limit: int
    work_limit: int

    # Choosing
    variable: int
    value: int
    clock: int  # ticks at each choice, to date what is cached
    stage: int
    shortcut_below: float  # values left
    open_count: int  # unassigned variables before search
    free_count: int
    is_free: Bytes
    scored: Ints  # the unassigned variables; when incremental, those whose score may have changed
    scored_count: int
    options: Ints  # the variables or values still in the running
    option_count: int
    support: Floats  # by option
    owners: Ints  # by option, the variable of a value
    inner_values: Ints  # those that a `vsum` is adding up
    inner_owners: Ints
    listed: Ints  # some links of one variable
    squeezed: Floats
    register_width: int  # whole blocks
    registers: Floats
    spread: Floats  # by sum over neighbours, its operand for each variable and constraint
    spread_at: Ints
    tie_rank: Ints
    random_state: int

    # Incremental choice
    incremental: bool
    all_stale: bool
    stale: Ints
    stale_count: int
    sweep: int
    swept_at: Ints  # by constraint
    is_stale: Bytes
    scored_top: int  # scores have heard of the trail up to here
    keys: Floats  # by group of the stage, then variable
    winners: Ints

    # Representations, and when they were last computed
    live_arcs: Ints
    live_weight: Floats  # of those arcs
    tightness: Floats  # by link
    tightness_at: int
    shares: Floats  # by link: the sum over its variable's values
    shares_at: Ints
    density: Floats
    density_at: Ints  # by constraint
    message: Floats
    belief: Floats
    belief_at: int
    belief_round: int
    belief_depth: int  # of the node that the messages are for
    snapshot_count: int
    snapshots: Floats  # the messages and beliefs of the latest nodes on the path, as a ring
    snapshot_depth: Ints
    clique_at: Ints
    product: Floats
    odds: Floats
    by_symbol: Floats
    places: Floats  # at the `link_slots` of a clique's first member
    places_at: Ints

    # History
    weight: Floats  # by constraint
    cacd: Floats  # by link
    chs: Floats  # by constraint
    chs_last: Ints
    tries: Floats  # by variable
    misses: Floats
    last_miss: Ints
    last_conflict: int
    picked: Ints  # the variables whose revision removed something, in this propagation
    picked_count: int
    picks: Floats
    activity: Floats
    activity_step: float
    observations: int
    counted_at: Ints  # by cell
    lost: Ints
    space_left: Floats  # by slot
    impact_count: Floats
    probed_variables: int
    probed_values: int  # of the next variable
    phase: Ints


def state_at(address: int) -> State:
    raise TypeError("only compiled code can follow an address")
