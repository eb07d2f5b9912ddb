"""The variables of a user's model as those of a Problem. An exactly-one group becomes one.

`x` is a variable of the Problem, `variable` one of the model, and `reference` a literal of the
model: `i` if variable `i` is 1, and `~i` if it is 0.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from acebridge_exporters.cp_sat.protos import MARK, positive
from acebridge_problems import Clause, ConditionalLinear, Domain, Table, limits, normal
from acebridge_problems.domains import as_array, domain_of
from acebridge_problems.views import Derived, Description, OneHot, View

Literal: TypeAlias = tuple[int, int, bool]
"""A variable of the Problem, a value, and whether they are equal."""
Terms: TypeAlias = Sequence[tuple[int, int]]
"""Variables of the Problem with their coefficients."""
_TABULATED = 256
"""Pairs of values up to which two equivalent literals are tied by a table."""


class Variables:
    """It adds to `problem` each variable that a constraint needs, with what defines it."""

    def __init__(self, proto: Any, bounds: list[tuple[int, ...]], groups: list[OneHot]) -> None:
        self.problem = Description(proto.name or "CpModel")
        self.problem.labels = _labels([variable.name for variable in proto.variables])
        self.domains, self.add = self.problem.domains, self.problem.constraints.append
        self._bounds, self._domain = bounds, cache(_domain)
        self._numbers: dict[int, int] = {}
        self._owners: dict[int, Literal] = {}
        """For a member of a group, the literal of the group's variable that it equals."""
        self._made: dict[Derived, int] = {}
        self.constant = cache(self._constant)
        starting = defaultdict(list)
        for group in groups:
            starting[min(map(positive, group.literals))].append(group)
        # The order of the variables is the model's, whichever way it is encoded.
        for variable in self.problem.labels:
            for group in starting.get(variable, ()):
                self._add_group(group)
            if variable not in self._owners:
                self._add_plain(variable)

    def _append(self, view: View, name: str, domain: Domain) -> int:
        problem = self.problem
        # A name that begins with # could meet that of an auxiliary variable.
        problem.names.append(f"unnamed{name}" if name[0] == "#" else name)
        problem.domains.append(domain)
        problem.views.append(view)
        return len(problem.names) - 1

    def _add_plain(self, variable: int) -> int:
        domain = self._domain(self._bounds[variable])
        x = self._numbers[variable] = self._append(variable, self.problem.labels[variable], domain)
        return x

    def _add_group(self, group: OneHot) -> None:
        first, last = (self.problem.labels[positive(group.literals[end])] for end in (0, -1))
        x = self._append(group, f"{first}..{last}#{len(self.domains)}", range(len(group.literals)))
        for place, reference in enumerate(group.literals):
            own = (x, place, reference >= 0)
            owner = self._owners.setdefault(positive(reference), own)
            if owner != own:
                self._tie(own, owner)
            low, high = self._bounds[positive(reference)]
            if low == high:
                self.add(Table((x,), np.array([[place]]), low == (reference >= 0)))

    def _tie(self, one: Literal, other: Literal) -> None:
        scope, values, (first, second) = zip(one, other, strict=True)
        sizes = [len(self.domains[x]) for x in scope]
        if sizes[0] * sizes[1] <= _TABULATED:
            self.add(Table(scope, _mismatches(*values, first == second, *sizes), False))
        else:
            self.add(Clause(scope, values, (not first, bool(second))))
            self.add(Clause(scope, values, (bool(first), not second)))

    def plain(self, variable: int) -> int:
        """The variable that equals one of the model. For a member of a group, it is auxiliary."""
        if variable in self._numbers:
            return self._numbers[variable]
        x = self._add_plain(variable)
        self.domains[x] = range(2)
        self.problem.auxiliary.add(x)
        self._tie((x, 1, True), self._owners[variable])
        return x

    def literal(self, reference: int) -> Literal:
        variable = positive(reference)
        x, value, equal = self._owners.get(variable) or (self._numbers[variable], 1, True)
        return x, value, equal == (reference >= 0)

    def equality(self, reference: int) -> tuple[int, int]:
        """A variable, and the value that it takes exactly if the literal holds."""
        variable = reference if reference >= 0 else ~reference
        if variable in self._owners:
            x, value, equal = self.literal(reference)
            if equal:
                return x, value
        return self.plain(variable), int(reference >= 0)

    def derive(self, view: Derived, values: Iterable[int]) -> int:
        """A new auxiliary variable. The caller adds the constraints that make it equal `view`."""
        self.problem.views.append(view)
        return self.problem.auxiliary_variable(values)

    def _constant(self, value: int) -> int:
        self.problem.views.append(Derived(_total, (), ((), value)))
        return self.problem.constant(value)

    def conjunction(self, references: Sequence[int]) -> int:
        """The 0/1 variable that tells whether all the literals hold."""
        if not references:
            return self.constant(1)
        if len(references) == 1 and references[0] >= 0:
            return self.plain(references[0])
        literals = list(map(self.literal, references))
        scope, values, equal = zip(*literals, strict=True)
        view = Derived(_all_hold, scope, (values, equal))
        if view not in self._made:
            x = self._made[view] = self.derive(view, range(2))
            failing = [(y, value, not same) for y, value, same in literals]
            self.add(normal.clause([*failing, (x, 1, True)], self.domains))
            for literal in literals:
                self.add(normal.clause([literal, (x, 0, True)], self.domains))
        return self._made[view]

    def switched(self, x: int, references: Sequence[int], otherwise: int) -> int:
        """A variable that equals `x` if all the literals hold, and else the constant."""
        if not references:
            return x
        on, domain = self.conjunction(references), self.domains[x]
        values: Iterable[int] = range(min(domain[0], otherwise), max(domain[-1], otherwise) + 1)
        if len(domain) <= limits.WIDE:
            values = (*domain, otherwise)
        y = self.derive(Derived(_switch, (on, x), (otherwise,)), values)
        self.add(ConditionalLinear((on, x, y), (1,), (1, -1), "==", 0))
        self.add(ConditionalLinear((on, y), (0,), (1,), "==", otherwise))
        return y

    def terms(self, body: Any, sign: int = 1) -> Terms:
        """Of any message with `vars` and `coeffs`."""
        own = body.vars
        if len(own) <= 1:  # most are, and indexing is several times quicker than slicing
            return [(self.plain(own[0]), sign * body.coeffs[0])] if own else []
        pairs = zip(own[:], body.coeffs[:], strict=True)
        return [(self.plain(variable), sign * factor) for variable, factor in pairs]

    def expression(self, expression: Any, by_value: bool = False) -> int:
        if not expression.vars:
            return self.constant(expression.offset)
        return self.total(self.terms(expression), expression.offset, by_value)

    def total(self, terms: Terms, offset: int = 0, by_value: bool = False) -> int:
        """The variable that equals a sum. With `by_value` it has the holes of its one variable."""
        if not terms:
            return self.constant(offset)
        if len(terms) == 1 and terms[0][1] == 1 and not offset:
            return terms[0][0]
        scope, factors = zip(*terms, strict=True)
        view = Derived(_total, scope, (factors, offset))
        if view not in self._made:
            self._made[view] = self._define_total(view, terms, offset, by_value)
        return self._made[view]

    def copy(self, x: int) -> int:
        return self._define_total(Derived(_total, (x,), ((1,), 0)), [(x, 1)], 0, by_value=True)

    def _define_total(self, view: Derived, terms: Terms, offset: int, by_value: bool) -> int:
        first, factor = terms[0]
        if by_value and len(terms) == 1 and len(self.domains[first]) <= limits.WIDE:
            own = as_array(self.domains[first])
            values = factor * own + offset
            x = self.derive(view, values.tolist())
            self.add(Table((first, x), np.stack([own, values], axis=1)))
            return x
        low, high = self.extremes(terms)
        x = self.derive(view, range(low + offset, high + offset + 1))
        self.add(normal.linear([*terms, (x, -1)], "==", -offset))
        return x

    def extremes(self, terms: Terms) -> tuple[int, int]:
        """The least and the most that a sum can be."""
        domains = self.domains
        low = sum([factor * domains[x][0 if factor > 0 else -1] for x, factor in terms])
        high = sum([factor * domains[x][-1 if factor > 0 else 0] for x, factor in terms])
        return low, high


