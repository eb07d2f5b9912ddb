"""A python-constraint model as a Problem. Functions are tabulated by calling them."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import combinations, pairwise, product, starmap
from typing import Any

import constraint as pc
import numpy as np

from acebridge_exporters.python_constraint.stock import Arithmetic, Constraints
from acebridge_problems import InputError, Opaque, Problem, normal

MOST_TUPLES = 100_000
"""A constraint over more tuples is only an edge of the constraint graph."""
MOST_CALLS = 5_000_000
"""So is every further one, after this many calls in all."""


class Reading:
    """`problem` has the variables of `domains`, in order. `values[x]` decodes its integers."""

    def __init__(
        self,
        domains: Mapping[Hashable, Any],
        constraints: Constraints,
        check_time: Callable[[], None] = lambda: None,
    ) -> None:
        self.problem = problem = Problem("model")
        self.values: list[dict[int, Hashable]] = []
        self._domains, self._index = domains, {key: x for x, key in enumerate(domains)}
        self._keys = list(domains)
        self._tables: dict[object, tuple[Any, bool] | None] = {}
        self._calls = 0
        for name, domain in zip(_names(domains), domains.values(), strict=True):
            try:
                x = problem.variable(name, domain)
            except TypeError:  # such as a tuple that holds a list
                raise InputError(f"variable {name} has a value that is not hashable") from None
            code = problem.code if x in problem.symbolic else int
            self.values.append(dict(sorted({code(value): value for value in domain}.items())))
            if len({(type(value), value) for value in domain}) > len(self.values[x]):
                raise InputError(f"variable {name} has equal values of different types")
        numbers: dict[object, int] = {}
        typed = ((*own.values(), *map(type, own.values())) for own in self.values)
        self._kinds = [numbers.setdefault(each, len(numbers)) for each in typed]
        for rule, keys in constraints:
            check_time()
            scope = [self._index[key] for key in keys]
            if not (self._add_builtin(rule, scope) or self._add_table(rule, list(keys), scope)):
                self.problem.constraints.append(Opaque(tuple(dict.fromkeys(scope)), "function"))

    def encoded(self, solution: Mapping[Hashable, Any]) -> list[int]:
        problem = self.problem
        taken = enumerate(solution[key] for key in self._domains)
        return [problem.code(value) if x in problem.symbolic else int(value) for x, value in taken]

    def _add_builtin(self, rule: Any, scope: list[int]) -> bool:
        problem, kind = self.problem, type(rule)
        alike = len({x in problem.symbolic for x in scope}) == 1
        if kind is pc.AllDifferentConstraint:
            if alike:
                problem.all_different(scope)
            for pair in () if alike else combinations(scope, 2):
                self._add_equality(pair, False)
            return True
        if kind is pc.AllEqualConstraint:
            for pair in pairwise(scope):
                self._add_equality(pair, True)
            return True
        arithmetic = Arithmetic.of(kind, rule, [self._keys[x] for x in scope])
        return arithmetic is not None and arithmetic.is_sum and self._add_sum(arithmetic)

    def _add_equality(self, pair: tuple[int, int], equal: bool) -> None:
        codes = {value: b for b, value in self.values[pair[1]].items()}
        rows = [(a, codes[value]) for a, value in self.values[pair[0]].items() if value in codes]
        tuples = np.array(rows, np.int64).reshape(-1, 2)
        self.problem.constraints.append(normal.table(pair, tuples, equal))

    def _add_sum(self, total: Arithmetic) -> bool:
        terms = total.terms + [(key, -1) for key in total.target]
        scope, factors = [self._index[key] for key, _ in terms], [factor for _, factor in terms]
        try:
            self.problem.linear(scope, factors, total.relation, total.bound)
        except InputError:  # not all of them are integers
            return False
        return True

    def _add_table(self, rule: Any, keys: list[Hashable], scope: list[int]) -> bool:
        columns = [self.values[x] for x in scope]
        count = math.prod(map(len, columns))
        if count > MOST_TUPLES:
            return False
        plain = type(rule) is pc.FunctionConstraint
        # One function on many scopes is called once for each combination of domains.
        key = (id(rule._func), *(self._kinds[x] for x in scope)) if plain else (id(rule), *scope)
        if key not in self._tables:
            if self._calls > MOST_CALLS:
                return False
            self._calls += count

            def allows(*values: Hashable) -> object:
                return rule(keys, self._domains, dict(zip(keys, values, strict=True)))

            self._tables[key] = _tabulated(rule._func if plain else allows, columns)
        if table := self._tables[key]:
            self.problem.constraints.append(normal.table(scope, *table))
        return table is not None


def _tabulated(allows: Any, columns: list[dict[int, Hashable]]) -> tuple[Any, bool] | None:
    answers = starmap(allows, product(*(column.values() for column in columns)))
    try:
        allowed = np.fromiter(map(bool, answers), bool).reshape([len(each) for each in columns])
    except Exception:  # other constraints may keep the search away from such values
        return None
    return normal.shorter_list(allowed, [tuple(column) for column in columns])


def _names(keys: Iterable[Hashable]) -> list[str]:
    names = [str(key) for key in keys]
    distinct = len(set(names)) == len(names) and all(names)
    return names if distinct else [f"{name}#{x}" for x, name in enumerate(names)]
