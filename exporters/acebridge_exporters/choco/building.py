"""Building a Problem in Choco.

An exception in Java ends the process, so nothing here may pass Choco what it would refuse.
"""

from collections.abc import Callable
from typing import Any

import pychoco._backend as java
from pychoco._utils import make_int_2d_array, make_intvar_array
from pychoco.model import Model

import acebridge_problems as ap
from acebridge_exporters.hosting.posting import allows_loops, tasks_of, unknown_kind
from acebridge_exporters.hosting.tables import with_tables_listed
from acebridge_problems import ANY, Constraint, Domain, Problem
from acebridge_problems.domains import contains, magnitude
from acebridge_problems.limits import Limit

VALUES = Limit(21_474_836, "in absolute value, for Choco")
SUMS = Limit(2**31 - 2, "in absolute value, for Choco")
SPAN = Limit(2**24, "between the smallest and largest value of a domain with holes")
_ENUMERATED = 2**16
"""As in Choco, a longer range keeps only its bounds."""


def build(
    problem: Problem, whole_cliques: bool, check_time: Callable[[], None] = lambda: None
) -> list[Any]:
    """The variables of a new model. The problem is `postable`."""
    _check_range(problem)
    builder = _Builder(problem, whole_cliques)
    for c in with_tables_listed(problem):
        check_time()
        builder.post(c)
    # Propagation fixes the variables that posting has added, so no search needs to see them.
    vars(builder.model)["_variables"] = {id(each): each for each in builder.variables}
    return builder.variables


def _check_range(problem: Problem) -> None:
    for name, domain in zip(problem.names, problem.domains, strict=True):
        VALUES.check(magnitude(domain), f"{problem.name}: a value")
        if not isinstance(domain, range):
            SPAN.check(domain[-1] - domain[0], f"{problem.name}: variable {name}")
    for c in problem.constraints:
        if isinstance(c, ap.Linear | ap.ConditionalLinear):
            largest = max([c.reach(problem.domains), *map(abs, c.coefficients)])
            SUMS.check(largest, f"{problem.name}: a sum")
        elif isinstance(c, ap.Element):
            VALUES.check(abs(c.start), f"{problem.name}: the first index of an element")


