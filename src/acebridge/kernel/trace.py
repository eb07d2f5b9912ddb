"""The comments made at each depth of the path, from which weights are learned.

A later decision overwrites an earlier one at its depth. So at a solution the trace holds the
correct decisions and the roots of the digressions, and nothing from inside a digression.
"""

import numpy as np

from acebridge.kernel.arrays import empty, zeros
from acebridge.kernel.marks import inline
from acebridge.kernel.struct import Bytes, Const, Ints
from acebridge.kernel.voting import Voting, comment

_TRACE_BYTES = 2**27
"""Decisions deeper than fit in this are not traced."""


class Trace(Voting, need="trace"):
    """A row is one depth and one subject. A seat is one row and one Advisor of the panel."""

    panel_group: Const[int]  # its group for variables; that for values follows
    panel_size: Const[int]
    trace_depth: Const[int]
    trace_nodes: Ints  # by depth
    trace_free: Ints
    trace_count: Ints  # by row, the options that reached tier 3
    trace_options: Ints
    trace_work: Ints  # by seat
    trace_strength: Bytes

    def allocate(self) -> None:
        width, seats = self.register_width, self.panel_size
        depth = min(len(self.path_variable), _TRACE_BYTES // (2 * (seats + 8) * (width + 8)))
        self.trace_depth, self.trace_nodes, self.trace_free = depth, zeros(depth), zeros(depth)
        self.trace_count, self.trace_options = zeros(2 * depth), empty(2 * depth * width)
        self.trace_work = empty(2 * depth * seats)
        self.trace_strength = np.empty(2 * depth * seats * width, np.int8)


@inline
def record(s: Trace, subject: int) -> None:
    """Hear the panel, whether or not its Advisors vote."""
    row, group = 2 * s.depth + subject, s.panel_group + subject
    s.trace_count[row] = s.option_count
    for place in range(s.option_count):
        s.trace_options[row * s.register_width + place] = s.options[place]
    for advisor in range(s.advisor_start[group], s.advisor_start[group + 1]):
        comment(s, advisor)
        seat = row * s.panel_size + advisor - s.advisor_start[group]
        s.trace_work[seat] = s.consulted_work
        for place in range(s.option_count):
            s.trace_strength[seat * s.register_width + place] = int(s.strength[place])
