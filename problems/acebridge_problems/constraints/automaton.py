"""The words of a finite automaton."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from acebridge_problems.constraints.base import Builder, Constraint, listed, tag
from acebridge_problems.domains import (
    Domain,
    Integers,
    contains,
)
from acebridge_problems.terms import Var


@dataclass(frozen=True, slots=True, eq=False)
class Automaton(Constraint):
    """The values of the scope, in order, lead from the state `start` to one of `finals`.

    Each row of `transitions` is a state, a value and the next state. It is deterministic: no two
    rows share their state and value. States are any integers.
    """

    transitions: Integers
    start: int
    finals: tuple[int, ...]

    def allows(self, values: Sequence[int]) -> bool:
        moves = {(state, value): target for state, value, target in self.transitions.tolist()}
        state = self.start
        for value in values:
            if (state, value) not in moves:
                return False
            state = moves[state, value]
        return state in self.finals

    def layers(self, domains: Sequence[Domain]) -> list[Integers] | None:
        """For each place and its domain, the transitions on accepted words; None without any."""
        layers = []
        states = np.array([self.start])
        for domain in domains:
            rows = self.transitions[np.isin(self.transitions[:, 0], states)]
            letters = [a for a in np.unique(rows[:, 1]).tolist() if contains(domain, a)]
            layers.append(rows[np.isin(rows[:, 1], letters)])
            states = np.unique(layers[-1][:, 2])
        states = states[np.isin(states, self.finals)]
        if not len(states):
            return None
        for place in reversed(range(len(layers))):
            layers[place] = layers[place][np.isin(layers[place][:, 2], states)]
            states = np.unique(layers[place][:, 0])
        return layers

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        if not len(self.transitions) or not self.finals:
            return None
        moves = (f"({_state(q)},{a},{_state(r)})" for q, a, r in self.transitions.tolist())
        return tag(
            "regular",
            tag("list", listed(names, self.scope)),
            tag("transitions", "".join(moves)),
            tag("start", _state(self.start)),
            tag("final", *map(_state, dict.fromkeys(self.finals))),
        )

    def decompose(self, d: Builder) -> None:
        """A chain of tables, each on a letter and the states before and after it."""
        layers = self.layers([d.domain(Var(x)) for x in self.scope])
        if layers is None:
            d.post(0)
            return
        # The first state is known and the last does not matter.
        states = [d.auxiliary(np.unique(rows[:, 0]).tolist()).x for rows in layers[1:]]
        for place, (x, rows) in enumerate(zip(self.scope, layers, strict=True)):
            before, after = states[place - 1 : place] if place else [], states[place : place + 1]
            d.post_table((*before, x, *after), rows[:, 1 - len(before) : 2 + len(after)].copy())


def _state(number: int) -> str:
    return f"q{number}".replace("-", "_")
