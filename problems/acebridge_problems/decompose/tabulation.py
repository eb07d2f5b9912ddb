"""Terms as tables. Terms of one shape on equal domains share one array."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from acebridge_problems import limits, normal
from acebridge_problems.constraints import Table
from acebridge_problems.domains import Domain, Integers, as_array, domain_of
from acebridge_problems.errors import InputError
from acebridge_problems.meaning import bounds, evaluate, is_linear
from acebridge_problems.problem import Problem
from acebridge_problems.terms import Call, Term, Var, variables

# The most combinations of values for which a table serves better than a decomposition.
_TINY, _SMALL, _MEDIUM, _LARGE = 2**10, 2**14, 2**16, 2**20
_MOST_VARIABLES = 8
_MOST_BITS = 2**26
# Once this many cells are spent, only tiny terms are tabulated.
_GENEROUS = 30_000_000


class Tabulator:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.cells = 0
        self._relations: dict[Hashable, tuple[Integers, bool] | None] = {}
        self._given: dict[Hashable, Integers] = {}
        self._graphs: dict[Hashable, tuple[Integers, Domain] | None] = {}

    def spend(self, cells: int) -> None:
        self.cells += cells
        limits.TABLE_CELLS.check(self.cells, "the problem")

    def shared(self, cells: list[int], columns: int) -> Integers:
        """The cells as rows. Equal tables are one array, which is paid for once."""
        key = columns, *cells
        if key not in self._given:
            self.spend(len(cells))
            self._given[key] = np.array(cells, np.int64).reshape(-1, columns)
        return self._given[key]

    def relation(self, term: Call) -> Table | None:
        """The table on which the term is true, if one is worth having."""
        if len(term.variables) > _MOST_VARIABLES:
            return None
        key = self._key(term)
        if key not in self._relations:
            self._relations[key] = None
            if self._suits(term, as_function=False):
                listed = normal.shorter_list(self._values(term) != 0, self._domains(term))
                self.spend(listed[0].size)
                if _is_light(listed[0], self._domains(term)):
                    self._relations[key] = listed
        found = self._relations[key]
        return None if found is None else Table(term.variables, *found)

    def graph(
        self, term: Term, onto: Domain | None = None, forced: bool = False
    ) -> tuple[Integers, Domain] | None:
        """Rows of the term's variables and then its value, and the values that it takes.

        Only values in `onto` are kept. None if such a table is not worth having.
        """
        if len(variables(term)) > _MOST_VARIABLES:
            if forced:
                raise InputError("a power of so many variables is too large to tabulate")
            return None
        key = self._key(term), onto, forced
        if key not in self._graphs:
            self._graphs[key] = None
            if forced or self._suits(term, as_function=True):
                rows, image = self._graph(term, onto)
                if forced or _is_light(rows, [*self._domains(term), image]):
                    self._graphs[key] = rows, image
        return self._graphs[key]

    def _graph(self, term: Term, onto: Domain | None) -> tuple[Integers, Domain]:
        values = self._values(term)
        if onto is None:
            limits.MAGNITUDE.check(abs(values).max(initial=0), "the value of an expression")
            kept = np.ones(values.shape, dtype=bool)
        elif isinstance(onto, range):
            kept = (onto.start <= values) & (values < onto.stop)
        else:
            kept = np.isin(values, as_array(onto))
        results = values[kept].astype(np.int64)
        self.spend(results.size * (values.ndim + 1))
        rows = np.column_stack([normal.rows_where(kept, self._domains(term)), results])
        return rows, domain_of(np.unique(results).tolist())

    def _suits(self, term: Term, as_function: bool) -> bool:
        parts = list(calls_in(term))
        if any(part.op == "element" and _any_variable(part.args[2:]) for part in parts):
            return False
        arity = len(variables(term))
        most = self._most(term, parts, as_function)
        if self.cells > _GENEROUS:
            most = min(most, _TINY)
        size = math.prod(map(len, self._domains(term)))
        return arity == 0 or (size <= most and size * len(parts) <= 2**28)

    def _most(self, term: Term, parts: list[Call], as_function: bool) -> int:
        """The most combinations of values for which this term should be a table."""
        arity = len(variables(term))
        if is_linear(term):
            return _linear_limit(term, arity, as_function)
        if arity <= 2 and any(map(_decomposes_badly, parts)):
            return _LARGE if as_function else 8 * _LARGE
        return _MEDIUM

    def _domains(self, term: Term) -> list[Domain]:
        return [self.problem.domains[x] for x in variables(term)]

    def _key(self, term: Term) -> Hashable:
        places = {x: (place,) for place, x in enumerate(variables(term))}
        return _shape(term, places), *self._domains(term)

    def _values(self, term: Term) -> Any:
        """The term's value on each combination, with an axis for each variable."""
        domains = self._domains(term)
        shape = tuple(map(len, domains))
        limits.TABULATED.check(math.prod(shape), "an expression")
        self.spend(math.prod(shape) // 16)  # the time counts, even if the table is short
        steps: list[int] = []
        bounds(term, self.problem.domains, steps)
        dtype = np.int64 if max(steps) < limits.MAGNITUDE.most else object
        axes = [axis.astype(dtype) for axis in np.ix_(*map(as_array, domains))]
        values = evaluate(term, dict(zip(variables(term), axes, strict=True)), dtype)
        return np.broadcast_to(values, shape) if shape else values.reshape(())


class SparingTabulator(Tabulator):
    """Makes only small tables, for a model whose arithmetic is kept whole."""

    def _most(self, term: Term, parts: list[Call], as_function: bool) -> int:
        columns = len(variables(term)) + as_function
        if isinstance(term, Call) and term.op in ("lt", "le") and is_linear(term):
            return _TINY // 16 if as_function and columns == 2 else 0
        if any(part.op == "element" for part in parts):  # the table is no larger than the data
            return super()._most(term, parts, as_function)
        if columns <= 2:
            return _TINY if as_function else _MEDIUM
        if is_linear(term) or (isinstance(term, Call) and term.op == "mul"):  # one constraint
            return min(_TINY // 4, super()._most(term, parts, as_function))
        return min(4 * _TINY, super()._most(term, parts, as_function))


def _is_light(rows: Integers, domains: list[Domain]) -> bool:
    """Solvers hold a bit for each pair of values, or beyond pairs, for each value in each row."""
    sizes = list(map(len, domains))
    return (math.prod(sizes) if len(sizes) <= 2 else sum(sizes) * len(rows)) <= _MOST_BITS


def _any_variable(terms: tuple[Term, ...]) -> bool:
    return not all(isinstance(term, int) for term in terms)


def _linear_limit(term: Term, arity: int, as_function: bool) -> int:
    """Bounds prune an inequality as well as a table does, but solvers are fastest on pairs."""
    if isinstance(term, Call) and term.op in ("lt", "le"):
        return _SMALL if arity + as_function <= 2 else 0
    return _MEDIUM if arity <= 2 else _SMALL if arity == 3 else 0


def _decomposes_badly(term: Call) -> bool:
    if term.op == "mul":
        return sum(not isinstance(arg, int) for arg in term.args) > 1
    return term.op in ("div", "mod", "pow", "element")


def calls_in(term: Term) -> Iterator[Call]:
    waiting = [term]
    for part in waiting:
        if isinstance(part, Call):
            yield part
            waiting.extend(part.args)


def _shape(term: Term, places: dict[int, tuple[int]]) -> Hashable:
    if isinstance(term, Call):
        return term.op, *[_shape(arg, places) for arg in term.args]
    return places[term.x] if isinstance(term, Var) else term
