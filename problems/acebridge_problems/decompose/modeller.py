"""Posts the terms of a file so that their arithmetic stays whole."""

import math
from collections.abc import Sequence
from functools import reduce

from acebridge_problems import limits
from acebridge_problems.constraints import (
    ConditionalLinear,
    Division,
    Maximum,
    Minimum,
    Modulo,
    Product,
)
from acebridge_problems.decompose.decomposer import Decomposer, Pairs, plain_literal
from acebridge_problems.decompose.tabulation import SparingTabulator, calls_in
from acebridge_problems.domains import contains
from acebridge_problems.meaning import is_linear, linear_form
from acebridge_problems.problem import Problem
from acebridge_problems.terms import COMPARISONS, Call, Condition, Term, Var, call, total

_WHOLE = {"max": Maximum, "min": Minimum, "mul": Product, "div": Division, "mod": Modulo}
# Up to this many pairs of operands, a table is small, and it prunes more than bounds do.
_TABULATED = 2**14


class Modeller(Decomposer):
    """A Decomposer for readers.

    It keeps `x == f(y, z)` whole. If it is `compact`, it also names operands so that nested
    arithmetic stays whole, and makes few tables. Otherwise lowering its problem gives just what a
    Decomposer makes of the terms, so that counts under arc consistency do not depend on it.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.compact = False

    def become_compact(self) -> None:
        self.compact, self.tables = True, SparingTabulator(self.problem)

    def quantity(self, condition: Condition, values: range) -> Var:
        """A variable that meets the condition, for a constraint that will then determine it."""
        match condition(Var(-1)):
            case Call("eq", (Var(-1), Var() | int() as other)):
                return self.variable(other)
        number = self.auxiliary(values)
        self.post(condition(number))
        return number

    def sum_variable(self, term: Term) -> Var:
        """As `variable`, but a sum is never a table, so that its factors stay in sight."""
        if not isinstance(term, Call) or list(linear_form(term)[0]) == [term]:
            return self.variable(term)
        low, high = self.bounds(term)
        result = self.auxiliary(range(low, high + 1))
        terms, constant = self.linear(*linear_form(term))
        self.post_linear([*terms, (result.x, -1)], "==", -constant)
        return result

    def _narrow(self) -> list[Call]:
        waiting = super()._narrow()
        sizes = (len(self.problem.domains[x]) for term in waiting for x in term.variables)
        if max(sizes, default=0) > limits.DOMAIN_SIZE.most:  # past any table or list of values
            self.become_compact()
        return waiting

    def _waits(self, term: Call) -> bool:
        """A compact model waits only with products, which might overflow."""
        if self.compact:
            return any(part.op == "pow" or _is_product(part) for part in calls_in(term))
        return super()._waits(term)

    def _post(self, term: Call) -> None:
        # `call` puts the test that a divisor is not 0 before the comparison.
        equation = term.args[-1] if term.op == "and" else term
        match equation:
            case Call(
                "eq", (Var() as result, Call() as value) | (Call() as value, Var() as result)
            ):
                if self._stays_whole(value) and term == call("eq", *equation.args):
                    self.add(_WHOLE[value.op](self.scope([result, *value.args])))
                    return
        super()._post(term)

    def _stays_whole(self, term: Call) -> bool:
        if term.op not in _WHOLE or any(isinstance(arg, Call) for arg in term.args):
            return False
        if term.op in ("max", "min"):
            return True
        sizes = [len(self.domain(arg)) for arg in term.args]
        if len(sizes) != 2 or is_linear(term) or not self._fits(term):
            return False
        return math.prod(sizes) > (_TABULATED // 64 if self.compact else _TABULATED)

    def _fits(self, term: Call) -> bool:
        low, high = self.bounds(term)
        return max(-low, high) < limits.MAGNITUDE.most

    def _split(self, term: Call) -> None:
        if self.compact and term.op == "eq":
            for one, other in (term.args, term.args[::-1]):
                if self._define_as(one, other):
                    return
        super()._split(term)

    def _define_as(self, one: Term, other: Term) -> bool:
        """Post `one == other` by making `one` the result of `other`, without a new variable."""
        if not isinstance(other, Call):
            return False
        if other.op in COMPARISONS and (flag := self._flag(one)):
            self._reify(*flag, other)
            return True
        if isinstance(one, Var) and self._is_whole(other):
            self._constrain(one, other)
            return True
        return False

    def _flag(self, term: Term) -> tuple[int, int] | None:
        """A 0/1 variable and its value that makes the term 1. The other makes it 0."""
        literal = (term.x, 1, True) if isinstance(term, Var) else plain_literal(term)
        if literal and literal[1] in (0, 1) and self.problem.domains[literal[0]] == range(2):
            x, value, equal = literal
            return x, value if equal else 1 - value
        return None

    def post_clause(self, options: Sequence[Term]) -> None:
        """In a compact model, literals and one comparison are a conditional sum."""
        match [option for option in options if not plain_literal(option)]:
            case [Call(op) as comparison] if self.compact and op in COMPARISONS and options[1:]:
                conditions = [self._failing(other) for other in options if other is not comparison]
                self.add(ConditionalLinear.of(conditions, self._as_linear(comparison)))
            case _:
                super().post_clause(options)

    def _failing(self, literal: Term) -> tuple[int, int]:
        """A variable, and the one value of it that makes the literal false."""
        match plain_literal(literal), self._flag(literal):
            case (x, value, False), _:
                return x, value
            case _, (x, value):
                return x, 1 - value
        return self.variable(literal).x, 0

    def _is_whole(self, term: Call) -> bool:
        wanted = term.op in ("max", "min", "abs", "div", "mod") or _is_product(term)
        return self.compact and wanted and self._fits(term)

    def linear(self, parts: dict[Term, int], constant: int) -> tuple[Pairs, int]:
        named: dict[Term, int] = {}
        for part, factor in parts.items():
            if isinstance(part, Call) and self._is_whole(part):
                part = self.variable(part)
            named[part] = named.get(part, 0) + factor
        return super().linear(named, constant)

    def _simpler(self, term: Call) -> Term | None:
        if self._is_whole(term) or (self.compact and term.op in COMPARISONS):
            return None
        if self.compact and term.op == "if":
            test, then, otherwise = term.args
            return Call("element", self.variable(test), 0, otherwise, then)
        return super()._simpler(term)

    def _constrain(self, result: Var, term: Call) -> None:
        if self.compact and term.op in COMPARISONS and not plain_literal(term):
            self._reify(result.x, 1, term)
        elif not self._is_whole(term):
            super()._constrain(result, term)
        elif term.op == "abs":
            value = self.variable(term.args[0])
            self.post_linear([(result.x, 1)], ">=", 0)
            self.add(Maximum(self.scope([result, value, call("neg", value)])))
        elif term.op == "mul":
            others = reduce(lambda a, b: Call("mul", a, b), term.args[:-1])
            self.add(Product(self.scope([result, others, term.args[-1]])))
        elif term.op in ("div", "mod") and not self._nonzero(term):
            dividend, divisor = term.args  # within a term, a divisor of 0 is read as 1
            safe = total([divisor, Call("eq", divisor, 0)])
            self.add(_WHOLE[term.op](self.scope([result, dividend, safe])))
        else:
            self.add(_WHOLE[term.op](self.scope([result, *term.args])))

    def _nonzero(self, division: Call) -> bool:
        return not contains(self.domain(division.args[1]), 0)


def _is_product(term: Call) -> bool:
    """A product without a constant factor. `linear_form` takes such factors out."""
    return term.op == "mul" and not any(isinstance(arg, int) for arg in term.args)
