"""A heuristic as a python-constraint solver. The model's own constraints do all the checking."""

import warnings
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import constraint as pc

from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.hosting.domain_sync import DomainSync
from acebridge_exporters.hosting.host import Decision, Domains, Report, Values, values_or_bounds
from acebridge_exporters.hosting.probing import needs_constraints
from acebridge_exporters.python_constraint import stock
from acebridge_exporters.python_constraint.reading import Reading
from acebridge_exporters.python_constraint.stock import Arguments, Constraints, Solution
from acebridge_problems import InputError, Problem


class Counter:
    """Nodes and failures. A subclass may raise from either method to stop the search."""

    nodes = failures = 0

    def node(self) -> None:
        self.nodes += 1

    def failure(self) -> None:
        self.failures += 1


class Checker:
    """The host: forward checking on copies of the domains. A last value is assigned at once."""

    size = staticmethod(len)

    def __init__(
        self, values: list[dict[int, Hashable]], constraints: Mapping[Hashable, Constraints]
    ) -> None:
        self._keys, self._values = list(constraints), values
        self._rules = list(constraints.values())
        self.handles = [pc.Domain(own.values()) for own in values]
        for domain, own in zip(self.handles, values, strict=True):
            domain.code = {value: code for code, value in own.items()}.__getitem__
        self._domains = dict(zip(self._keys, self.handles, strict=True))
        self.assignments: Solution = {}
        self.unassigned = dict(enumerate(self.handles))
        self.has_raised = False
        """Whether a constraint raised an exception, and so was not enforced."""
        self._assigned: list[int] = []
        self._levels: list[tuple[int, list[Any]]] = []

    def values(self, domain: Any, before: Values) -> list[int]:
        return list(map(domain.code, domain))

    def bounds(self, domain: Any) -> tuple[int, int]:
        return min(map(domain.code, domain)), max(map(domain.code, domain))

    def domains(self) -> Domains:
        return [
            values_or_bounds(*self.bounds(own), len(own), partial(sorted, self.values(own, [])))
            for own in self.handles
        ]

    def restrict(self, x: int, low: int, high: int) -> bool:
        return self.remove(x, [a for a in self.values(self.handles[x], []) if not low <= a <= high])

    def push(self) -> None:
        domains = list(self.unassigned.values())
        self._levels.append((len(self._assigned), domains))
        for domain in domains:
            domain.pushState()

    def pop(self) -> None:
        count, domains = self._levels.pop()
        for domain in domains:
            domain.popState()
        while len(self._assigned) > count:
            x = self._assigned.pop()
            self.unassigned[x] = self.handles[x]
            del self.assignments[self._keys[x]]

    def assign(self, x: int, value: int) -> bool:
        return self._check(x, self._values[x][value]) and self.close()

    def hide(self, x: int, value: int) -> None:
        self.handles[x].hideValue(self._values[x][value])

    def remove(self, x: int, values: list[int]) -> bool:
        for value in values:
            if self._values[x][value] in self.handles[x]:
                self.hide(x, value)
        return bool(self.handles[x]) and self.close()

    def close(self) -> bool:
        """Assign every variable that has one value left."""
        while last := [x for x, domain in self.unassigned.items() if len(domain) < 2]:
            for x in sorted(last):
                if not (self.handles[x] and self._check(x, self.handles[x][0])):
                    return False
        return True

    def _check(self, x: int, value: Hashable) -> bool:
        domains, assignments = self._domains, self.assignments
        assignments[self._keys[x]] = value
        self._assigned.append(x)
        del self.unassigned[x]
        for rule, scope in self._rules[x]:
            try:
                if not rule(scope, domains, assignments, True):
                    return False
            except Exception:
                # In the stock solver's order, other constraints may keep it from these values.
                self.has_raised = True
                while len(assignments) > len(self._assigned):  # a value that it was trying
                    assignments.popitem()
        return True


