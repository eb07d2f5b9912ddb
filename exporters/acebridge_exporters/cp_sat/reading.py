"""The constraints of a user's model as those of a Problem. What has no form there stays opaque."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import combinations, product
from typing import Any

import numpy as np

from acebridge_exporters.cp_sat.description import Description
from acebridge_exporters.cp_sat.protos import MARK, positive, variables_in
from acebridge_exporters.cp_sat.variables import Literal, Unreadable, Variables
from acebridge_problems import AllDifferent, InputError, Opaque, Table, normal
from acebridge_problems.domains import as_array, magnitude

TABULATED = 4096
"""Combinations of values up to which arithmetic becomes a table."""
PAIRWISE = 8
"""Literals up to which an at-most-one becomes pairs."""
_NOT_ZERO, _DIFFERENCE = [-(2**63), -1, 1, 2**63 - 1], ([1, -1], [-1, 1])
_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "lin_max": np.maximum,
    "int_prod": np.multiply,
    "int_mod": np.fmod,
    "int_div": lambda a, b: (a - np.fmod(a, b)) // b,  # CP-SAT rounds towards zero
}


def describe_message(proto: Any, decisions: Iterable[int] | None = None) -> Description:
    """`decisions` are the variables of the model to search on; without them, all are."""
    ours = {i for i, variable in enumerate(proto.variables) if variable.name.startswith(MARK)}
    booleans = {i for i, v in enumerate(proto.variables) if 0 <= v.domain[0] <= v.domain[-1] <= 1}
    groups: dict[tuple[int, ...], None] = {}
    others = []
    for c in proto.constraints:
        kind = c.WhichOneof("constraint")
        if kind is None or (ours and not ours.isdisjoint(map(positive, c.enforcement_literal))):
            continue
        if booleans and (group := _exactly_one(c, kind, booleans)):
            groups[group] = None
        else:
            others.append((kind, c))
    reader = _Reader(proto, Variables(proto, list(groups)), booleans)
    for kind, c in others:
        reader.read(kind, c)
    problem = reader.finish()
    if decisions is not None:
        if unknown := set(decisions) - problem.labels.keys():
            raise InputError(f"the model has no variable number {min(unknown)}")
        named = set(map(reader.variables.holder, decisions))
        problem.auxiliary = set(range(len(problem.names))) - named
    return problem


def _exactly_one(c: Any, kind: str, booleans: set[int]) -> tuple[int, ...]:
    if kind == "exactly_one":
        literals = tuple(c.exactly_one.literals)
    elif kind == "linear" and c.linear.domain == [1, 1] and set(c.linear.coeffs) == {1}:
        literals = tuple(c.linear.vars)
    else:
        return ()
    variables = set(map(positive, literals))
    usable = 1 < len(literals) == len(variables) and variables <= booleans
    return literals if usable and not c.enforcement_literal else ()


class _Reader:
    def __init__(self, proto: Any, variables: Variables, booleans: set[int]) -> None:
        self.proto, self.variables, self.booleans = proto, variables, booleans
        self.problem = variables.problem
        self.domains, self.add = self.problem.domains, self.problem.constraints.append
        self.conflicts: dict[tuple[int, int], list[tuple[int, ...]]] = defaultdict(list)
        self.rivals: dict[tuple[int, ...], dict[int, list[int]]] = defaultdict(dict)
        """By scope and value, literals that say: at most one of these variables takes it."""

    def read(self, kind: str, c: Any) -> None:
        try:
            self._read(kind, getattr(c, kind), c.enforcement_literal[:])
        except (Unreadable, InputError):
            self._opaque(c, kind)

    def _opaque(self, part: Any, kind: str) -> None:
        variables = filter(self.problem.labels.__contains__, variables_in(part, self.proto))
        if scope := tuple(dict.fromkeys(map(self.variables.holder, variables))):
            self.add(Opaque(scope, kind))
        elif self.domains:  # a constraint on constants can still be false
            self.add(Opaque((0,), kind))

    def _read(self, kind: str, body: Any, enforced: list[int]) -> None:
        unless = [~reference for reference in enforced] if enforced else []
        if kind == "linear":
            self._linear(body.vars[:], body.coeffs[:], body.domain[:], unless)
        elif kind == "bool_or":
            self._clause([*unless, *body.literals])
        elif kind == "bool_and":
            for reference in body.literals:
                self._clause([*unless, reference])
        elif enforced:
            raise Unreadable
        elif kind in ("at_most_one", "exactly_one"):
            self._at_most_one(list(body.literals))
            if kind == "exactly_one":
                self._clause(list(body.literals))
        elif kind == "all_diff":
            self.add(normal.all_different(list(map(self.variables.expression, body.exprs))))
        elif kind == "table" and body.exprs:
            rows = np.array(body.values, np.int64).reshape(-1, len(body.exprs))
            self.add(
                normal.table(
                    list(map(self.variables.expression, body.exprs)), rows, not body.negated
                )
            )
        elif kind == "element" and body.exprs:
            self._element(
                self.variables.expression(body.linear_index), body.exprs, body.linear_target
            )
        elif kind in _FUNCTIONS and body.exprs:
            self._function(_FUNCTIONS[kind], body)
        else:
            raise Unreadable

    def _clause(self, references: list[int], more: Iterable[Literal] = ()) -> None:
        literals = sorted([*map(self.variables.literal, references), *more])
        if len(literals) == 2 and literals[0][0] != literals[1][0]:
            breaking = [self._breaking(*literal) for literal in literals]
            if len(breaking[0]) == len(breaking[1]) == 1:
                self.conflicts[literals[0][0], literals[1][0]] += product(*breaking)
                return
        self.add(normal.clause(literals, self.domains))

    def _breaking(self, x: int, value: int, equal: bool) -> list[int]:
        """The values that make a literal false; of a larger domain, enough to show that."""
        return [a for a in self.domains[x][:3] if a != value] if equal else [value]

    def _at_most_one(self, references: list[int]) -> None:
        if len(references) > 2:
            scope, values, equal = zip(
                *sorted(map(self.variables.literal, references)), strict=True
            )
            if all(equal) and len(set(values)) == 1 and len(set(scope)) == len(scope):
                self.rivals[scope][values[0]] = references
                return
        self._spell_out(references)

    def _spell_out(self, references: list[int]) -> None:
        if len(references) <= PAIRWISE:
            for one, other in combinations(references, 2):
                self._clause([~one, ~other])
            return
        terms, constant = self._terms(references, 1)
        self.add(normal.linear(terms, "<=", 1 - constant))

    def _terms(self, references: list[int], weight: int) -> tuple[list[tuple[int, int]], int]:
        """The literals' sum times `weight`, as terms and a constant."""
        plain = self.variables.plain
        terms = [(plain(r), weight) if r >= 0 else (plain(~r), -weight) for r in references]
        return terms, weight * sum(r < 0 for r in references)

    def _linear(
        self, own: list[int], factors: list[int], span: list[int], unless: list[int]
    ) -> None:
        if not span:  # no sum is allowed
            self._clause(unless)
            return
        if span == _NOT_ZERO and factors in _DIFFERENCE and not unless:
            self.add(normal.all_different(list(map(self.variables.plain, own))))
            return
        if self._logical(own, factors, span, unless):
            return
        scope = list(map(self.variables.plain, own))
        one_hole = (
            len(span) == 4 and span[1] + 2 == span[2] and span[0] < -(2**62) < 2**62 < span[3]
        )
        terms = list(zip(scope, factors, strict=True))
        if len(own) == 1 and factors == [1] and (one_hole or span == [span[0]] * 2):
            self._clause(unless, [(scope[0], span[1] + one_hole, not one_hole)])
        elif not unless and (one_hole or span == [span[0]] * 2):
            self.add(normal.linear(terms, "!=" if one_hole else "==", span[1] + one_hole))
        elif len(span) == 2:
            self._at_most(terms, span[1], unless)
            self._at_most([(x, -factor) for x, factor in terms], -span[0], unless)
        else:
            grid = self._grid([*own, *map(positive, unless)])
            total = sum(factor * grid[i] for i, factor in zip(own, factors, strict=True))
            spans = zip(span[::2], span[1::2], strict=True)
            holds = [(low <= total) & (total <= high) for low, high in spans]
            holds += [grid[positive(r)] == (r >= 0) for r in unless]
            self._tabulate(grid, reduce(np.logical_or, holds))

    def _logical(
        self, own: list[int], factors: list[int], span: list[int], unless: list[int]
    ) -> bool:
        """Read a sum of literals that only says "at most one", "at least one" or "none"."""
        if len(span) != 2 or not self.booleans.issuperset(own) or not set(factors) <= {1, -1}:
            return False
        literals = [i if factor > 0 else ~i for i, factor in zip(own, factors, strict=True)]
        count, shift = len(own), factors.count(-1)
        low, high = max(span[0] + shift, 0), min(span[1] + shift, count)
        if (low, high) == (1, count):
            self._clause(unless + literals)
        elif (low, high) == (0, count - 1):
            self._clause(unless + [~literal for literal in literals])
        elif (low, high) == (0, 1) and not unless:
            self._at_most_one(literals)
        elif low == high and low in (0, count):
            for literal in literals:
                self._clause([*unless, literal if low else ~literal])
        else:
            return False
        return True

    def _at_most(self, terms: list[tuple[int, int]], bound: int, unless: list[int]) -> None:
        """Each true literal of `unless` adds as much room as the sum can ever need."""
        most = sum(factor * self.domains[x][-1 if factor > 0 else 0] for x, factor in terms)
        if most > bound:
            relief, constant = self._terms(unless, bound - most)
            self.add(normal.linear(terms + relief, "<=", bound - constant))

    def _element(self, index: int, items: Any, target: Any) -> None:
        result = self.variables.expression(target)
        if any(item.vars for item in items):
            scope = [index, result, *map(self.variables.expression, items)]
            if len(set(scope)) < len(scope):
                raise Unreadable
            self.problem.element(scope[2:], index, result)
        else:
            rows = np.array([(place, item.offset) for place, item in enumerate(items)])
            self.add(normal.table((index, result), rows))

    def _function(self, function: Callable[[Any, Any], Any], body: Any) -> None:
        grid = self._grid(list(variables_in(body, self.proto)))
        target, *operands = (
            e.offset + sum(factor * grid[i] for i, factor in zip(e.vars, e.coeffs, strict=True))
            for e in (body.target, *body.exprs)
        )
        self._tabulate(grid, reduce(function, operands) == target)

    def _grid(self, variables: list[int]) -> dict[int, Any]:
        """Each variable's values, along an axis of its own."""
        domains = {i: self.domains[self.variables.plain(i)] for i in variables}
        if not domains or math.prod(map(len, domains.values())) > TABULATED:
            raise Unreadable
        if len(domains) > 16 or math.prod(magnitude(d) + 1 for d in domains.values()) > 2**40:
            raise Unreadable
        return dict(
            zip(domains, np.meshgrid(*map(as_array, domains.values()), indexing="ij"), strict=True)
        )

    def _tabulate(self, grid: dict[int, Any], allowed: Any) -> None:
        scope = tuple(map(self.variables.plain, grid))
        self.add(Table(scope, *normal.shorter_list(allowed, [self.domains[x] for x in scope])))

    def finish(self) -> Description:
        for scope, by_value in self.rivals.items():
            if all(a in by_value for x in scope for a in self.domains[x]):
                self.add(AllDifferent(scope))
            else:
                for references in by_value.values():
                    self._spell_out(references)
        arrays: dict[object, Any] = {}
        for pair, rows in self.conflicts.items():
            if (key := tuple(rows)) not in arrays:
                arrays[key] = np.array(rows)
            self.add(Table(pair, arrays[key], False))
        for objective in self._objectives():
            self.problem.optimises = True
            self._opaque(objective, "objective")
        for reference in self.proto.assumptions:
            self.add(normal.clause([self.variables.literal(reference)], self.domains))
        return self.problem

    def _objectives(self) -> Iterator[Any]:
        for name in ("objective", "floating_point_objective"):
            if self.proto.HasField(name):
                yield getattr(self.proto, name)
