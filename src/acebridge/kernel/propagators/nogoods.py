"""Nogoods from restarts (Lecoutre et al., 2007), kept as the paths that were abandoned.

On such a path, each refutation holds wherever the assignments before it hold.
"""

from acebridge.kernel.domains import has, remove
from acebridge.kernel.marks import compiled
from acebridge.kernel.state import State


@compiled
def propagate_nogoods(s: State) -> bool:
    s.work += 6 * s.nogood_count
    for path in range(s.nogood_count):
        undecided = -1  # the first assignment that does not hold yet
        for step in range(s.nogood_start[path], s.nogood_start[path + 1]):
            x, a = s.nogood_variable[step], s.nogood_value[step]
            if s.nogood_positive[step]:
                if not has(s, x, a) or (s.size[x] > 1 and undecided >= 0):
                    break
                if s.size[x] > 1:
                    undecided = step
            elif undecided < 0:
                if not remove(s, x, a):
                    return False
            elif s.size[x] == 1 and has(s, x, a):
                if not remove(s, s.nogood_variable[undecided], s.nogood_value[undecided]):
                    return False
                break
    return True
