"""The one way in from Python. A second entry point would compile the scorer a second time."""

from enum import IntEnum

import numpy as np

from acebridge.kernel import propagators
from acebridge.kernel.bounds import restrict
from acebridge.kernel.choice import choose, list_unassigned
from acebridge.kernel.decisions import branch
from acebridge.kernel.domains import integer, is_wide, notify, remove_bits, undo
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics.impacts import probe_root
from acebridge.kernel.neighbourhood import enter_neighbourhood
from acebridge.kernel.nogoods import propagate_nogoods
from acebridge.kernel.propagation import clear_agenda, propagate
from acebridge.kernel.scoring import score
from acebridge.kernel.search import Search, observe, search
from acebridge.kernel.struct import Ints, compose, record_at

__all__ = ["Command", "Kernel", "Record", "propagators", "run"]


class Command(IntEnum):
    SEARCH = 0
    BACKTRACK = 1  # to depth x
    # For large-neighbourhood search.
    LEAVE = 2  # go back to the root, also from a neighbourhood that is searched to its end
    SCORE = 3  # every unassigned variable, by group x
    ENTER = 4
    # The rest follow another solver's search.
    ASSIGN = 5
    REFUTE = 6
    NARROW = 7  # to `host_words`
    RESTRICT = 8  # x to the bounds in scratch
    CHOOSE = 9  # a value for variable x, or with -1 a variable too
    FAIL = 10
    PROPAGATE = 11
    NOGOODS = 12  # propagate them alone
    RESET = 13  # undo what was narrowed at the root


class Kernel(Search):
    """All the parts that Python drives."""

    host_words: Ints  # by cell, what another solver has left of it; all ones between calls

    def allocate(self) -> None:
        self.host_words = np.full(self.word_count, -1)


Record: type[Kernel] = compose()


@compiled
def run(address: int, command: int, x: int, a: int) -> bool:
    s = record_at(address)
    if command == Command.SEARCH:
        return search(s)
    if command == Command.BACKTRACK:
        if x < s.depth:
            undo(s, s.path_trail[x])
            s.depth, s.pending = x, False
    elif command == Command.LEAVE:
        clear_agenda(s)
        undo(s, s.root_top)
        s.depth = s.precedence_count = 0
    elif command == Command.SCORE:
        _score_all(s, x)
    elif command == Command.ENTER:
        enter_neighbourhood(s)
    elif command == Command.ASSIGN or command == Command.REFUTE:
        side = 2 * a - 1 if is_wide(s, x) else 0
        branch(s, x, a, side, integer(s, x, a), command == Command.ASSIGN)
        s.pending = True
    elif command == Command.NARROW:
        _narrow(s)
    elif command == Command.RESTRICT:
        return restrict(s, x, s.scratch[0], s.scratch[1])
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
def _score_all(s: Kernel, group: int) -> None:
    s.clock += 1
    s.all_stale = True
    list_unassigned(s)
    s.option_count = s.scored_count
    for place in range(s.scored_count):
        s.options[place] = s.scored[place]
    score(s, group)


@inline
def _narrow(s: Kernel) -> None:
    for cell in range(s.word_count):
        if s.cells[cell] & ~s.host_words[cell]:
            remove_bits(s, s.cell_owner[cell], cell, s.cells[cell] & ~s.host_words[cell])
            notify(s, s.cell_owner[cell])
        s.host_words[cell] = -1


@inline
def _follow(s: Kernel, x: int) -> bool:
    if x < 0:  # under k-way branching, a refutation is propagated with the next assignment
        clear_agenda(s)
    if s.pending and s.has_history and s.depth > 0:
        observe(s, True)
    s.pending = False
    while not probe_root(s):
        pass
    return choose(s, x)


@inline
def _find_blame(s: Kernel) -> None:
    """Other solvers do not say which constraint failed, so repeat their last propagation."""
    s.failures += 1
    if s.pending and s.has_history and s.depth > 0:
        propagate(s)
        observe(s, False)
    s.pending = False
