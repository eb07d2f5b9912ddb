"""The comments made at each depth of the path, from which weights are learned.

A later decision overwrites an earlier one at its depth. So at a solution the trace holds the
correct decisions and the roots of the digressions, and nothing from inside a digression.
"""

from acebridge.kernel.marks import inline
from acebridge.kernel.state import State
from acebridge.kernel.voting import comment


@inline
def record(s: State, subject: int) -> None:
    """Hear the panel, whether or not its Advisors vote. Its two groups follow all the stages'."""
    row, group = 2 * s.depth + subject, s.stage_groups[2 * s.stage_count] + subject
    s.trace_count[row] = s.option_count
    for place in range(s.option_count):
        s.trace_options[row * s.register_width + place] = s.options[place]
    for advisor in range(s.advisor_start[group], s.advisor_start[group + 1]):
        comment(s, advisor)
        seat = row * s.panel_size + advisor - s.advisor_start[group]
        s.trace_work[seat] = s.consulted_work
        for place in range(s.option_count):
            s.trace_strength[seat * s.register_width + place] = int(s.strength[place])
