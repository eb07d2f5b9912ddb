"""Large-neighbourhood search (Shaw, 1998): free part of the best solution and search that again.

A move is one of the heuristic's neighbourhoods on one set of variables. Each move learns how many
to free: more when its tree is soon searched, and fewer when it meets its limit. Moves are drawn
by what they have lately gained for their work.
"""

from dataclasses import dataclass

import numpy as np

from acebridge.engine.network import Prepared
from acebridge.engine.searches.base import RESTART_WORK, Incumbent, Search
from acebridge.engine.start import begin_again, send
from acebridge.heuristic import Lns, Neighbourhood
from acebridge.kernel.commands import Command, Kernel
from acebridge.kernel.neighbourhood import Kept
from acebridge.kernel.state import NO_LIMIT
from acebridge.kernel.struct import Ints

_FIRST_SHARE, _GROWTH = 0.15, 1.1
_MEMORY = 0.98
"""How much of a move's record outlasts one more use of it."""
_MOST_ROLES = 6
_SPARSE = 0.1
"""Booleans of which fewer are 1 stand for choices among many."""


@dataclass
class _Move:
    neighbourhood: Neighbourhood
    group: int
    roles: list[Ints]
    """It frees a share of each. Every other variable is free too."""
    ones_only: bool
    """Of Booleans it keeps only those that are 1, since the zeros would bar every other choice."""
    share: float = _FIRST_SHARE
    gains: float = 0.0
    work: float = 0.0


class NeighbourhoodSearch(Search):
    """A first solution in a neighbourhood may equal the best, so that it can cross a plateau."""

    def __init__(self, s: Kernel, incumbent: Incumbent, lns: Lns, seed: int) -> None:
        super().__init__(s, incumbent)
        self._lns, self._generator = lns, np.random.default_rng(seed)
        self._moves: list[_Move] | None = None
        self._move: _Move | None = None
        self._gained, self._work_then, self._least_share = False, 0, 1.0

    @property
    def is_useful(self) -> bool:
        return self.incumbent.values is not None and self._moves != []

    def advance(self, nodes: int, failures: int, work: int) -> bool:
        if self._moves is None:
            send(self.s, Command.PROPAGATE)  # it ends, since there is a solution
            self.s.root_top = self.s.trail_top
            self._moves = self._plan()
            if self._moves:
                self._enter()
        return super().advance(nodes, failures, work)

    def _plan(self) -> list[_Move]:
        s, prepared = self.s, self.s.source
        assert isinstance(prepared, Prepared)
        self._keeps = np.full(s.variable_count, Kept.VALUE, np.int8)
        self._keeps[prepared.starts] = Kept.ORDER
        bounds = s.bounds[: 2 * s.variable_count].reshape(-1, 2)
        self._is_boolean = (bounds == (0, 1)).all(axis=1)
        self._task_parts = prepared.task_parts
        self._follows = np.zeros(s.variable_count, bool)
        """Times that the starts of tasks decide. They are never kept, and are searched last."""
        if len(prepared.starts):
            self._follows[(s.wide != 0) & (self._keeps != Kept.ORDER)] = True
            self._follows[prepared.having(["end", "alternative"])] = True
        is_open = s.size[: s.variable_count] > 1
        is_open[s.objective] = False
        moves = []
        for number, neighbourhood in enumerate(self._lns.neighbourhoods):
            if neighbourhood.roles:
                choices = [[prepared.having([role]) for role in neighbourhood.roles]]
            else:
                choices = self._likely_roles(prepared, is_open)
            for roles in choices:
                if roles := [own[is_open[own]] for own in roles if is_open[own].any()]:
                    group = s.panel_group + 2 + number
                    moves += [_Move(neighbourhood, group, roles, way) for way in self._ways(roles)]
        return moves

    def _ways(self, roles: list[Ints]) -> list[bool]:
        """The values of `ones_only` that are worth trying."""
        assert self.incumbent.values is not None
        booleans = np.concatenate([own[self._is_boolean[own]] for own in roles])
        if not len(booleans):
            return [False]
        return [True] if self.incumbent.values[booleans].mean() < _SPARSE else [False, True]

    def _likely_roles(self, prepared: Prepared, is_open: np.ndarray) -> list[list[Ints]]:
        """Each of the user's roles alone, and then together. Some only follow from others."""
        chosen = is_open & ~self._follows
        chosen[list(prepared.problem.auxiliary)] = False
        roles = [own[chosen[own]] for own in prepared.roles.values()]
        several = [own for own in roles if len(own) > 2]
        roles = (several or [np.flatnonzero(chosen[: len(prepared.problem.names)])])[:_MOST_ROLES]
        return [[own] for own in roles] + ([roles] if len(roles) > 1 else [])

    def on_end(self, exhausted: bool) -> bool:
        self._gained |= self.take_solution()
        if self.is_settled():
            return True
        self.s.cost_limit = self.incumbent.cost - 1
        if exhausted:
            self._leave(_GROWTH)
        return False

    def on_cutoff(self) -> None:
        self._leave(1 / _GROWTH)

    def _leave(self, growth: float) -> None:
        move = self._move
        assert move
        if not self._gained:
            move.share = min(max(move.share * growth, self._least_share), 1)
        move.gains = _MEMORY * move.gains + self._gained
        move.work = _MEMORY * move.work + self.s.work - self._work_then
        send(self.s, Command.LEAVE)
        self._enter()

    def _enter(self) -> None:
        s, self._work_then, self._gained = self.s, self.s.work, False
        self.incumbent.show_to(s)
        move = self._move = self._draw()
        send(s, Command.SCORE, move.group)
        scores = np.zeros(s.variable_count)
        scores[s.options[: s.option_count]] = s.support[: s.option_count]
        s.kept_of.fill(Kept.NOTHING)
        where, self._least_share = self._generator.random(), 1.0
        for members in move.roles:
            if move.ones_only:
                members = members[~self._is_boolean[members] | (s.guide[members] == 1)]
            shuffled = self._generator.permutation(members)
            ranked = shuffled[np.argsort(-scores[shuffled], kind="stable")]
            count = min(int(move.share * len(ranked) + self._generator.random()), len(ranked))
            if move.neighbourhood.direction == "near":
                ranked = np.roll(ranked, -int(where * len(ranked)))
            s.kept_of[ranked[count:]] = self._keeps[ranked[count:]]
            self._least_share = min(self._least_share, 2 / max(len(members), 1))
            s.work += 40 * len(members)
        parts, leaders = self._task_parts  # a task is kept or freed as a whole
        if (s.kept_of == Kept.ORDER).any():
            s.time_rank = np.argsort(np.argsort(s.guide))
            s.kept_of[parts] = self._keeps[parts] * (s.kept_of[leaders] == Kept.ORDER)
        s.is_late[:] = self._follows | (s.kept_of == Kept.ORDER)
        send(s, Command.ENTER)
        begin_again(s)
        s.work += 3 * RESTART_WORK + 100 * s.variable_count
        s.cost_limit = self.incumbent.cost - int(self._generator.random() >= self._lns.sideways)
        self.cutoff = min(s.failures + self._lns.failures, NO_LIMIT)

    def _draw(self) -> _Move:
        """Thompson sampling, with gains that arrive at a steady rate for each move's work."""
        assert self._moves
        gains, work = np.array([(move.gains, move.work) for move in self._moves]).T
        return self._moves[int(np.argmax(self._generator.gamma(gains + 0.5) / (work + 1)))]
