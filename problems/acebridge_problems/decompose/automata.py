"""Any automaton or decision diagram, as a deterministic `Automaton` constraint."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from acebridge_problems.constraints import Automaton
from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.domains import Integers, contains
from acebridge_problems.errors import InputError
from acebridge_problems.terms import Term

Transition: TypeAlias = tuple[Hashable, int, Hashable]


class Language:
    """Made deterministic as far as it is explored, so that a word has one path. State 0 starts."""

    def __init__(
        self, transitions: Iterable[Transition], start: Hashable, finals: Collection[Hashable]
    ) -> None:
        self._arcs: dict[Hashable, list[tuple[int, Hashable]]] = {}
        for source, value, target in transitions:
            self._arcs.setdefault(source, []).append((value, target))
        self._finals = frozenset(finals)
        self._subsets = [frozenset([start])]
        self._states = {self._subsets[0]: 0}
        self._rows: dict[int, Integers] = {}

    @classmethod
    def of_diagram(cls, transitions: Sequence[Transition]) -> "Language":
        sources, targets = ({arc[end] for arc in transitions} for end in (0, 2))
        if len(roots := sources - targets) != 1:
            raise InputError(f"a decision diagram needs one root, not {len(roots)}")
        return cls(transitions, roots.pop(), targets - sources)

    def accepts(self, state: int) -> bool:
        return not self._finals.isdisjoint(self._subsets[state])

    def moves(self, d: Decomposer, state: int) -> Integers:
        """Rows of this state, a value and the next state."""
        if state not in self._rows:
            arcs = [arc for member in self._subsets[state] for arc in self._arcs.get(member, ())]
            d.expect(1 + len(arcs) // 4)
            targets: dict[int, set[Hashable]] = {}
            for value, target in arcs:
                targets.setdefault(value, set()).add(target)
            rows = [(state, a, self._state(frozenset(targets[a]))) for a in sorted(targets)]
            self._rows[state] = np.array(rows, dtype=np.int64).reshape(-1, 3)
        return self._rows[state]

    def _state(self, subset: frozenset[Hashable]) -> int:
        if subset not in self._states:
            self._states[subset] = len(self._subsets)
            self._subsets.append(subset)
        return self._states[subset]


def regular(d: Decomposer, terms: Sequence[Term], language: Language) -> None:
    """The terms spell a word of the language. Only the states that they can reach are explored."""
    scope = d.scope(terms)
    explored: dict[int, Integers] = {}
    states = [0]
    for x in scope:
        if not states:
            break
        moves = {state: language.moves(d, state) for state in states}
        explored |= moves
        rows = np.concatenate(list(moves.values()))
        d.tables.spend(rows.size)
        letters = [a for a in np.unique(rows[:, 1]).tolist() if contains(d.problem.domains[x], a)]
        states = np.unique(rows[np.isin(rows[:, 1], letters), 2]).tolist()
    blocks = [np.empty((0, 3), np.int64), *(explored[state] for state in sorted(explored))]
    d.add(Automaton(scope, np.concatenate(blocks), 0, tuple(filter(language.accepts, states))))
