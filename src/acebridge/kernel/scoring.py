"""Running a priority group's expressions, and adding up its Advisors' support."""

from collections.abc import Iterator
from enum import IntEnum
from math import inf
from typing import Any

import numpy as np

from acebridge.kernel import simd
from acebridge.kernel.arrays import aligned
from acebridge.kernel.bits import bits_float, float_bits, popcount
from acebridge.kernel.domains import value_count, values
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.metrics import METRICS
from acebridge.kernel.neighbours import Neighbours, spread_start, squeeze, sum_neighbours
from acebridge.kernel.powers import raise_all
from acebridge.kernel.reals import exp, log
from acebridge.kernel.registry import dispatcher
from acebridge.kernel.struct import Bytes, Floats, Ints


class Op(IntEnum):
    """Instruction i writes register i, which has a place for each option."""

    METRIC = 0
    NUMBER = 1
    ADD = 2
    SUBTRACT = 3
    MULTIPLY = 4
    DIVIDE = 5
    POWER = 6
    LOG = 7
    EXP = 8
    NSUM = 9
    TSUM = 10
    WSUM = 11
    SQUEEZE = 12
    SPREAD = 13  # files its operand by variable, for one of the four sums above
    VSUM = 14
    VMAX = 15
    COLUMN = 16  # of the variable
    OWNERS_COLUMN = 17  # of the value's variable


class On(IntEnum):
    """What an instruction runs on."""

    OPTIONS = 0
    ALL = 1  # every unassigned variable, to feed a sum over neighbours
    VALUES = 2  # those of each variable in turn, to feed `vsum` or `vmax`


class Scoring(Neighbours):
    """Priority groups, each a run of instructions and the Advisors that read their registers."""

    instruction_start: Ints  # by group
    operation: Ints
    left: Ints  # an instruction; or which metric or column
    right: Ints  # an instruction; or for Op.SPREAD, which one
    number: Floats
    runs_on: Bytes  # an `On`
    columns: Floats  # by column, then variable
    advisor_start: Ints  # by group
    advisor_instruction: Ints
    advisor_weight: Floats  # negative for one that minimises

    options: Ints  # the variables or values still in the running
    option_count: int
    support: Floats  # by option
    owners: Ints  # by option, the variable of a value
    inner_values: Ints  # those that a `vsum` is adding up
    inner_owners: Ints

    def allocate(self) -> None:
        width = self.register_width
        self.options, self.owners, self.inner_values, self.inner_owners = np.empty((4, width), int)
        self.registers = aligned(width * len(self.operation), float)
        self.support = aligned(width, float)


@compiled
def score(s: Scoring, group: int) -> None:
    """Fill `support` for the options."""
    for step in range(s.instruction_start[group], s.instruction_start[group + 1]):
        run_step(s, step)
    blocks = blocks_of(s.option_count)
    for block in range(blocks):
        support = simd.filled(simd.load(s.support, block), 0.0)
        for advisor in range(s.advisor_start[group], s.advisor_start[group + 1]):
            scores = simd.load(
                s.registers, register_block(s, s.advisor_instruction[advisor]) + block
            )
            support = support + scores * s.advisor_weight[advisor]
        simd.store(s.support, block, support)
    for option in range(simd.LANES * blocks):
        s.support[option] = settled(s.support[option])


@inline
def blocks_of(count: int) -> int:
    return (count + simd.LANES - 1) >> 3


@inline
def register_block(s: Scoring, step: int) -> int:
    return step * (s.register_width >> 3)


@inline
def run_step(s: Scoring, step: int) -> None:
    if s.runs_on[step] == On.VALUES:
        return
    over_all = s.runs_on[step] == On.ALL
    subjects = s.scored if over_all else s.options
    if s.operation[step] == Op.VSUM or s.operation[step] == Op.VMAX:
        _fold_values(s, step, subjects, s.scored_count if over_all else s.option_count)
    else:
        _execute(s, step, s.owners, subjects, s.scored_count if over_all else s.option_count)


@inline
def keep_best(s: Scoring) -> None:
    """Narrow `options` to those with the most support."""
    best, count = -inf, 0
    for place in range(s.option_count):
        best = max(best, s.support[place])
    for place in range(s.option_count):
        s.options[count] = s.options[place]
        count += s.support[place] == best
    s.option_count = count


@inline
def keep_leading(s: Scoring, wanted: int) -> None:
    """Narrow `options` to the `wanted` with the most support, and any that tie with the last.

    There must be that many.
    """
    blocks, bar = blocks_of(s.option_count), inf
    for place in range(s.option_count, simd.LANES * blocks):
        s.support[place] = -inf
    while True:
        following, count = simd.filled(simd.load(s.support, 0), -inf), 0
        for block in range(blocks):
            support = simd.load(s.support, block)
            lower = simd.below(support, bar)
            following = simd.larger(following, simd.pick(lower, support, -inf))
            count += simd.LANES - popcount(lower)
        s.work += 6 + 2 * blocks
        if count >= wanted:
            break
        bar = simd.greatest(following)
    count = 0
    for place in range(s.option_count):
        s.options[count] = s.options[place]
        count += s.support[place] >= bar
    s.option_count = count


