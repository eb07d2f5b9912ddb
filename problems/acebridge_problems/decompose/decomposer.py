"""Posts any Boolean term as tables, clauses, sums, conditional sums and elements."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from acebridge_problems import limits, normal
from acebridge_problems.constraints import (
    FALSE,
    ConditionalLinear,
    Constraint,
    Linear,
    Relation,
    Table,
)
from acebridge_problems.decompose import arithmetic
from acebridge_problems.decompose.tabulation import Tabulator
from acebridge_problems.domains import Domain, Integers
from acebridge_problems.meaning import (
    Span,
    bounds,
    is_linear,
    linear_form,
    shave,
    sum_form,
)
from acebridge_problems.narrowing import narrow_domains
from acebridge_problems.problem import Problem
from acebridge_problems.terms import (
    COMPARISONS,
    Call,
    Term,
    Var,
    call,
    negation,
    total,
    truth,
    variables,
    weighted,
)

Literal: TypeAlias = tuple[int, int, bool]
Pairs: TypeAlias = list[tuple[int, int]]
"""Variables, each with its factor."""
_RELATIONS: dict[str, Relation] = {"eq": "==", "ne": "!=", "lt": "<=", "le": "<="}
_NARROWING_ROUNDS = 10


class Decomposer:
    """Adds constraints to a Problem whose variables are declared. Call `finish` at the end.

    A whole constraint is decomposed unless `keep` is true of it. By default all are kept.
    """

    def __init__(
        self, problem: Problem, keep: Callable[[Constraint], bool] = lambda constraint: True
    ) -> None:
        self.problem = problem
        self._keep = keep
        self.tables = Tabulator(problem)
        self._named: dict[Term, int] = {}
        self._waiting: list[Call] | None = []
        self._steps = 0

    def post(self, term: Term) -> None:
        """Require the term to be true."""
        term = truth(term)
        match term:
            case Call("ne", (Var(x), Var(y))):
                self.add(normal.all_different((x, y)))
            case Call():
                sizes = [len(self.problem.domains[x]) for x in term.variables]
                wide = max(sizes, default=0) > limits.WIDE
                if wide and self._waiting is not None and self._waits(term):
                    self._waiting.append(term)
                elif all(sizes):  # an empty domain has made the problem unsatisfiable already
                    self._post(term)
            case 0:
                self.add(FALSE)

    def post_sum(self, term: Term) -> None:
        """As `post`, but a comparison on three or more variables stays a Linear."""
        match term:
            case Call("and", args) if len(term.variables) > 2:
                for arg in args:
                    self.post_sum(arg)
            case Call(op) if op in COMPARISONS and len(term.variables) > 2 and is_linear(term):
                self._post_comparison(term)
            case _:
                self.post(term)

    def finish(self) -> Problem:
        """Post what waited for wide domains to be narrowed."""
        for term in self._narrow():
            self.post(term)
        return self.problem

    def _narrow(self) -> list[Call]:
        """Narrow the wide domains, and return the terms that waited for this."""
        waiting, self._waiting = self._waiting or [], None
        for _ in range(_NARROWING_ROUNDS if waiting else 0):
            before = self.problem.domains
            self.problem.domains = narrow_domains(self.problem)
            for term in waiting:
                shave(term, self.problem.domains)
            if self.problem.domains == before:
                break
        return waiting

    def add(self, constraint: Constraint) -> None:
        """Add a constraint of any kind, or its decomposition if it is not to be kept."""
        if not constraint.scope:
            if not constraint.allows(()):
                self.problem.constraints.append(FALSE)
        elif constraint.primitive or self._keep(constraint):
            self.problem.constraints.append(constraint)
            limits.CONSTRAINTS.check(len(self.problem.constraints), "the problem")
        elif all(self.problem.domains[x] for x in constraint.scope):
            constraint.decompose(self)

    def post_linear(self, terms: Iterable[tuple[int, int]], relation: str, bound: int) -> None:
        """Add a Linear on pairs of a variable and its factor. Variables may repeat."""
        self.add(normal.linear(terms, relation, bound))

    def post_table(self, scope: Sequence[int], tuples: Integers) -> None:
        """Add a Table of supports. Variables may repeat."""
        self.tables.spend(tuples.size)
        self.add(normal.table(scope, tuples))

    def scope(self, terms: Iterable[Term]) -> tuple[int, ...]:
        """A variable for each term."""
        return tuple(self.variable(term).x for term in terms)

    def terms(self, scope: Iterable[int]) -> list[Term]:
        """The variables as terms, in which a constant is an integer again."""
        domains, auxiliary = self.problem.domains, self.problem.auxiliary
        return [domains[x][0] if x in auxiliary and len(domains[x]) == 1 else Var(x) for x in scope]

    def expect(self, steps: int) -> None:
        """Announce a decomposition into so many parts, so that too many are refused at once."""
        self._steps += steps
        limits.PARTS.check(self._steps, "the problem")

    def bounds(self, term: Term) -> Span:
        return bounds(term, self.problem.domains)

    def domain(self, term: Term) -> Domain:
        return (term,) if isinstance(term, int) else self.problem.domains[self.variable(term).x]

    def auxiliary(self, values: Iterable[int]) -> Var:
        return Var(self.problem.auxiliary_variable(values))

    def variable(self, term: Term) -> Var:
        """A variable equal to the term. Equal terms get the same one."""
        if isinstance(term, Var):
            return term
        if isinstance(term, int):
            return Var(self.problem.constant(term))
        if term not in self._named:
            self._named[term] = self._define(term).x
        return Var(self._named[term])

    def _waits(self, term: Call) -> bool:
        """Whether a term on wide variables is better posted once they have been narrowed."""
        # A sum or a table has the same form whatever the domains, and it narrows them.
        return not (is_linear(term) or (term.op == "in" and isinstance(term.args[0], Var)))

    def _post(self, term: Call) -> None:
        if _is_clause(term):
            self.post_clause(term.args)
        elif term.op == "eq" and (self._equate(*term.args) or self._equate(*term.args[::-1])):
            pass
        elif (term.op != "and" or len(term.variables) <= 2) and (
            table := self.tables.relation(term)
        ):
            self.add(table)
        else:
            self._split(term)

    def _equate(self, result: Term, term: Term) -> bool:
        """Post `result == term` without an auxiliary variable, if that is easy."""
        if isinstance(result, Var) and variables(term) and result.x not in variables(term):
            graph = self.tables.graph(term, onto=self.problem.domains[result.x])
            if graph:
                self.add(Table((*variables(term), result.x), graph[0]))
                return True
        if isinstance(term, Call) and term.op == "element" and any(map(variables, term.args[2:])):
            self._post_element(term, self.variable(result))
            return True
        return False

    def _split(self, term: Call) -> None:
        match term:
            case Call("and", args):
                for arg in args:
                    self.post(arg)
            case Call("or", args):
                self.post_clause(args)
            case Call("in", (member, *constants)):
                rows = np.array(constants, dtype=np.int64)[:, None]
                self.add(Table((self.variable(member).x,), rows))
            case Call("lt" | "le" as op, (Call("abs", (value,)), right)):
                self.post(Call(op, call("max", value, call("neg", value)), right))
            case Call("lt" | "le" as op, (left, Call("abs", (value,)))):
                self.post_clause([Call(op, left, value), Call(op, left, call("neg", value))])
            case Call("lt" | "le" as op, (Call("max", args), right)):
                self.post(call("and", *(Call(op, arg, right) for arg in args)))
            case Call("lt" | "le" as op, (left, Call("min", args))):
                self.post(call("and", *(Call(op, left, arg) for arg in args)))
            case _:
                self._post_comparison(term)

    def _post_comparison(self, term: Call) -> None:
        terms, constant = self.linear(*linear_form(term))
        if len(terms) == 2 and not is_linear(term):  # it may now be small enough for a table
            self.post(Call(term.op, weighted(terms), -constant))
        else:
            self.post_linear(terms, _RELATIONS[term.op], -constant - (term.op == "lt"))

    def post_clause(self, options: Sequence[Term]) -> None:
        spans = [self.bounds(option) for option in options]
        if (1, 1) in spans:
            return
        possible = [option for option, span in zip(options, spans, strict=True) if span[1]]
        if len(possible) == 1:
            self.post(possible[0])
        else:
            self._add_clause(map(self._literal, possible))

    def _add_clause(self, literals: Iterable[Literal]) -> None:
        chosen: dict[int, Literal] = {}
        for literal in dict.fromkeys(literals):
            x, value, equal = literal
            if x in chosen:  # a clause names each variable once
                test = Call("eq" if equal else "ne", Var(x), value)
                literal = (self.variable(test).x, 0, False)
            chosen[literal[0]] = literal
        self.add(normal.clause(chosen.values(), self.problem.domains))

    def _post_element(self, term: Call, result: Var) -> None:
        index, start, *items = term.args
        assert isinstance(start, int)
        xs = [self.variable(item).x for item in items]
        self.problem.element(xs, self.variable(index).x, result.x, start)

    def _literal(self, term: Term) -> Literal:
        return plain_literal(term) or (self.variable(term).x, 0, False)

    def linear(self, parts: dict[Term, int], constant: int) -> tuple[Pairs, int]:
        """Pairs of a variable and its factor, and a constant, that add up to a linear form."""
        terms = []
        for part, factor in parts.items():
            if isinstance(part, Call) and part.op == "mul" and not self.tables.graph(part):
                inner, shift = self.linear(
                    *sum_form([(arithmetic.long_product(self, part.args), factor)])
                )
                terms += inner
                constant += shift
            else:
                terms.append((self.variable(part).x, factor))
        return terms, constant

    def nameable(self, term: Term) -> bool:
        """Whether one variable can hold all the term's values."""
        return isinstance(term, Var) or self.width(term) < limits.DOMAIN_SIZE.most

    def width(self, term: Term) -> int:
        low, high = self.bounds(term)
        return high - low

    def _define(self, term: Call) -> Var:
        if not all(self.problem.domains[x] for x in term.variables):
            return self.auxiliary([0])
        low, high = self.bounds(term)
        if low == high:
            return self.variable(low)
        if _is_clause(term) or not self.tables.graph(term):
            if (simpler := self._simpler(term)) is not None:
                return self.variable(simpler)
            if term.op != "pow":
                result = self.auxiliary(range(low, high + 1))
                self._constrain(result, term)
                return result
        graph = self.tables.graph(term) or self.tables.graph(term, forced=True)
        assert graph is not None
        return self._tabulated(term, *graph)

    def _tabulated(self, term: Call, rows: Integers, image: Domain) -> Var:
        """A variable for the term, whose arguments and values are the rows."""
        result = self.auxiliary(image)
        self.add(Table((*term.variables, result.x), rows))
        return result

    def _simpler(self, term: Call) -> Term | None:
        """An equal term that is nearer to what `_constrain` and tables can state."""
        match term:
            case Call("div" | "mod" | "pow" | "abs" | "in" as op, args) if parts := [
                arg for arg in args if isinstance(arg, Call) and self.nameable(arg)
            ]:
                return Call(op, *(self.variable(arg) if arg in parts else arg for arg in args))
            case Call("add" | "mul") if not is_linear(term):
                terms, constant = self.linear(*linear_form(term))
                return total([weighted(terms), constant]) if constant else weighted(terms)
            case Call("pow", (base, int(exponent))) if 1 <= exponent <= 64:
                return call("mul", *[base] * exponent)
            case Call("abs", (value,)):
                return call("max", value, call("neg", value))
            case Call("if", (test, then, otherwise)) if self.width(term) < limits.WIDE:
                return Call("element", self.variable(test), 0, otherwise, then)
            case Call("in", (member, *constants)):
                return Call("or", *(Call("eq", member, constant) for constant in constants))
            case Call("eq") if not is_linear(term):
                terms, constant = self.linear(*linear_form(term))
                return Call("eq", weighted(terms), -constant)
            case Call("eq", (left, right)) if not plain_literal(term):
                return Call("and", Call("le", left, right), Call("le", right, left))
            case Call("ne", args) if not plain_literal(term):
                return Call("eq", self.variable(Call("eq", *args)), 0)
        return None

    def _constrain(self, result: Var, term: Call) -> None:
        holds, fails = (result.x, 1, True), (result.x, 0, True)
        match term:
            case Call("element"):
                self._post_element(term, result)
            case Call("or" | "eq" | "ne" as op, args):
                self._disjunction(holds, args if op == "or" else [term])
            case Call("and", args):
                self._disjunction(fails, [negation(arg) for arg in args])
            case Call("lt" | "le"):
                self._reify(result.x, 1, term)
            case Call("min" | "max" as op, args):
                pairs = [(arg, result) if op == "max" else (result, arg) for arg in args]
                for less, more in pairs:  # not `call`, which would demand that they are defined
                    self.post(Call("le", less, more))
                self.post_clause([Call("le", more, less) for less, more in pairs])
            case Call("if", (test, then, otherwise)):
                arithmetic.branch(
                    self, result, then, otherwise, call("sub", 1, self.variable(test))
                )
                arithmetic.branch(self, result, otherwise, then, self.variable(test))
            case Call("div" | "mod"):
                arithmetic.division(self, result, term)
            case _:
                terms, constant = self.linear(*sum_form([(term, 1), (result, -1)]))
                self.post_linear(terms, "==", -constant)

    def _reify(self, x: int, value: int, comparison: Call) -> None:
        """The 0/1 variable `x` has the value exactly when the comparison holds."""
        linear = self._as_linear(comparison)
        self.add(ConditionalLinear.of([(x, value)], linear))
        self.add(ConditionalLinear.of([(x, 1 - value)], linear.negated()))

    def _as_linear(self, comparison: Call) -> Linear:
        """Its scope may repeat a variable."""
        terms, constant = self.linear(*linear_form(comparison))
        scope, factors = tuple(x for x, _ in terms), tuple(factor for _, factor in terms)
        return Linear(
            scope, factors, _RELATIONS[comparison.op], -constant - (comparison.op == "lt")
        )

    def _disjunction(self, result: Literal, options: Sequence[Term]) -> None:
        """`result` holds exactly when one of the options does."""
        literals = [self._literal(option) for option in options]
        self._add_clause([_opposite(result), *literals])
        for literal in literals:
            self._add_clause([result, _opposite(literal)])


def plain_literal(term: Term) -> Literal | None:
    match term:
        case Call("eq" | "ne" as op, (Var(x), int(value)) | (int(value), Var(x))):
            return x, value, op == "eq"
    return None


def _opposite(literal: Literal) -> Literal:
    return literal[0], literal[1], not literal[2]


def _is_clause(term: Call) -> bool:
    distinct = len(term.args) == len(term.variables) > 2
    return term.op == "or" and distinct and all(map(plain_literal, term.args))
