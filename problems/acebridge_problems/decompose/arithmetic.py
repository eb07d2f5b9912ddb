"""Arithmetic on domains too large for tables, stated in sums.

Comparisons are built with `Call`, since `call` would demand that a guarded divisor is never 0.
"""

from collections.abc import Sequence
from typing import Protocol

from acebridge_problems.constraints import Builder
from acebridge_problems.decompose.tabulation import Tabulator
from acebridge_problems.terms import Call, Term, Var, call, total, truth


class Tabulating(Builder, Protocol):
    """The further parts of `Decomposer` that arithmetic needs."""

    tables: Tabulator

    def nameable(self, term: Term) -> bool: ...
    def width(self, term: Term) -> int: ...


def long_product(d: Tabulating, factors: Sequence[Term]) -> Term:
    """A product as a sum, by long multiplication on the binary digits of one factor."""
    narrow, wide = sorted([call("mul", *factors[:-1]), factors[-1]], key=d.width)
    split, whole = wide, d.variable(narrow)
    if d.nameable(wide):
        split, whole = whole, d.variable(wide)
        if d.tables.graph(Call("mul", split, whole)):
            return d.variable(Call("mul", split, whole))
    low, digits = _digits(d, split)
    d.post(Call("eq", split, _positional(low, digits)))
    rows = [Call("if", truth(digit), whole, 0) for digit in digits]
    return _positional(Call("mul", low, whole), rows)


def division(d: Tabulating, result: Var, term: Call) -> None:
    """`result` is the quotient or the remainder that `term` names."""
    dividend, divisor = term.args
    twin = Call("mod" if term.op == "div" else "div", dividend, divisor)
    low, high = d.bounds(twin)
    nameable = d.nameable(twin)
    other = d.auxiliary(range(low, high + 1)) if nameable else _positional(*_digits(d, twin))
    quotient, remainder = (result, other) if term.op == "div" else (other, result)
    if not isinstance(divisor, int):
        divisor = d.variable(total([divisor, Call("eq", divisor, 0)]))
    divisor = divisor or 1
    d.post(Call("eq", dividend, total([call("mul", divisor, quotient), remainder])))
    d.post(Call("lt", call("abs", remainder), call("abs", divisor)))
    d.post_clause([Call("lt", dividend, 0), Call("le", 0, remainder)])
    d.post_clause([Call("lt", 0, dividend), Call("le", remainder, 0)])


def branch(d: Tabulating, result: Var, value: Term, other: Term, off: Term) -> None:
    """`result` is `value` where `off` is 0. Where it is 1, there is room to be `other`."""
    low, high = d.bounds(call("sub", other, value))
    gap = call("sub", result, value)
    d.post(Call("le", call("mul", low, off), gap))
    d.post(Call("le", gap, call("mul", high, off)))


def _digits(d: Tabulating, term: Term) -> tuple[int, list[Var]]:
    """The term's lower bound, and enough new binary digits for what it may add to that."""
    count = d.width(term).bit_length()
    return d.bounds(term)[0], [d.auxiliary(range(2)) for _ in range(count)]


def _positional(low: Term, digits: Sequence[Term]) -> Term:
    return total([low, *(Call("mul", 2**place, digit) for place, digit in enumerate(digits))])