@inline
def settled(number: float) -> float:
    """Rounded to 32 bits of precision, so that rounding noise decides no tie. NaN comes last."""
    rounded = bits_float((float_bits(number) + (1 << 19)) >> 20 << 20)
    return rounded if number == number else -inf


@compiled
def _execute(s: Scoring, step: int, owners: Ints, subjects: Ints, count: int) -> None:
    """`subjects` are variables, or values of the variables in `owners`."""
    operation, r = s.operation[step], s.registers
    out, left, right = (
        step * s.register_width,
        s.left[step] * s.register_width,
        s.right[step] * s.register_width,
    )
    s.work += 6 + (count >> 2)
    if operation == Op.METRIC:
        s.work += count >> 1
        _measure(s, s.left[step], owners, subjects, count, out)
    elif operation >= Op.COLUMN:
        variables = subjects if operation == Op.COLUMN else owners
        for i in range(count):
            r[out + i] = s.columns[s.left[step] * s.variable_count + variables[i]]
    elif operation <= Op.DIVIDE:
        _calculate(s, step, blocks_of(count))
    elif operation == Op.POWER:
        s.work += 30 + 3 * count
        raise_all(r, out, left, right, count)
    elif operation == Op.LOG:
        s.work += 4 * count
        for i in range(count):
            r[out + i] = log(r[left + i])
    elif operation == Op.EXP:
        s.work += 4 * count
        for i in range(count):
            r[out + i] = exp(r[left + i])
    elif operation == Op.SPREAD:
        for i in range(count):
            s.spread[spread_start(s, s.right[step]) + subjects[i]] = r[left + i]
    elif operation == Op.SQUEEZE:
        for i in range(count):
            if i == 0 or owners[i] != owners[i - 1]:
                squeeze(s, owners[i], spread_start(s, s.right[s.left[step]]))
            r[out + i] = s.squeezed[subjects[i]]
    else:
        tight, weighted = operation == Op.TSUM, operation == Op.WSUM
        spread = spread_start(s, s.right[s.left[step]])
        sum_neighbours(s, spread, tight, weighted, subjects, count, out)


def _branches() -> Iterator[tuple[str, Any]]:
    for number, metric in enumerate(METRICS):
        if metric.function:
            subject = "subjects[i]" if metric.subject == "variable" else "owners[i], subjects[i]"
            loop = f"for i in range(count): s.registers[out + i] = entry(s, {subject})"
            yield f"if metric == {number}:\n        {loop}\n        return", metric.function


@dispatcher(_branches)
def _measure(s: Scoring, metric: int, owners: Ints, subjects: Ints, count: int, out: int) -> None:
    """Fill a register with a metric. Each has its own loop."""


@inline
def _calculate(s: Scoring, step: int, blocks: int) -> None:
    operation, r, out = s.operation[step], s.registers, register_block(s, step)
    left, right = register_block(s, s.left[step]), register_block(s, s.right[step])
    for block in range(blocks):
        one, other = simd.load(r, left + block), simd.load(r, right + block)
        result = simd.filled(one, s.number[step])
        if operation == Op.ADD:
            result = one + other
        elif operation == Op.SUBTRACT:
            result = one - other
        elif operation == Op.MULTIPLY:
            result = one * other
        elif operation == Op.DIVIDE:
            result = one / other
        simd.store(r, out + block, result)


@inline
def _fold_values(s: Scoring, step: int, subjects: Ints, count: int) -> None:
    """`vsum` or `vmax`, on as many variables at a time as a register holds the values of.

    The instructions from `right` to here hold those that run on values.
    """
    operand, owners, done = s.left[step] * s.register_width, s.inner_owners, 0
    while done < count:
        place, size = step * s.register_width + done - 1, 0
        while done < count and size + value_count(s, subjects[done]) <= s.register_width:
            for a in values(s, subjects[done]):
                owners[size], s.inner_values[size] = subjects[done], a
                size += 1
            done += 1
        for inner in range(s.right[step], step):
            if s.runs_on[inner] == On.VALUES:
                _execute(s, inner, owners, s.inner_values, size)
        folded, owner = 0.0, -1
        for i in range(size):
            term, begins = s.registers[operand + i], owners[i] != owner
            folded = folded + term if s.operation[step] == Op.VSUM else max(folded, term)
            folded, owner = term if begins else folded, owners[i]
            place += begins
            s.registers[place] = folded
        s.work += 5 * size
