"""The variables of a user's model as those of a Problem. An exactly-one group becomes one."""

from collections import Counter
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from acebridge_exporters.cp_sat.description import Affine, Description, OneHot, View
from acebridge_exporters.cp_sat.protos import MARK, positive
from acebridge_problems import Clause, Domain, Opaque, Table, limits
from acebridge_problems.domains import as_array, domain_of

Literal: TypeAlias = tuple[int, int, bool]
"""A variable of the Problem, a value, and whether they are equal."""
_TABULATED = 256


class Unreadable(Exception):
    """The constraint has no form here, so it stays opaque."""


class Variables:
    def __init__(self, proto: Any, groups: list[tuple[int, ...]]) -> None:
        self.problem = Description(proto.name or "CpModel")
        self.bounds = [tuple(variable.domain) for variable in proto.variables]
        self.problem.labels = _labels([variable.name for variable in proto.variables])
        self._numbers: dict[View, int] = {}
        self._owners: dict[int, Literal] = {}
        self._domain = cache(_domain)
        self.plain = cache(lambda variable: self.integer(Affine(variable)))
        starting: dict[int, list[tuple[int, ...]]] = {}
        # The order of the variables is the model's, whichever way it is encoded.
        for group in groups:
            starting.setdefault(min(map(positive, group)), []).append(group)
        for variable in self.problem.labels:
            for group in starting.get(variable, ()):
                self._add_group(group)
            if variable not in self._owners:
                self.integer(Affine(variable))

    def _add(self, view: View, name: str, domain: Domain) -> int:
        problem = self.problem
        self._numbers[view] = len(problem.names)
        problem.names.append(name)
        problem.domains.append(domain)
        problem.views.append(view)
        return self._numbers[view]

    def _add_group(self, group: tuple[int, ...]) -> None:
        first, last = (self.problem.labels[positive(group[end])] for end in (0, -1))
        name = f"{first}..{last}#{len(self.problem.names)}"
        x = self._add(OneHot(group), name, range(len(group)))
        for place, reference in enumerate(group):
            own = (x, place, reference >= 0)
            owner = self._owners.setdefault(positive(reference), own)
            if owner != own:
                self._tie(own, owner)
            if len(fixed := self._domain(self.bounds[positive(reference)])) == 1:
                row = np.array([[place]])
                self.problem.constraints.append(Table((x,), row, fixed[0] == (reference >= 0)))

    def _tie(self, one: Literal, other: Literal) -> None:
        scope, values, (first, second) = zip(one, other, strict=True)
        add = self.problem.constraints.append
        sizes = [len(self.problem.domains[x]) for x in scope]
        if sizes[0] * sizes[1] <= _TABULATED:
            add(Table(scope, _mismatches(*values, first == second, *sizes), False))
        else:
            add(Clause(scope, values, (not first, bool(second))))
            add(Clause(scope, values, (bool(first), not second)))

    def literal(self, reference: int) -> Literal:
        variable = positive(reference)
        x, value, equal = self._owners.get(variable) or (self.integer(Affine(variable)), 1, True)
        return x, value, equal == (reference >= 0)

    def holder(self, variable: int) -> int:
        """The variable of the Problem that decides this one of the model."""
        return self.literal(variable)[0]

    def integer(self, view: Affine) -> int:
        """The variable that equals an expression. It is auxiliary unless it is the model's own."""
        if view in self._numbers:
            return self._numbers[view]
        problem, (variable, coefficient, offset) = self.problem, view
        if (coefficient, offset) != (1, 0):
            return self._derived(view)
        if variable not in problem.labels:
            raise Unreadable
        bounds = self.bounds[variable]
        if variable in self._owners:
            x = self._add(view, problem.labels[variable], range(2))
            problem.auxiliary.add(x)
            self._tie((x, 1, True), self._owners[variable])
            return x
        x = self._add(view, problem.labels[variable], self._domain(bounds))
        if len(bounds) > 2 and len(problem.domains[x]) > limits.WIDE:
            problem.constraints.append(Opaque((x,), "wide domain with holes"))
        return x

    def _derived(self, view: Affine) -> int:
        problem = self.problem
        values = np.array([view.offset])
        if view.coefficient:
            base = self.plain(view.variable)
            if len(problem.domains[base]) > limits.WIDE:
                raise Unreadable
            own = as_array(problem.domains[base])
            values = view.coefficient * own + view.offset
            pairs = np.stack([own, values], axis=1)
            problem.constraints.append(Table((base, len(problem.names)), pairs))
        x = self._add(view, f"#{len(problem.names)}", domain_of(values.tolist()))
        problem.auxiliary.add(x)
        return x

    def expression(self, expression: Any) -> int:
        terms = list(zip(expression.vars, expression.coeffs, strict=True))
        if len(terms) > 1:
            raise Unreadable
        variable, coefficient = terms[0] if terms else (0, 0)
        return self.integer(Affine(variable, coefficient, expression.offset))


def _labels(names: list[str]) -> dict[int, str]:
    """A model may leave names out or repeat them."""
    uses = Counter(names)
    return {
        variable: name if name and uses[name] == 1 else f"{name}#{variable}"
        for variable, name in enumerate(names)
        if not name.startswith(MARK)
    }


def _domain(bounds: tuple[int, ...]) -> Domain:
    spans = [range(low, high + 1) for low, high in zip(bounds[::2], bounds[1::2], strict=True)]
    if len(spans) == 1 or sum(map(len, spans)) > limits.WIDE:
        return range(bounds[0], bounds[-1] + 1)
    return tuple(value for span in spans for value in span)


@lru_cache(maxsize=4096)
def _mismatches(a: int, b: int, alike: bool, rows: int, columns: int) -> Any:
    """The pairs of values on which `x == a` and `y == b` disagree, or if not `alike`, agree."""
    return np.argwhere(np.equal.outer(np.arange(rows) == a, np.arange(columns) == b) != alike)