# The functions of derived variables have names, since a Problem is pickled for its workers.


def _total(values: list[int], factors: tuple[int, ...], offset: int) -> int:
    return int(sum(map(operator.mul, values, factors))) + offset


def _all_hold(taken: list[int], values: tuple[int, ...], equal: tuple[bool, ...]) -> int:
    return tuple(map(operator.eq, taken, values)) == equal


def _switch(values: list[int], otherwise: int) -> int:
    on, value = values
    return value if on else otherwise


def _labels(names: list[str]) -> dict[int, str]:
    """A model may leave names out or repeat them."""
    uses = Counter(names)
    return {
        variable: name if name and uses[name] == 1 else f"{name}#{variable}"
        for variable, name in enumerate(names)
        if not name.startswith(MARK)
    }


def _domain(bounds: tuple[int, ...]) -> Domain:
    """A wide domain is a range. Constraints then cut its holes."""
    spans = [range(low, high + 1) for low, high in zip(bounds[::2], bounds[1::2], strict=True)]
    if len(spans) == 1 or sum(map(len, spans)) > limits.WIDE:
        return range(bounds[0], bounds[-1] + 1)
    return domain_of(value for span in spans for value in span)


@lru_cache(maxsize=4096)
def _mismatches(a: int, b: int, alike: bool, rows: int, columns: int) -> Any:
    """The pairs of values on which `x == a` and `y == b` disagree, or if not `alike`, agree."""
    return np.argwhere(np.equal.outer(np.arange(rows) == a, np.arange(columns) == b) != alike)