class DepthFirst:
    """Depth-first search. The host has one level for each decision on the sync's path."""

    def __init__(self, host: Checker, counter: Counter, report: Report) -> None:
        self._host, self._counter, self._report = host, counter, report

    def solutions(
        self, problem: Problem, heuristic: Heuristic, seed: int, propagation: Propagation
    ) -> Iterator[Solution]:
        host = self._host
        if not host.close():
            self._counter.failure()
            return
        domains = host.domains()
        enforce = propagation != "forward"
        self._sync = sync = DomainSync(
            host, domains, problem, heuristic, seed, propagation, enforce
        )
        alive = self._counted(sync.settle())
        while True:
            if alive and (decision := sync.choose()):
                self._report.probes = int(sync.scorer.state.probes)
                self._report.probe_failures = int(sync.scorer.state.probe_failures)
                alive = self._try(decision, True)
                continue
            if alive:
                sync.stop_restarting()
                yield from self._complete()
            while refuted := self._retract():
                # The next value of a variable with only bounds may be a hole in its domain.
                k_way = heuristic.branching == "k-way" and refuted[0] not in sync.by_bounds
                if not k_way or len(host.handles[refuted[0]]) > 1:
                    break
            else:
                return
            if sync.restart_is_due:
                alive = self._restart(refuted)
            elif k_way:
                host.push()
                host.hide(*refuted)
                sync.branch(*refuted, False)
                alive = self._try(sync.choose(refuted[0]) or refuted, True)
            else:
                alive = self._try(refuted, False)

    def _try(self, decision: Decision, positive: bool) -> bool:
        host, (x, value) = self._host, decision
        self._counter.node()
        host.push()
        if host.assign(x, value) if positive else host.remove(x, [value]):
            return self._counted(self._sync.enter(x, value, positive))
        self._sync.fail(x, value, positive)
        return self._counted(False)

    def _counted(self, alive: bool) -> bool:
        if not alive:
            self._counter.failure()
        return alive

    def _retract(self) -> Decision | None:
        depth = len(self._sync.path)
        refuted = self._sync.retract()
        for _ in range(depth - len(self._sync.path)):
            self._host.pop()
        return refuted

    def _restart(self, refuted: Decision) -> bool:
        for _ in self._sync.path:
            self._host.pop()
        self._sync.restart(refuted)
        self._report.restarts += 1
        return self._counted(self._sync.settle())

    def _complete(self) -> Iterator[Solution]:
        """The solutions below this node. Only variables that we cannot follow are unassigned."""
        host = self._host
        if not host.unassigned:
            yield host.assignments.copy()
            return
        x = min(host.unassigned, key=lambda y: (len(host.handles[y]), y))
        for value in sorted(host.values(host.handles[x], [])):
            self._counter.node()
            host.push()
            if self._counted(host.assign(x, value)):
                yield from self._complete()
            host.pop()


def solutions(
    arguments: Arguments,
    reading: Reading,
    search: Callable[[Checker], Iterator[Solution]],
) -> Iterator[Solution]:
    """The stock solver's solutions, in the order in which `search` finds them."""
    domains, _, vconstraints = arguments
    stand_ins, columns = stock.stand_ins(arguments), stock.column_order(arguments)
    rules = {
        key: [(stand_ins.get((id(rule), *scope), rule), scope) for rule, scope in vconstraints[key]]
        for key in domains
    }
    repeats = sum(map(len, domains.values())) > sum(map(len, reading.values))
    host = Checker(reading.values, rules)
    for solution in search(host):
        if stand_ins or repeats or host.has_raised:
            yield from stock.confirmed(solution, arguments)
        else:
            yield {key: solution[key] for key in columns}


class HeuristicSolver(pc.Solver):  # type: ignore[misc]
    """`counter` and `report` describe the last search."""

    def __init__(
        self,
        heuristic: Heuristic,
        report: Report,
        propagation: Propagation = "forward",
        decision_variables: Collection[Hashable] | None = None,
        seed: int = 0,
    ) -> None:
        if propagation not in ("forward", "arc", "global"):
            raise InputError(f"propagation must be forward, arc or global, not {propagation!r}")
        self._heuristic, self._propagation, self._seed = heuristic, propagation, seed
        self._decision_variables = None if decision_variables is None else set(decision_variables)
        self.counter, self.report = Counter(), report

    def getSolutionIter(
        self,
        domains: Mapping[Hashable, Any],
        constraints: Constraints,
        vconstraints: Mapping[Hashable, Constraints],
    ) -> Iterator[Solution]:
        reads = needs_constraints(self._heuristic) or self._propagation != "forward"
        try:
            reading = Reading(domains, constraints if reads else [])
        except InputError as error:
            note = f"the stock solver searches, since {error}"
            warnings.warn(note, stacklevel=2)
            self.report.adapted += (note,)
            return stock.solutions((domains, constraints, vconstraints))
        if (chosen := self._decision_variables) is not None:
            if unknown := chosen - domains.keys():
                raise InputError(f"the model has no variable {unknown.pop()!r}")
            reading.problem.auxiliary = {x for x, key in enumerate(domains) if key not in chosen}
        self.counter = Counter()

        def search(host: Checker) -> Iterator[Solution]:
            depth_first = DepthFirst(host, self.counter, self.report)
            return depth_first.solutions(
                reading.problem, self._heuristic, self._seed, self._propagation
            )

        return solutions((domains, constraints, vconstraints), reading, search)

    def getSolution(self, *model: Any) -> Solution | None:
        return next(self.getSolutionIter(*model), None)

    def getSolutions(self, *model: Any) -> list[Solution]:
        return list(self.getSolutionIter(*model))