class _Builder:
    def __init__(self, problem: Problem, whole_cliques: bool) -> None:
        self.model: Any = Model()
        self.domains, self._whole_cliques = problem.domains, whole_cliques
        self.variables = [self._variable(domain) for domain in problem.domains]
        self._literals: dict[tuple[int, int, bool], Any] = {}
        self._relations: dict[int, tuple[Any, Any]] = {}

    def _variable(self, domain: Domain) -> Any:
        if domain[0] == 0 and domain[-1] == 1:
            return self.model.boolvar()
        if isinstance(domain, range):
            return self.model.intvar(
                domain[0], domain[-1], bounded_domain=len(domain) > _ENUMERATED
            )
        return self.model.intvar(list(domain))

    def _all(self, scope: tuple[int, ...]) -> list[Any]:
        return [self.variables[x] for x in scope]

    def _literal(self, x: int, value: int, equal: bool = True) -> Any:
        model, variable, key = self.model, self.variables[x], (x, value, equal)
        if key in self._literals:
            return self._literals[key]
        if not contains(self.domains[x], value):
            literal = model.boolvar(not equal)
        elif variable.get_type() == "BoolVar":
            literal = variable if value == equal else model.bool_not_view(variable)
        else:
            literal = model.arithm(variable, "=" if equal else "!=", value).reify()
        return self._literals.setdefault(key, literal)

    def post(self, c: Constraint) -> None:
        if (made := self._constraint(c)) is not None:
            made.post()

    def _constraint(self, c: Constraint) -> Any:
        """None if nothing is left to post."""
        model, scope = self.model, self._all(c.scope)
        match c:
            case _ if not scope:
                return None if c.allows([]) else self._false()
            case ap.Table():
                return self._table(c)
            case ap.AllDifferent():
                whole = self._whole_cliques and len(scope) > 2
                return model.all_different(scope, "AC" if whole else "NEQS")
            case ap.Clause():
                return model.or_(list(map(self._literal, c.scope, c.values, c.equal)))
            case ap.Linear():
                relation = c.relation.replace("==", "=")
                return model.scalar(scope, list(c.coefficients), relation, c.bound)
            case ap.Element():
                index, result, *items = scope
                if all(len(self.domains[x]) == 1 for x in c.scope[2:]):
                    items = [self.domains[x][0] for x in c.scope[2:]]
                return model.element(result, items, index, c.start)
            case ap.ConditionalLinear():
                unmet = [
                    self._literal(*each, False) for each in zip(c.conditions, c.values, strict=True)
                ]
                consequence = self._constraint(c.consequence)
                return consequence and model.or_([*unmet, consequence.reify()])
            case ap.ExactlyOne():
                return model.sum(list(map(self._literal, c.scope, c.values)), "=", 1)
            case ap.Maximum():
                return model.max(scope[0], scope[1:])
            case ap.Minimum():
                return model.min(scope[0], scope[1:])
            case ap.Product():
                return model.times(scope[1], scope[2], scope[0])
            case ap.Division():
                return model.div(scope[1], scope[2], scope[0])
            case ap.Modulo():
                return model.mod(scope[1], scope[2], scope[0])
            case ap.NoOverlap() | ap.Cumulative():
                return self._resource(c)
            case ap.NoOverlap2D():
                return model.diff_n(*map(self._all, (c.xs, c.ys, c.widths, c.heights)))
            case ap.Circuit() if allows_loops(c, self.domains):
                length = model.intvar(0 if c.may_be_empty else 2, len(scope))
                return model.sub_circuit(scope, c.start, length)
            case ap.Circuit():
                return model.circuit(scope, c.start)
            case ap.Cardinality():
                return self._cardinality(c)
            case ap.Lex():
                order = model.lex_less if c.strict else model.lex_less_eq
                return order(self._all(c.left), self._all(c.right))
            case ap.Inverse():
                lists = self._all(c.forward), self._all(c.backward)
                return model.inverse_channeling(*lists, c.backward_start, c.forward_start)
        raise unknown_kind(c, "choco")

    def _false(self) -> Any:
        return self.model.arithm(self.model.intvar(0), "=", 1)

    def _table(self, c: ap.Table) -> Any:
        model = self.model
        if not len(c.tuples):
            return self._false()
        if id(c.tuples) not in self._relations:  # copying one to Java is most of the set-up
            plain = ANY not in c.tuples and abs(c.tuples).max() <= VALUES.most
            copy = make_int_2d_array(c.tuples.tolist()) if plain else None
            self._relations[id(c.tuples)] = c.tuples, copy
        if (copy := self._relations[id(c.tuples)][1]) is not None:
            scope = make_intvar_array(self._all(c.scope))
            java.post(java.table(model._handle, scope, copy, True, "CT+"))
            return None
        rows = [
            [self._literal(x, a) for x, a in zip(c.scope, row, strict=True) if a != ANY]
            for row in c.tuples.tolist()
        ]
        return model.or_([model.and_(row or [model.boolvar(True)]).reify() for row in rows])

    def _resource(self, c: ap.NoOverlap | ap.Cumulative) -> Any:
        """An absent task is one of height 0."""
        model, variables = self.model, self.variables
        tasks, heights = [], []
        for start, size, presence, demand in tasks_of(c, self.domains):
            sizes = self.domains[size]
            tasks.append(model.task(variables[start], variables[size] if sizes[1:] else sizes[0]))
            if demand is None:
                heights.append(variables[presence])
            elif self.domains[presence][0]:
                heights.append(variables[demand])
            else:
                heights.append(model.intvar(0, self.domains[demand][-1]))
                model.times(variables[presence], variables[demand], heights[-1]).post()
        capacity = variables[c.capacity] if isinstance(c, ap.Cumulative) else model.intvar(1)
        return model.cumulative(tasks, heights, capacity) if tasks else None

    def _cardinality(self, c: ap.Cardinality) -> Any:
        model, counts = self.model, []
        for low, high in zip(self._all(c.lows), self._all(c.highs), strict=True):
            counts.append(model.intvar(0, len(c.items)))
            model.arithm(low, "<=", counts[-1]).post()
            model.arithm(counts[-1], "<=", high).post()
        return model.global_cardinality(self._all(c.items), list(c.values), counts)
