"""Our scorer, kept in step with the domains of a host solver."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from acebridge.engine.scorer import Scorer
from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.hosting.host import Decision, Domains, Host, Values
from acebridge_problems import Opaque, Problem
from acebridge_problems.domains import domain_of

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
        for described in _descriptions(problem, domains):
            self.scorer = Scorer(described, heuristic, seed, propagation)
            if self.covers(domains):
                break
        self.begin(domains)

    def covers(self, domains: Domains) -> bool:
        """Whether the scorer has each of the host's values."""

        def has(x: int, values: Values) -> bool:
            if self.scorer.is_wide(x):
                low, high = self.scorer.bounds(x)
                return low <= values[0] and values[-1] <= high
            return all(map(set(self.scorer.values(x)).__contains__, values))

        return all(has(x, values) for x, values in enumerate(domains) if values)

    def begin(self, domains: Domains) -> None:
        """`domains` are the host's at the root, each in rising order."""
        self.domains = list(domains)
        self.by_bounds = {
            x
            for x, values in enumerate(domains)
            if values and (isinstance(values, range) or self.scorer.is_wide(x))
        }
        """The variables of which we read only the bounds, and so decide only on a bound."""
        self._listed: dict[int, Any] = {}
        self._bounded: dict[int, Any] = {}
        """These two hold the handles of the unassigned variables."""
        self._trail: list[tuple[int, Values]] = []
        for x, values in enumerate(domains):
            if x in self.by_bounds:
                self._narrow_bounds(x, values[0], values[-1])
            if len(values) > 1:
                self._unassigned(x)[x] = self.host.handles[x]
        listed = [x for x, values in enumerate(domains) if values and x not in self.by_bounds]
        self.scorer.narrow(listed, domains)

    def _unassigned(self, x: int) -> dict[int, Any]:
        return self._bounded if x in self.by_bounds else self._listed

    def choose(self, x: int = -1) -> Decision | None:
        """None once every variable that we follow is assigned."""
        decision = self.scorer.choose(x)
        if decision is None or x >= 0 or decision[0] in self._listed:
            return decision
        x, value = decision
        if x not in self._bounded:
            return None
        low, high = self.domains[x][0], self.domains[x][-1]
        return x, low if value - low <= high - value else high

    def host_has(self, x: int, value: int) -> bool:
        """As far as we follow the variable, which was unassigned before."""
        if x in self.by_bounds:
            low, high = self.host.bounds(self._bounded[x])
            return low <= value <= high
        return value in self.host.values(self._listed[x], [value])

    def enter(self, x: int, value: int, positive: bool) -> bool:
        """The host has propagated this decision. False if our nogoods make it a dead end."""
        self.branch(x, value, positive)
        if positive:
            self._trail.append((x, self.domains[x]))
            self.domains[x] = [value]
            self._unassigned(x).pop(x, None)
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
        scorer = self.scorer
        self.path.append((x, value, positive, len(self._trail)))
        if x in self.by_bounds and scorer.is_wide(x) and value not in scorer.bounds(x):
            # The host took an inner value, from a hint. The scorer can only decide on a bound.
            scorer.refute(x, scorer.bounds(x)[0])
            scorer.narrow_bounds(x, value, value)
        elif positive:
            scorer.assign(x, value)
        else:
            scorer.refute(x, value)

    def settle(self) -> bool:
        """Read the host's changes, and hand it ours, until there are none."""
        while self._read():
            if not (self.obeys_nogoods or self._enforce):
                return True
            if (changed := self.scorer.prune(self._enforce)) is None:
                return False
            for x in self._bounded:
                if self.scorer.bounds(x) != (self.domains[x][0], self.domains[x][-1]):
                    changed.add(x)
            if not changed:
                return True
            if not all(map(self._hand_over, sorted(changed))):
                return False
        return False

    def _hand_over(self, x: int) -> bool:
        if x in self._bounded:
            return self.host.restrict(x, *self.scorer.bounds(x))
        if x in self._listed:
            kept = set(self.scorer.values(x))
            return self.host.remove(x, [value for value in self.domains[x] if value not in kept])
        return True

    def _read(self) -> bool:
        """Only a domain whose size has changed is listed. False if our nogoods leave one empty."""
        size, values, domains, listed = self.host.size, self.host.values, self.domains, self._listed
        changed = [x for x, handle in listed.items() if size(handle) != len(domains[x])]
        for x in changed:
            self._trail.append((x, before := domains[x]))
            domains[x] = left = values(listed[x], before)
            if len(left) < 2:
                del listed[x]
                if not left:
                    raise RuntimeError(LOST)
        self.scorer.narrow(changed, domains)
        for x, handle in list(self._bounded.items()):
            low, high = self.host.bounds(handle)
            if low != domains[x][0] or high != domains[x][-1]:
                self._trail.append((x, domains[x]))
                if low == high:
                    del self._bounded[x]
                if not self._narrow_bounds(x, low, high):
                    return False
        return True

    def _narrow_bounds(self, x: int, low: int, high: int) -> bool:
        self.domains[x] = values = range(low, high + 1)
        if self.scorer.is_wide(x):
            return self.scorer.narrow_bounds(x, low, high)
        if not any(value in values for value in self.scorer.values(x)):
            return False
        self.scorer.narrow([x], self.domains)
        return True

    def retract(self) -> Decision | None:
        """Undo the path down to its last assignment, that one too, and return it."""
        for depth in range(len(self.path) - 1, -1, -1):
            x, value, positive, _ = self.path[depth]
            if positive:
                self._undo(depth)
                return x, value
        return None

    def _undo(self, depth: int) -> None:
        top, domains = self.path[depth][3], self.domains
        for x, before in reversed(self._trail[top:]):
            if len(domains[x]) < 2:
                self._unassigned(x)[x] = self.host.handles[x]
            domains[x] = before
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


def _descriptions(problem: Problem, domains: Domains) -> Iterator[Problem]:
    """The description; then the same on the host's domains, where a variable that we cannot follow
    is fixed; and last only its constraint graph, which can rule out none of the host's values."""
    if all(domains):
        yield problem
    fitted = [domain_of(own or [0]) for own in domains] + problem.domains[len(domains) :]
    unread = {x for x, own in enumerate(domains) if not own}
    wider = [c for c in problem.constraints if len(c.scope) > 1]
    links = [Opaque(tuple(dict.fromkeys(c.scope))) for c in wider]
    kept = [c if unread.isdisjoint(c.scope) else link for c, link in zip(wider, links, strict=True)]
    yield replace(problem, domains=fitted, constraints=kept)
    yield replace(problem, domains=fitted, constraints=[*links])
