"""Global constraints that add or count."""

from collections.abc import Sequence

from acebridge_problems.constraints import Cardinality
from acebridge_problems.constraints.cardinality import count, count_each, indicator
from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.decompose.modeller import Modeller
from acebridge_problems.terms import Condition, Term, all_of, any_of, call, total

# Up to this many pairs of a term and a value, clauses say which values are in use.
_MOST_CLAUSES = 50_000


def weighted_sum(
    d: Decomposer, terms: Sequence[Term], factors: Sequence[Term], condition: Condition
) -> None:
    pairs = zip(factors, terms, strict=True)
    d.post_sum(condition(total(b if a == 1 else call("mul", a, b) for a, b in pairs)))


def cardinality(
    d: Decomposer,
    terms: Sequence[Term],
    values: Sequence[Term],
    ranges: Sequence[tuple[Term, Term]],
    closed: bool = False,
) -> None:
    """Each value occurs a number of times that lies in its range, both ends included."""
    constants = tuple(value for value in values if isinstance(value, int))
    if len(constants) < len(values):
        count_each(d, terms, values, ranges, closed)
        return
    lows, highs = [low for low, _ in ranges], [high for _, high in ranges]
    d.add(Cardinality(d.scope([*terms, *lows, *highs]), constants, closed))


def occurrences(
    d: Modeller, terms: Sequence[Term], values: Sequence[Term], condition: Condition
) -> None:
    """As `count`, but a compact model needs no indicator for each term."""
    match values:
        case [int(value)] if d.compact and any(len(d.domain(term)) > 2 for term in terms):
            number = d.quantity(condition, range(len(terms) + 1))
            cardinality(d, terms, [value], [(number, number)])
        case _:
            count(d, terms, values, condition)


def distinct_count(d: Modeller, terms: Sequence[Term], exempt: Sequence[int] = ()) -> Term:
    """Counts the values in use or, where values are many, the terms that first take theirs."""
    sizes = [len(d.domain(term)) for term in terms]
    if max(sizes, default=0) > 4 * len(terms):
        d.expect(len(terms) ** 2 // 2)
        counted = [
            all_of([call("notin", term, *exempt), *(call("ne", term, t) for t in terms[:place])])
            for place, term in enumerate(terms)
        ]
    elif d.compact and sum(sizes) > _MOST_CLAUSES:
        values = sorted(set().union(*map(d.domain, terms)).difference(exempt))
        numbers = [d.auxiliary(range(len(terms) + 1)) for _ in values]
        cardinality(d, terms, values, list(zip(numbers, numbers, strict=True)))
        counted = [call("ge", number, 1) for number in numbers]
    else:
        counted = [
            any_of(call("eq", term, value) for term in takers)
            for value, takers in takers_of(d, terms).items()
            if value not in exempt
        ]
    return total(map(d.variable, counted))


def takers_of(d: Decomposer, terms: Sequence[Term]) -> dict[int, list[Term]]:
    """For each value, in rising order, the terms that can take it."""
    d.expect(sum(len(d.domain(term)) for term in terms))
    takers: dict[int, list[Term]] = {}
    for term in terms:
        for value in d.domain(term):
            takers.setdefault(value, []).append(term)
    return dict(sorted(takers.items()))


def load(d: Decomposer, bins: Sequence[Term], sizes: Sequence[Term], chosen: int) -> Term:
    """The total size of the items in the chosen bin."""
    d.expect(len(bins))
    pairs = zip(bins, sizes, strict=True)
    return total(call("mul", size, indicator(d, term, [chosen])) for term, size in pairs)


def bin_packing(
    d: Decomposer, bins: Sequence[Term], sizes: Sequence[Term], condition: Condition
) -> None:
    """The condition holds for the load of each bin that has an item."""
    empty_is_fine = d.bounds(condition(0)) == (1, 1)
    for chosen, takers in takers_of(d, bins).items():
        fits = condition(load(d, bins, sizes, chosen))
        unused = 0 if empty_is_fine else all_of(call("ne", term, chosen) for term in takers)
        d.post_sum(any_of([fits, unused]))
