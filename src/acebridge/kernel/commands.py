"""The one way in from Python. A second entry point would compile the scorer a second time."""

from enum import IntEnum

from acebridge.kernel.choice import choose
from acebridge.kernel.domains import schedule, strike, undo
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.history import observe
from acebridge.kernel.propagation import clear_agenda, propagate
from acebridge.kernel.propagators.nogoods import propagate_nogoods
from acebridge.kernel.search import branch, probe_root, search
from acebridge.kernel.state import State, state_at


class Command(IntEnum):
    SEARCH = 0
    BACKTRACK = 1  # to depth x
    # The rest follow another solver's search.
    ASSIGN = 2
    REFUTE = 3
    NARROW = 4  # to `kept`
    CHOOSE = 5  # a value for variable x, or with -1 a variable too
    FAIL = 6
    PROPAGATE = 7
    NOGOODS = 8  # propagate them alone
    RESET = 9  # undo what was narrowed at the root


@compiled
def run(address: int, command: int, x: int, a: int) -> bool:
    s = state_at(address)
    if command == Command.SEARCH:
        return search(s)
    if command == Command.BACKTRACK:
        if x < s.depth:
            undo(s, s.path_trail[x])
            s.depth, s.pending = x, False
    elif command == Command.ASSIGN or command == Command.REFUTE:
        branch(s, x, a, command == Command.ASSIGN)
        s.pending = True
    elif command == Command.NARROW:
        _narrow(s)
    elif command == Command.CHOOSE:
        return _follow(s, x)
    elif command == Command.FAIL:
        _find_blame(s)
    elif command == Command.NOGOODS:
        return propagate_nogoods(s)
    elif command == Command.RESET:
        undo(s, 0)
    elif command == Command.PROPAGATE:
        return propagate(s)
    return True


@inline
def _narrow(s: State) -> None:
    for cell in range(s.word_start[s.variable_count]):
        if s.cells[cell] & ~s.kept[cell]:
            strike(s, s.cell_owner[cell], cell, s.cells[cell] & ~s.kept[cell])
            schedule(s, s.cell_owner[cell])
        s.kept[cell] = -1


@inline
def _follow(s: State, x: int) -> bool:
    if x < 0:  # under k-way branching, a refutation is propagated with the next assignment
        clear_agenda(s)
    if s.pending and s.has_history and s.depth > 0:
        observe(s, True)
    s.pending = False
    while (s.needs_activity or s.needs_impacts) and not probe_root(s):
        pass
    return choose(s, x)


@inline
def _find_blame(s: State) -> None:
    """Other solvers do not say which constraint failed, so repeat their last propagation."""
    s.failures += 1
    if s.pending and s.has_history and s.depth > 0:
        propagate(s)
        observe(s, False)
    s.pending = False
