"""Nogoods from restarts (Lecoutre et al., 2007), kept as the paths that were abandoned.

On such a path, each refutation holds wherever the positive decisions before it hold.
"""

import numpy as np

from acebridge.kernel.arrays import zeros
from acebridge.kernel.decisions import can_hold, falsify, holds
from acebridge.kernel.marks import compiled
from acebridge.kernel.state import State
from acebridge.kernel.struct import Ints


class Nogoods(State):
    nogood_count: int
    nogood_start: Ints
    nogood_variable: Ints
    nogood_side: Ints
    nogood_operand: Ints
    nogood_positive: Ints

    def allocate(self) -> None:
        self.nogood_count, self.nogood_start = 0, zeros(1)
        self.nogood_variable = self.nogood_side = zeros(0)
        self.nogood_operand = self.nogood_positive = zeros(0)


def record_path(s: Nogoods, last_failed: bool) -> None:
    """`last_failed` says that the positive decision on top was about to be refuted."""
    positive = s.path_positive[: s.depth].copy()
    if last_failed:
        positive[-1] = False
    refutations = np.flatnonzero(positive == 0)
    end = refutations[-1] + 1 if len(refutations) else 0  # what follows them forbids nothing
    side = s.path_side[:end]
    operand = np.where(side, s.path_bound[:end], s.path_value[:end])
    s.nogood_variable = np.concatenate([s.nogood_variable, s.path_variable[:end]])
    s.nogood_side = np.concatenate([s.nogood_side, side])
    s.nogood_operand = np.concatenate([s.nogood_operand, operand])
    s.nogood_positive = np.concatenate([s.nogood_positive, positive[:end]])
    s.nogood_start = np.append(s.nogood_start, len(s.nogood_side))
    s.nogood_count += 1


@compiled
def propagate_nogoods(s: Nogoods) -> bool:
    s.work += 6 * s.nogood_count
    for path in range(s.nogood_count):
        undecided = -1  # the first positive decision that does not hold yet
        for step in range(s.nogood_start[path], s.nogood_start[path + 1]):
            x, side, operand = s.nogood_variable[step], s.nogood_side[step], s.nogood_operand[step]
            if s.nogood_positive[step]:
                if not holds(s, x, side, operand):
                    if undecided >= 0 or not can_hold(s, x, side, operand):
                        break
                    undecided = step
            elif undecided < 0:
                if can_hold(s, x, side, operand) and not falsify(s, x, side, operand):
                    return False
            elif holds(s, x, side, operand):
                y = s.nogood_variable[undecided]
                if not falsify(s, y, s.nogood_side[undecided], s.nogood_operand[undecided]):
                    return False
                break
    return True
