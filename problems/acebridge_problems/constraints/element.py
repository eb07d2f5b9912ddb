"""A list of variables, indexed by a variable."""

from collections.abc import Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.terms import Call, Term, within


@dataclass(frozen=True, slots=True)
class Element(Constraint):
    """`items[index - start] == result`, where the scope is `(index, result, *items)`."""

    start: int = 0
    primitive = True

    def allows(self, values: Sequence[int]) -> bool:
        index, result, *items = values
        return 0 <= index - self.start < len(items) and items[index - self.start] == result


def element(d: Builder, items: Sequence[Term], index: Term, start: int = 0) -> Term:
    """The term `items[index - start]`. The index is required to lie within the list."""
    keep_within(d, index, start, len(items))
    d.expect(len(items) // 10)
    if isinstance(index, int) and 0 <= index - start < len(items):
        return items[index - start]
    return Call("element", index, start, *items) if items else 0


def keep_within(d: Builder, index: Term, start: int, length: int) -> None:
    low, high = d.bounds(index)
    if low < start or high >= start + length:
        d.post(within(index, [range(start, start + length)]))
