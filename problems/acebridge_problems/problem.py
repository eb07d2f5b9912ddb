"""A constraint problem, with the methods that state its constraints and its objective."""

import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from acebridge_problems import limits, normal
from acebridge_problems.constraints import (
    ANY,
    FALSE,
    Automaton,
    Cardinality,
    Circuit,
    ConditionalLinear,
    Constraint,
    Cumulative,
    Division,
    Element,
    ExactlyOne,
    Inverse,
    Lex,
    Linear,
    Maximum,
    Minimum,
    Modulo,
    NoOverlap,
    NoOverlap2D,
    Product,
)
from acebridge_problems.constraints.base import Scope
from acebridge_problems.domains import Integers, as_array
from acebridge_problems.errors import InputError
from acebridge_problems.meaning import bounds
from acebridge_problems.model import Index, Model, Objective, Variable
from acebridge_problems.terms import weighted

Operand: TypeAlias = int | str
"""A number, or a variable by its name or as `variable` returned it."""


@dataclass(eq=False)
class Problem(Model):
    """Variables, constraints and perhaps an objective. A scope lists names or indices."""

    _copies: dict[int, Integers] = field(default_factory=dict, init=False, repr=False)

    def table(
        self, scope: Iterable[Variable], tuples: Iterable[Sequence[Any]], supports: bool = True
    ) -> None:
        """Allow only `tuples`, or forbid them if `supports` is false. `ANY` matches any value."""
        xs = self._scope(scope)
        self.constraints.append(normal.table(xs, self._rows(xs, tuples), supports))

    def predicate(self, scope: Iterable[Variable], function: Callable[..., object]) -> None:
        """Allow the values on which `function` is true. It is called now, on each combination."""
        xs = self._scope(scope)
        sizes = [len(self.domains[x]) for x in xs]
        limits.CALLS.check(math.prod(sizes), f"the predicate on {self._listed(xs)}")
        columns = [
            [self.symbols[a] for a in self.domains[x]] if x in self.symbolic else self.domains[x]
            for x in xs
        ]
        answers = map(bool, itertools.starmap(function, itertools.product(*columns)))
        allowed = np.fromiter(answers, dtype=bool).reshape(sizes)
        tuples, supports = normal.shorter_list(allowed, [self.domains[x] for x in xs])
        self.constraints.append(normal.table(xs, tuples, supports))

    def all_different(self, scope: Iterable[Variable]) -> None:
        xs = self._comparable(self._scope(scope))
        if len(xs) > 1:
            self.constraints.append(normal.all_different(xs))

    def linear(
        self,
        scope: Iterable[Variable],
        coefficients: Iterable[int],
        relation: str,
        bound: int,
        only_if: Mapping[Variable, Hashable] | None = None,
    ) -> None:
        """`sum(coefficients * scope) <relation> bound`, with one of `<= < >= > == !=`.

        With `only_if`, it is required only if each of those variables has its value.
        """
        xs = self._numeric(self._scope(scope))
        factors = self._one_each(xs, map(_integer, coefficients), "coefficients")
        terms = zip(xs, factors, strict=True)
        linear = normal.linear(terms, relation, _integer(bound))
        if not only_if:
            self.constraints.append(linear)
        elif isinstance(linear, Linear):
            values = zip(self._scope(only_if), only_if.values(), strict=True)
            conditions = [(x, self._encoded(x, value)) for x, value in values]
            self.constraints.append(ConditionalLinear.of(conditions, linear))
        elif not linear.allows(()):
            self.clause(only_if, only_if.values(), equal=False)

    def clause(
        self,
        scope: Iterable[Variable],
        values: Iterable[Hashable],
        equal: Iterable[bool] | bool = True,
    ) -> None:
        """Some `scope[i] == values[i]` holds; or `!=`, where `equal[i]` is false."""
        xs = self._scope(scope)
        codes = map(self._encoded, xs, self._one_each(xs, values, "values"))
        signs = [equal] * len(xs) if isinstance(equal, bool) else self._one_each(xs, equal, "signs")
        literals = zip(xs, codes, map(bool, signs), strict=True)
        self.constraints.append(normal.clause(literals, self.domains))

    def element(
        self, items: Iterable[Variable], index: Variable, result: Variable, start: int = 0
    ) -> None:
        """`items[index - start] == result`, all of them variables."""
        scope = self._numeric(self._scope([index]))
        seen = set(scope)
        for x in self._comparable(self._scope([result, *items])):
            scope.append(self._copy(x) if x in seen else x)
            seen.add(x)
        self.constraints.append(Element(tuple(scope), _integer(start)))

    def exactly_one(self, scope: Iterable[Variable]) -> None:
        """Exactly one of the variables is 1."""
        xs = self._integers(scope)
        self._add(ExactlyOne(xs, (1,) * len(xs)))

    def maximum(self, result: Operand, items: Iterable[Operand]) -> None:
        self._add(Maximum(self._with_items(result, items)))

    def minimum(self, result: Operand, items: Iterable[Operand]) -> None:
        self._add(Minimum(self._with_items(result, items)))

    def product(self, result: Operand, left: Operand, right: Operand) -> None:
        self._add(Product(self._operands([result, left, right])))

    def division(self, result: Operand, left: Operand, right: Operand) -> None:
        """The quotient is truncated towards zero."""
        self._add(Division(self._operands([result, left, right])))

    def modulo(self, result: Operand, left: Operand, right: Operand) -> None:
        """The remainder has the sign of `left`."""
        self._add(Modulo(self._operands([result, left, right])))

    def no_overlap(
        self,
        starts: Iterable[Variable],
        sizes: Iterable[Operand],
        presences: Iterable[Operand] | None = None,
    ) -> None:
        """No two present tasks run at the same time."""
        xs = self._integers(starts)
        self._add(NoOverlap(xs + self._each(xs, sizes, "sizes") + self._presences(xs, presences)))

    def no_overlap_2d(
        self,
        xs: Iterable[Variable],
        widths: Iterable[Operand],
        ys: Iterable[Variable],
        heights: Iterable[Operand],
        presences: Iterable[Operand] | None = None,
    ) -> None:
        """No two present rectangles share any area."""
        lefts = self._integers(xs)
        scope = lefts + self._each(lefts, widths, "widths")
        scope += self._integers(self._one_each(lefts, ys, "ys"))
        scope += self._each(lefts, heights, "heights") + self._presences(lefts, presences)
        self._add(NoOverlap2D(scope))

    def cumulative(
        self,
        starts: Iterable[Variable],
        sizes: Iterable[Operand],
        demands: Iterable[Operand],
        capacity: Operand,
        presences: Iterable[Operand] | None = None,
    ) -> None:
        """The demands of the present tasks that run at one time never exceed the capacity."""
        xs = self._integers(starts)
        scope = xs + self._each(xs, sizes, "sizes") + self._presences(xs, presences)
        scope += self._each(xs, demands, "demands") + self._operands([capacity])
        self._add(Cumulative(scope))

    def circuit(self, successors: Iterable[Variable], start: int = 0) -> None:
        """The nodes that are not their own successors form one cycle. They count from `start`."""
        self._add(Circuit(self._integers(successors), _integer(start)))

    def cardinality(
        self, items: Iterable[Variable], counts: Mapping[Hashable, Operand | range]
    ) -> None:
        """Each value occurs among the items as often as its count, or a number in its range."""
        xs = self._comparable(self._scope(items))
        if not xs:
            raise InputError("a cardinality constraint needs at least one item")
        values = tuple(self._encoded(xs[0], value) for value in counts)
        ends = [(n.start, n.stop - 1) if isinstance(n, range) else (n, n) for n in counts.values()]
        counted = self._operands(pair[end] for end in (0, 1) for pair in ends)
        self._add(Cardinality((*xs, *counted), values))

    def lex(
        self, left: Iterable[Variable], right: Iterable[Variable], strict: bool = False
    ) -> None:
        """`left` is lexicographically at most `right`, or below it if `strict`."""
        xs = self._integers(left)
        self._add(Lex(xs + self._integers(self._one_each(xs, right, "partners")), strict))

    def inverse(self, forward: Iterable[Variable], backward: Iterable[Variable]) -> None:
        """`forward[i] == j` exactly when `backward[j] == i`."""
        xs = self._integers(forward)
        self._add(Inverse(xs + self._integers(self._one_each(xs, backward, "partners"))))

    def automaton(
        self,
        scope: Iterable[Variable],
        transitions: Iterable[tuple[int, Hashable, int]],
        start: int,
        finals: Iterable[int],
    ) -> None:
        """The values lead from `start` to a final state. A transition is (state, value, next)."""
        xs = self._comparable(self._scope(scope))
        if not xs:
            raise InputError("an automaton needs at least one variable")
        moves: dict[tuple[int, int], int] = {}
        for state, value, target in transitions:
            move = _integer(state), self._encoded(xs[0], value)
            if moves.setdefault(move, _integer(target)) != target:
                raise InputError(f"state {state} has two transitions on {value!r}")
        rows = np.array([(*move, target) for move, target in moves.items()], np.int64).reshape(
            -1, 3
        )
        self._add(Automaton(tuple(xs), rows, _integer(start), tuple(map(_integer, finals))))

    def minimise(
        self, scope: Variable | Iterable[Variable], coefficients: Iterable[int] | None = None
    ) -> None:
        """Minimise one variable, or a sum with these coefficients, which are 1 by default."""
        self.objective = Objective(self._total(scope, coefficients))

    def maximise(
        self, scope: Variable | Iterable[Variable], coefficients: Iterable[int] | None = None
    ) -> None:
        """As `minimise`."""
        self.objective = Objective(self._total(scope, coefficients), maximise=True)

    def _total(
        self, scope: Variable | Iterable[Variable], coefficients: Iterable[int] | None
    ) -> int:
        xs = self._integers(scope)
        given = [1] * len(xs) if coefficients is None else coefficients
        factors = [_integer(factor) for factor in self._one_each(xs, given, "coefficients")]
        if factors == [1]:
            return xs[0]
        terms = list(zip(xs, factors, strict=True))
        low, high = bounds(weighted(terms), self.domains)
        total = self.auxiliary_variable(range(low, high + 1))
        self.constraints.append(normal.linear([*terms, (total, -1)], "==", 0))
        return total

    def _add(self, constraint: Constraint) -> None:
        if constraint.scope:
            self.constraints.append(constraint)
        elif not constraint.allows(()):
            self.constraints.append(FALSE)

    def _integers(self, scope: Variable | Iterable[Variable]) -> Scope:
        return tuple(self._numeric(self._scope(scope)))

    def _operands(self, operands: Iterable[Operand]) -> Scope:
        return self._integers(
            [x if isinstance(x, str | Index) else self.constant(_integer(x)) for x in operands]
        )

    def _with_items(self, result: Operand, items: Iterable[Operand]) -> Scope:
        scope = self._operands([result, *items])
        if len(scope) < 2:
            raise InputError("a maximum or a minimum needs at least one item")
        return scope

    def _each(self, xs: Scope, operands: Iterable[Operand], kind: str) -> Scope:
        return self._operands(self._one_each(xs, operands, kind))

    def _presences(self, xs: Scope, presences: Iterable[Operand] | None) -> Scope:
        scope = self._each(xs, [1] * len(xs) if presences is None else presences, "presences")
        for x in scope:
            if self.domains[x] and not 0 <= self.domains[x][0] <= self.domains[x][-1] <= 1:
                raise InputError(f"the presence {self.names[x]} has values other than 0 and 1")
        return scope

    def _copy(self, x: int) -> int:
        twin = self.auxiliary_variable(self.domains[x])
        if len(self.domains[x]) > limits.WIDE:
            self.constraints.append(normal.linear([(x, 1), (twin, -1)], "==", 0))
        elif len(self.domains[x]) > 1:
            pairs = np.repeat(as_array(self.domains[x]), 2).reshape(-1, 2)
            self.constraints.append(normal.table((x, twin), pairs))
        return twin

    def _numeric(self, xs: list[int]) -> list[int]:
        if symbolic := self.symbolic.intersection(xs):
            raise InputError(
                f"{self.names[min(symbolic)]} takes symbols, where integers are needed"
            )
        return xs

    def _comparable(self, xs: list[int]) -> list[int]:
        if len({x in self.symbolic for x in xs if self.domains[x]}) > 1:
            raise InputError(f"symbols cannot be compared with integers among {self._listed(xs)}")
        return xs

    def _encoded(self, x: int, value: Any) -> int:
        if not self.domains[x]:
            return 0
        return self.code(value) if x in self.symbolic else _integer(value)

    def _rows(self, xs: list[int], tuples: Iterable[Sequence[Any]]) -> Integers:
        if (
            isinstance(tuples, np.ndarray)
            and tuples.dtype == np.int64
            and tuples.shape[1:] == (len(xs),)
            and self.symbolic.isdisjoint(xs)
        ):
            # The caller may refill the array. While it is unchanged, its tables share one copy.
            kept = self._copies.get(id(tuples))
            if kept is None or not np.array_equal(kept, tuples):
                kept = self._copies[id(tuples)] = tuples.copy()
            return kept
        rows = [
            [
                ANY
                if isinstance(value, int | Integral) and value == ANY
                else self._encoded(x, value)
                for x, value in zip(xs, self._one_each(xs, _as_row(row), "values"), strict=True)
            ]
            for row in tuples
        ]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(xs))


def _as_row(row: Any) -> Any:
    return [row] if isinstance(row, str) else row


def _integer(value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{value!r} is not an integer") from None
    limits.MAGNITUDE.check(abs(number), "an integer")
    return number
