"""Giving exactly the solutions that the library's own solver gives.

Its sums and products misjudge some partial assignments, such as those with floats or negative
terms, so which solutions they lose depends on the order of search. We search with a sound
stand-in for each, and let the stock solver confirm a solution along its own path.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import constraint as pc

Scope: TypeAlias = Sequence[Hashable]
Constraints: TypeAlias = list[tuple[Any, Scope]]
Solution: TypeAlias = dict[Hashable, Any]
Arguments: TypeAlias = tuple[Mapping[Hashable, Any], Constraints, Mapping[Hashable, Constraints]]
"""What a solver is given: the domains, the constraints, and the constraints of each variable."""

_RELATIONS = {"Exact": "==", "Max": "<=", "Min": ">="}
_ARITHMETIC = {
    f"{target}{word}{operation}Constraint": (word, operation)
    for target, word, operation in product(("", "Variable"), _RELATIONS, ("Sum", "Prod"))
}
_TOLERANCE = 1e-9
"""The library rounds to ten decimals."""


def stock_solver(name: str = "default") -> Any:
    return pc.BacktrackingSolver() if name == "backtracking" else pc.Problem().getSolver()


def solutions(arguments: Arguments, name: str = "default") -> Iterator[Solution]:
    yield from stock_solver(name).getSolutionIter(*arguments)


@dataclass(frozen=True)
class Arithmetic:
    """One of the library's sums or products. It compares with `target` if any, or with `bound`."""

    is_sum: bool
    terms: list[tuple[Hashable, Any]]
    """Each variable and its multiplier."""
    relation: str
    bound: Any
    target: list[Hashable]

    @classmethod
    def of(cls, kind: type, rule: Any, scope: Scope) -> "Arithmetic | None":
        if kind.__name__ not in _ARITHMETIC or kind is not getattr(pc, kind.__name__, None):
            return None
        word, operation = _ARITHMETIC[kind.__name__]
        is_sum = operation == "Sum"
        if kind.__name__.startswith("Variable"):
            keys = rule.sum_vars if is_sum else rule.product_vars
            bound, target = 0, [rule.target_var]
        else:
            keys, bound, target = scope, getattr(rule, f"_{word}{operation}".lower()), []
        multipliers = (is_sum and rule._multipliers) or [1] * len(keys)
        terms = list(zip(keys, multipliers, strict=False))
        return cls(is_sum, terms, _RELATIONS[word], bound, target)

    def is_judged_soundly(self, domains: Mapping[Hashable, Any]) -> bool:
        keys = [key for key, _ in self.terms] + self.target
        multipliers = {multiplier for _, multiplier in self.terms}
        if len(set(keys)) < len(keys) or (self.target and multipliers != {1}):
            return False
        numbers = [*multipliers, *(value for key in keys for value in domains[key])]
        least = 0 if self.is_sum else 1
        return all(isinstance(number, int) and number >= least for number in numbers)

    def may_hold(self, domains: Mapping[Hashable, Any], assignments: Solution) -> bool:
        def ends(key: Hashable, multiplier: Any) -> list[float]:
            values = [assignments[key]] if key in assignments else domains[key]
            return sorted(float(multiplier * end(values)) for end in (min, max))

        low = high = 0.0 if self.is_sum else 1.0
        size = 1.0
        for term in self.terms:
            least, most = ends(*term)
            if self.is_sum:
                low, high = low + least, high + most
            else:
                corners = [a * b for a in (low, high) for b in (least, most)]
                low, high = min(corners), max(corners)
            size = max(size, abs(low), abs(high))
        least, most = ends(self.target[0], 1) if self.target else [float(self.bound)] * 2
        slack = _TOLERANCE * size
        if not math.isfinite(slack):
            return True
        too_high = self.relation != ">=" and low > most + slack
        too_low = self.relation != "<=" and high < least - slack
        return not (too_high or too_low)


class _StandIn(pc.Constraint):  # type: ignore[misc]
    """Bounds judge a partial assignment, and the library's constraint a complete one."""

    def __init__(self, rule: Any, arithmetic: Arithmetic) -> None:
        self._rule, self._arithmetic = rule, arithmetic

    def __call__(
        self, scope: Scope, domains: Any, assignments: Solution, prunes: Any = False
    ) -> Any:
        if all(key in assignments for key in scope):
            return self._rule(scope, domains, assignments)
        if not self._arithmetic.may_hold(domains, assignments):
            return False
        return not prunes or self.forwardCheck(scope, domains, assignments)


def stand_ins(arguments: Arguments) -> dict[tuple[Hashable, ...], Any]:
    """For each constraint that may misjudge, by the id of its object and then its scope."""
    domains, constraints, _ = arguments
    scopes = defaultdict(set)
    for rule, scope in constraints:
        scopes[id(rule)].add(tuple(scope))
    found: dict[tuple[Hashable, ...], Any] = {}
    for rule, scope in constraints:
        # A subclass that overrides the check means something else.
        kind = next(each for each in type(rule).__mro__ if "__call__" in vars(each))
        if arithmetic := Arithmetic.of(kind, rule, scope):
            shares_state = len(scopes[id(rule)]) > 1  # 2.x keeps the bounds of one scope
            if shares_state or not arithmetic.is_judged_soundly(domains):
                found[id(rule), *scope] = _StandIn(rule, arithmetic)
    return found


def confirmed(solution: Solution, arguments: Arguments) -> Iterator[Solution]:
    """The solution as often as the stock solver gives it: never, once, or once for each way of
    picking its values from domains that list some twice."""
    domains, constraints, vconstraints = arguments

    def agrees(scope: Scope, _: Any, assignments: Solution, *__: Any) -> bool:
        return assignments[scope[0]] in [solution[scope[0]]]

    # Every variable gains one constraint, so the solver's order by degree stays as it is.
    guided = {key: [(agrees, [key]), *own] for key, own in vconstraints.items()}
    copies = {key: pc.Domain(own) for key, own in domains.items()}
    return solutions((copies, constraints, guided))


def column_order(arguments: Arguments) -> list[Hashable]:
    """The order of the keys in the stock solver's solutions, which 2.x makes into columns."""
    domains, _, vconstraints = arguments
    return sorted(domains, key=lambda key: (-len(vconstraints[key]), len(domains[key])))
