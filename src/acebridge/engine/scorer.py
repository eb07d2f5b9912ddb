"""The compiled scorer, following the search of another solver."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, pairwise

import numpy as np

from acebridge.engine.network import network_of
from acebridge.engine.start import load_kernel, make_room, new_state, restart, send
from acebridge.heuristic import Heuristic
from acebridge.kernel.commands import Command
from acebridge.kernel.nogoods import Nogoods
from acebridge.kernel.state import NO_LIMIT
from acebridge.solver import Propagation
from acebridge_problems import Problem


class Scorer:
    """It lives for one search and keeps a copy of the domains, which the host must keep current.

    At each node: `narrow` what the host's propagation changed, then `choose`. Tell it of each
    `assign` and `refute`, of each dead end with `fail`, and of each `backtrack`. Variables are
    the Problem's indices and values its integers. `propagation` is the host's strength.

    A variable that `is_wide` has only bounds. It is narrowed by `narrow_bounds`, and the values
    that are chosen, assigned and refuted for it are one of its two bounds.
    """

    def __init__(
        self,
        problem: Problem,
        heuristic: Heuristic,
        seed: int = 0,
        propagation: Propagation | None = "arc",
        incremental_from: int | None = None,
    ) -> None:
        network = network_of(problem, propagation)
        heuristic = heuristic.as_order()
        self.state = s = new_state(
            network, heuristic, seed, propagation, ((), ()), incremental_from
        )
        numbers = s.slot_value.tolist()
        self._universes = [tuple(numbers[slice(*span)]) for span in pairwise(s.slot_start.tolist())]
        self._word_start, self._wide = s.word_start.tolist(), s.wide.tolist()
        bits = {each: _bits(each).__getitem__ for each in set(self._universes) if len(each) <= 64}
        self._bit_of = [bits.get(universe) for universe in self._universes]
        self._kept, self._cells, self._bounds = s.host_words.data, s.cells.data, s.bounds.data
        self._can_outgrow = bool(s.keeps_bounds)
        # A host calls at every node, where even looking up an enum's member shows.
        self._narrow, self._choose, self._assign, self._refute, self._fail, self._backtrack = (
            partial(load_kernel(), s.address, int(Command[name]))
            for name in ("NARROW", "CHOOSE", "ASSIGN", "REFUTE", "FAIL", "BACKTRACK")
        )

    def is_wide(self, x: int) -> bool:
        return bool(self._wide[x])

    def bounds(self, x: int) -> tuple[int, int]:
        """The smallest and the largest value that is left."""
        if self._wide[x]:
            return self._bounds[2 * x], self._bounds[2 * x + 1]
        values = self.values(x)
        return values[0], values[-1]

    def narrow_bounds(self, x: int, low: int, high: int) -> bool:
        """A wide variable keeps only the values from `low` to `high`. False if that is none."""
        self.state.scratch[:2] = max(low, -NO_LIMIT), min(high, NO_LIMIT)
        return send(self.state, Command.RESTRICT, x)

    def values(self, x: int) -> list[int]:
        """Those that are left; of a wide variable, its bounds."""
        if self._wide[x]:
            return sorted({*self.bounds(x)})
        bits = int.from_bytes(self._cells[self._word_start[x] : self._word_start[x + 1]], "little")
        return list(compress(self._universes[x], map("1".__eq__, reversed(f"{bits:b}"))))

    def narrow(self, variables: Iterable[int], domains: Sequence[Iterable[int]]) -> None:
        """Each of `variables` keeps only the distinct values `domains[x]`, until backtracking."""
        kept, bit_of, word_start = self._kept, self._bit_of, self._word_start
        for x in variables:
            if bit := bit_of[x]:
                kept[word_start[x]] = sum(map(bit, domains[x]))
                continue
            mask = sum(1 << bisect_left(self._universes[x], value) for value in domains[x])
            for cell in range(word_start[x], word_start[x + 1]):
                kept[cell] = (mask + 2**63) % 2**64 - 2**63
                mask >>= 64
        self._narrow(0, 0)

    def choose(self, x: int = -1) -> tuple[int, int] | None:
        """The next variable and value, or only a value for `x`. None if all are assigned."""
        if not self._choose(x, 0):
            return None
        x = int(self.state.variable)
        a = self.state.value
        return x, self._bounds[2 * x + a] if self._wide[x] else self._universes[x][a]

    def scores(self, phase: int) -> dict[int, float]:
        """The unassigned variables of a phase, with their first scores. The highest is chosen.

        After the heuristic's own phases comes one for all other variables, with its first stage.
        """
        s = self.state
        side = 2 * (s.stage_count + phase if phase < s.phase_count else 0)
        group = int(s.stage_groups[side])
        if group == s.stage_groups[side + 1]:
            unassigned = s.size[: s.variable_count] > 1
            return dict.fromkeys(np.flatnonzero(unassigned & (s.phase == phase)).tolist(), 0.0)
        send(s, Command.SCORE, group)
        options, support = s.options[: s.option_count], s.support[: s.option_count]
        own = s.phase[options] == phase
        return dict(zip(options[own].tolist(), support[own].tolist(), strict=True))

    def ranked_values(self, x: int, best: int) -> list[int]:
        """The values of x as the last `choose` scored them, or `best` alone if it scored few."""
        s = self.state
        side = 2 * (s.stage_count + s.phase[x] if s.phase[x] < s.phase_count else s.stage) + 1
        if s.deliberates or self._wide[x] or s.stage_groups[side + 1] - s.stage_groups[side] != 1:
            return [best]
        values = self.values(x)
        support = dict(zip(values, s.support[: len(values)].tolist(), strict=True))
        return sorted(values, key=lambda value: (value != best, -support[value]))

    def choose_again(self, x: int) -> tuple[int, int] | None:
        """`choose` where no domain has changed since the last, so that metrics keep their work."""
        self.state.clock -= 1
        return self.choose(x)

    def approximate(self) -> None:
        """Where scores are kept between nodes, let those far from a change lag. For a dive."""
        s = self.state
        if s.incremental:
            s.reach = min(s.reach, 1)
            rounds = getattr(s, "belief_rounds")  # noqa: B009
            s.update(belief_rounds=rounds - rounds // 3)  # later steps resend the same messages

    def assign(self, x: int, value: int) -> None:
        """`value` must be in the domain, as one that `choose` gave is."""
        self._assign(x, self._place(x, value))

    def refute(self, x: int, value: int) -> None:
        self._refute(x, self._place(x, value))

    def _place(self, x: int, value: int) -> int:
        if self._can_outgrow:
            make_room(self.state)
            if self._wide[x]:
                return int(value > self._bounds[2 * x])
        return bisect_left(self._universes[x], value)

    def fail(self) -> None:
        """The last `assign` or `refute` was a dead end. `backtrack` or `restart` comes next."""
        self._fail(0, 0)

    def backtrack(self, depth: int) -> None:
        """Undo all but the first `depth` assignments and refutations."""
        self._backtrack(depth, 0)

    def restart(self, nogoods: bool = False) -> None:
        """With `nogoods`, the refutations on the current path are remembered."""
        restart(self.state, nogoods)

    def forget_nogoods(self) -> None:
        Nogoods.allocate(self.state)

    def reset(self) -> None:
        """After a restart, undo what was narrowed at the root as well."""
        send(self.state, Command.RESET)

    def prune(self, everything: bool) -> set[int] | None:
        """Propagate the nogoods, or everything. The variables changed, or None on a dead end."""
        s = self.state
        top, s.epoch = s.trail_top, s.epoch + 1  # so that every change goes on the trail again
        make_room(s)
        if not send(s, Command.PROPAGATE if everything else Command.NOGOODS):
            return None
        if s.trail_top == top:
            return set()
        return set(s.cell_owner[s.trail_cell[top : s.trail_top]].tolist()) - {s.variable_count}

    def propagate(self) -> bool:
        """Propagate with our own solver, for a dive that has no host. False on a dead end."""
        return send(self.state, Command.PROPAGATE)


def _bits(universe: tuple[int, ...]) -> dict[int, int]:
    """Each value's bit. The last is negative, so that any sum of them is a signed word."""
    return dict(zip(universe, (1 << np.arange(len(universe))).tolist(), strict=True))
