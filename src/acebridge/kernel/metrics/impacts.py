"""Metrics of what assignments have removed. Each value is probed once before search."""

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.decisions import assume_value
from acebridge.kernel.domains import (
    checkpoint,
    has,
    mark_stale,
    undo,
    universe,
    values,
    values_lost,
)
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.propagation import Propagation, probe
from acebridge.kernel.reals import exp, log
from acebridge.kernel.registry import metric, on_outcome
from acebridge.kernel.struct import Floats, Ints

_ACTIVITY_DECAY = 0.999


class Impacts(Propagation, need="impacts"):
    activity: Floats
    activity_step: float
    observations: int
    counted_at: Ints  # by cell
    lost: Ints
    space_left: Floats  # by slot
    impact_count: Floats
    unprobed_variables: int
    probed_values: int  # of the next variable

    def allocate(self) -> None:
        n = self.unprobed_variables = self.variable_count
        self.activity, self.activity_step, self.lost = np.zeros(n), 1, zeros(n)
        self.counted_at = zeros(len(self.cells))
        self.space_left, self.impact_count = np.zeros((2, len(self.slot_value)))


@inline
def probe_root(s: Impacts) -> bool:
    """Try the next value that has not been probed. True if none is left."""
    if s.unprobed_variables == 0:
        return True
    x, a = s.variable_count - s.unprobed_variables, s.probed_values
    if a + 1 < universe(s, x):
        s.probed_values += 1
    else:
        s.unprobed_variables, s.probed_values = s.unprobed_variables - 1, 0
    if s.size[x] > 1 and has(s, x, a):
        top = checkpoint(s)
        assume_value(s, x, a)
        _measure(s, x, a, top, probe(s))
        undo(s, top)
    return False


@on_outcome
def _measure_decision(s: Impacts, consistent: bool) -> None:
    step = s.depth - 1
    if s.path_positive[step]:
        _measure(s, s.path_variable[step], s.path_value[step], s.path_trail[step], consistent)


@compiled
def _measure(s: Impacts, x: int, a: int, top: int, consistent: bool) -> None:
    """From the trail that x=a left above `top`."""
    s.observations += 1
    s.activity_step /= _ACTIVITY_DECAY
    if s.activity_step > 1e100:
        for y in range(s.variable_count):
            s.activity[y] /= s.activity_step
        s.activity_step, s.all_stale = 1.0, True
    # The first entry of each cell holds its word from before the decision.
    changed = 0
    for entry in range(top, s.trail_top):
        cell = s.trail_cell[entry]
        y = s.cell_owner[cell]
        if y < s.variable_count and s.counted_at[cell] != s.observations:
            s.counted_at[cell] = s.observations
            if s.lost[y] == 0:
                s.scratch[changed] = y
                changed += 1
            s.lost[y] += values_lost(s, cell, s.trail_word[entry])
    kept = 0.0
    for place in range(changed):
        y = s.scratch[place]
        s.activity[y] += s.activity_step
        kept += log(s.size[y] / (s.size[y] + s.lost[y]))
        s.lost[y] = 0
        mark_stale(s, y)
    s.work += 12 * changed
    slot = s.slot_start[x] + a
    s.impact_count[slot] += 1
    s.space_left[slot] += (
        (exp(kept) if consistent else 0.0) - s.space_left[slot]
    ) / s.impact_count[slot]


@metric()
def activity(s: Impacts, x: int) -> float:
    """Assignments that reduced its domain, later ones weighing more (Michel, Van Hentenryck)."""
    return s.activity[x]


@metric()
def space(s: Impacts, x: int) -> float:
    """Sum over its values of 1 - impact (Refalo). Each value is probed before search."""
    total = 0.0
    for a in values(s, x):
        total += s.space_left[s.slot_start[x] + a]
    return total


@metric()
def impact(s: Impacts, x: int, a: int) -> float:
    """The mean share of the search space that assigning it has removed (Refalo)."""
    return 1 - s.space_left[s.slot_start[x] + a]
