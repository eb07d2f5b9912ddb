"""Deciding for a host that runs its own binary search, and tells us nothing about it.

The host keeps one backtrackable integer for us, the *mark*. From it and from the last decision
we work out every dead end since the last call, so the history metrics miss none.
"""

from enum import Enum, auto

from acebridge.heuristic import Heuristic
from acebridge.solver import Propagation
from acebridge_exporters.hosting.domain_sync import LOST, DomainSync
from acebridge_exporters.hosting.host import Decision, Domains, Report, SearchingHost
from acebridge_exporters.hosting.probing import check_description, needs_constraints, probed
from acebridge_problems import Problem

_ROOT, _BELOW_LEAF = 0, -1


class Order(Enum):
    """What the host is to do, when it is not to branch on a Decision."""

    TAKE_OVER = auto()
    FAIL = auto()
    RESTART = auto()


class SearchTracker:
    """`depth` is the number of assignments after which the host's own search takes over."""

    def __init__(
        self,
        host: SearchingHost,
        heuristic: Heuristic,
        description: Problem | None,
        report: Report,
        seed: int = 0,
        propagation: Propagation = "arc",
        depth: int | None = None,
    ) -> None:
        check_description(description, len(host.handles))
        self._host, self._heuristic, self._description = host, heuristic, description
        self._report, self._seed, self._depth = report, seed, depth
        self._propagation = propagation
        self._sync: DomainSync | None = None
        self._offered: Decision | None = None
        self.restarting = False
        """The next root is that of our own restart, so our nogoods still hold there."""
        self._root: Domains = []

    def decide(self) -> Decision | Order:
        mark, sync = self._host.get_mark(), self._sync
        if mark == _BELOW_LEAF:
            return Order.TAKE_OVER
        if mark == _ROOT or sync is None:
            return self._at_root()
        return self._catch_up(sync, mark - 1) or self._offer(sync)

    def _offer(self, sync: DomainSync) -> Decision | Order:
        if self._depth is None or sum(step[2] for step in sync.path) < self._depth:
            self._offered = sync.choose()
        if self._offered is None:
            sync.stop_restarting()
        self._host.set_mark(len(sync.path) + 1 if self._offered else _BELOW_LEAF)
        return self._offered or Order.TAKE_OVER

    def _catch_up(self, sync: DomainSync, depth: int) -> Order | None:
        """The host is at a child of the node at `depth`."""
        offered, self._offered = self._offered, None
        if offered:
            (x, value), held = offered, False
            if depth == len(sync.path):
                value, held = self._host.outcome(x, value, sync.domains[x])
            if held:
                return None if sync.enter(x, value, True) else Order.FAIL
            sync.fail(x, value, True)
        while refuted := sync.retract():
            if sync.restart_is_due:
                sync.restart(refuted)
                self.restarting = True
                self._report.restarts += 1
                return Order.RESTART
            if len(sync.path) == depth:
                x, value = refuted
                if sync.host_has(x, value):
                    # A host that learns clauses has jumped back to the node itself, or a hint
                    # was an inner value of a variable that we follow by its bounds.
                    return None if sync.settle() else Order.FAIL
                return None if sync.enter(x, value, False) else Order.FAIL
            sync.fail(*refuted, False)
        raise RuntimeError(LOST)

    def _at_root(self) -> Decision | Order:
        domains, sync = self._host.domains(), self._sync
        if sync:
            self._leave(sync, ours=self.restarting and domains == self._root)
        self._root = domains
        if sync and sync.covers(domains):
            sync.begin(domains)
            return self._offer(sync) if sync.settle() else Order.FAIL
        if self._description is None:
            pairs = needs_constraints(self._heuristic)
            self._description = probed(self._host, domains, self._report, pairs)
        first = sync is None
        sync = DomainSync(
            self._host, domains, self._description, self._heuristic, self._seed, self._propagation
        )
        self._sync = sync
        if not (first and self._host.can_restart()):
            sync.stop_restarting()
        order = self._offer(sync)
        self._report.probes += int(sync.scorer.state.probes)
        self._report.probe_failures += int(sync.scorer.state.probe_failures)
        return order

    def _leave(self, sync: DomainSync, ours: bool) -> None:
        """Forget the last path, and keep what the metrics have learned."""
        if not ours:  # the host's own restart, or a search where our nogoods are void
            if self._offered:
                sync.fail(*self._offered, True)
            sync.path.clear()
            sync.scorer.restart()
            sync.scorer.forget_nogoods()
            sync.obeys_nogoods = False
            sync.stop_restarting()
        sync.scorer.reset()
        self._offered, self.restarting = None, False
