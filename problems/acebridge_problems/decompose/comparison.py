"""Global constraints that compare variables with each other."""

import itertools
from collections.abc import Sequence

from acebridge_problems.constraints import Lex
from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.terms import Term, all_of, any_of, call, total


def different_lists(
    d: Decomposer, lists: Sequence[Sequence[Term]], exempt: Sequence[Sequence[Term]] = ()
) -> None:
    d.expect(len(lists) ** 2 * len(lists[0]) * (1 + len(exempt)) // 2)
    for first, second in itertools.combinations(lists, 2):
        differences = [call("ne", a, b) for a, b in zip(first, second, strict=True)]
        excuses = [
            all_of(call("eq", *pair) for pair in zip(first, row, strict=True)) for row in exempt
        ]
        d.post(any_of([*differences, *excuses]))


def all_equal(d: Decomposer, terms: Sequence[Term], exempt: Sequence[int] = ()) -> None:
    d.expect(len(terms) ** 2 // 2 if exempt else len(terms))
    for a, b in itertools.combinations(terms, 2) if exempt else itertools.pairwise(terms):
        d.post(any_of([call("eq", a, b), call("in", a, *exempt), call("in", b, *exempt)]))


def ordered(d: Decomposer, terms: Sequence[Term], op: str, gaps: Sequence[Term]) -> None:
    d.expect(len(terms))
    for (a, b), gap in zip(itertools.pairwise(terms), gaps, strict=True):
        d.post(call(op, total([a, gap]) if gap != 0 else a, b))


def lexical(d: Decomposer, lists: Sequence[Sequence[Term]], op: str) -> None:
    """Each list stands in the relation `op` (lt, le, ge or gt) to the next."""
    for first, second in itertools.pairwise(lists if op in ("lt", "le") else lists[::-1]):
        d.add(Lex(d.scope([*first, *second]), strict=op in ("lt", "gt")))


def precedence(d: Decomposer, terms: Sequence[Term], values: Sequence[int], covered: bool) -> None:
    """A value may occur only after the one before it in `values` has."""
    d.expect(len(terms) * len(values) // 10)
    reached: Term = 0
    for term in terms:
        rank = total(call("mul", k, call("eq", term, value)) for k, value in enumerate(values, 1))
        d.post(call("le", rank, total([reached, 1])))
        reached = d.variable(call("max", reached, rank))
    if covered:
        d.post(call("eq", reached, len(values)))
