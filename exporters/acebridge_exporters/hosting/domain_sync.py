"""Our scorer, kept in step with the domains of a host solver."""

import math
from dataclasses import replace

from acebridge.engine.scorer import Scorer
from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.hosting.host import Decision, Domains, Host
from acebridge_problems import Opaque, Problem
from acebridge_problems.domains import domain_of
from acebridge_problems.limits import WIDE

LOST = "the solver changed its search in a way that we cannot follow"


class DomainSync:
    """The path of the host's search and the domains at its end. It never narrows the host by
    the description, which may be partial or wrong, unless it is told to `enforce` that."""

    def __init__(
        self,
        host: Host,
        domains: Domains,
        problem: Problem,
        heuristic: Heuristic,
        seed: int,
        propagation: Propagation = "arc",
        enforce: bool = False,
    ) -> None:
        self.host, self._enforce = host, enforce
        self._keeps_nogoods = bool(heuristic.restarts and heuristic.restarts.nogoods)
        self._cutoffs = heuristic.restarts.cutoffs() if heuristic.restarts else iter([math.inf])
        self._failures_left: float = next(self._cutoffs)
        self.obeys_nogoods = False
        self.path: list[tuple[int, int, bool, int]] = []
        """Each decision's variable, value and sign, and the length of the trail before it."""
        holds = all(domains) and max(map(len, problem.domains), default=0) <= WIDE
        if holds:
            self.scorer = Scorer(problem, heuristic, seed, propagation)
        if not holds or not self.covers(domains):
            self.scorer = Scorer(_fitted(problem, domains), heuristic, seed, propagation)
        self.begin(domains)

    def covers(self, domains: Domains) -> bool:
        """Whether the scorer has each of the host's values."""
        return all(set(own) <= set(self.scorer.values(x)) for x, own in enumerate(domains))

    def begin(self, domains: Domains) -> None:
        self.domains = list(domains)
        self.free = {x: self.host.handles[x] for x, own in enumerate(domains) if len(own) > 1}
        self._trail: list[tuple[int, list[int]]] = []
        self.scorer.narrow([x for x, own in enumerate(domains) if own], domains)

    def choose(self, x: int = -1) -> Decision | None:
        """None once every variable that we follow is assigned."""
        decision = self.scorer.choose(x)
        return decision if decision and (x >= 0 or decision[0] in self.free) else None

    def enter(self, x: int, value: int, positive: bool) -> bool:
        """The host has propagated this decision. False if our nogoods make it a dead end."""
        self.branch(x, value, positive)
        if positive:
            self._trail.append((x, self.domains[x]))
            self.domains[x] = [value]
            self.free.pop(x, None)
        if self.settle():
            return True
        self._undo(len(self.path) - 1)
        self.fail(x, value, positive)
        return False

    def fail(self, x: int, value: int, positive: bool) -> None:
        """This decision was a dead end in the host."""
        self.branch(x, value, positive)
        self.scorer.fail()
        self._failures_left -= 1

    def branch(self, x: int, value: int, positive: bool) -> None:
        self.path.append((x, value, positive, len(self._trail)))
        (self.scorer.assign if positive else self.scorer.refute)(x, value)

    def settle(self) -> bool:
        """Read the host's changes, and hand it ours, until there are none."""
        self._read()
        while self.obeys_nogoods or self._enforce:
            changed = self.scorer.prune(self._enforce)
            if not changed:
                return changed is not None
            for x in sorted(changed & self.free.keys()):
                kept = set(self.scorer.values(x))
                if not self.host.remove(x, [v for v in self.domains[x] if v not in kept]):
                    return False
            self._read()
        return True

    def _read(self) -> None:
        """Only a domain whose size has changed is read."""
        size, values, domains, free = self.host.size, self.host.values, self.domains, self.free
        changed = [x for x, handle in free.items() if size(handle) != len(domains[x])]
        for x in changed:
            self._trail.append((x, before := domains[x]))
            domains[x] = left = values(free[x], before)
            if len(left) < 2:
                del free[x]
                if not left:
                    raise RuntimeError(LOST)
        self.scorer.narrow(changed, domains)

    def retract(self) -> Decision | None:
        """Undo the path down to its last assignment, that one too, and return it."""
        for depth in range(len(self.path) - 1, -1, -1):
            x, value, positive, _ = self.path[depth]
            if positive:
                self._undo(depth)
                return x, value
        return None

    def _undo(self, depth: int) -> None:
        top, domains, free = self.path[depth][3], self.domains, self.free
        for x, before in reversed(self._trail[top:]):
            domains[x] = before
            if x not in free and len(before) > 1:
                free[x] = self.host.handles[x]
        del self._trail[top:], self.path[depth:]
        self.scorer.backtrack(depth)

    @property
    def restart_is_due(self) -> bool:
        return self._failures_left <= 0

    def stop_restarting(self) -> None:
        """From the first solution on, a restart would find solutions twice."""
        self._failures_left = math.inf

    def restart(self, refuted: Decision) -> None:
        """Go back to the root instead of refuting what `retract` gave."""
        self.branch(*refuted, False)
        self.scorer.restart(self._keeps_nogoods)
        self.obeys_nogoods = self._keeps_nogoods
        self._undo(0)
        self._failures_left = next(self._cutoffs)


def _fitted(problem: Problem, domains: Domains) -> Problem:
    """The description on the host's own domains. A variable that we cannot follow is fixed."""
    fitted = [domain_of(own or [0]) for own in domains] + problem.domains[len(domains) :]
    unread = {x for x, own in enumerate(domains) if not own}
    constraints = [
        c if unread.isdisjoint(c.scope) else Opaque(c.scope)
        for c in problem.constraints
        if len(c.scope) > 1
    ]
    return replace(problem, domains=fitted, constraints=constraints)
