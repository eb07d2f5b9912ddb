"""FORR's learning phase: solve a problem, learn from its trace, and know when to stop."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, tee
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from acebridge.engine.program import Panel
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.model import SUBJECTS
from acebridge.kernel.commands import Kernel
from acebridge.kernel.state import State
from acebridge.learning.forr import language
from acebridge.learning.forr.hierarchy import Electorate, assemble
from acebridge.learning.forr.metaknowledge import BENCHMARK, POOL, Comments, Ledger, Standing
from acebridge.learning.forr.restructuring import restructure
from acebridge.learning.forr.settings import Restructuring, Settings, Structure
from acebridge.learning.forr.trace import Array, attempt, benchmark_comments, read_decisions
from acebridge.learning.forr.weights import credit
from acebridge.solver import Options, Run

Objective = Literal["failures", "time"]
YARDSTICK = "dom/wdeg"
MOST_FULL_RESTARTS = 6
_SAMPLE, _MOST_STEPS = 10, 100_000


@dataclass
class Knowledge:
    """Useful knowledge, which is kept from problem to problem and from phase to phase."""

    deepest_errors: deque[float] = field(default_factory=lambda: deque(maxlen=100))
    """For each recent problem, the share of variables assigned at its last error."""
    solved: deque[bool] = field(default_factory=lambda: deque(maxlen=10))
    expert_run: int = 0

    @property
    def break_point(self) -> float:
        deepest = np.quantile(list(self.deepest_errors) or [1.0], 0.95)
        return min(round(float(deepest) + 0.01, 2), 0.99)


class _Attempt(NamedTuple):
    run: Run
    state: Kernel
    electorates: list[Electorate]
    subsets: list[Array]


class Learner:
    def __init__(self, settings: Settings, options: Options) -> None:
        """`options` give the seed, the propagation and any further limits on one search."""
        self.settings, self.options = settings, options
        self.generator = np.random.default_rng(options.seed)
        self.attempts = self.full_restarts = 0
        self._failures: int | None = None
        self.work = 0.0
        self.on_attempt: Callable[[], None] = lambda: None
        self.on_problem: Callable[[Learner], None] = lambda learner: None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.ledgers = [Ledger(subject, self.settings) for subject in SUBJECTS]
        self.knowledge = Knowledge()
        self.problems = self._seen = 0  # in all phases, and in this one
        self.structure = Structure()
        self._recent: deque[State] = deque(maxlen=self.settings.window)

    def heuristic(self, structure: Structure | None = None) -> Heuristic:
        """What it would be tested with now."""
        variables, values = (Electorate(own, structure or self.structure) for own in self.ledgers)
        return assemble(variables, values, self.knowledge.break_point)

    def learn(self, networks: Iterable[State]) -> None:
        """Until the problems run out, or the stopping rule says so."""
        first, rest = tee(networks)
        self.size_up(islice(first, _SAMPLE))
        del first  # or it would keep every problem
        early = list(islice(rest, max(2 * self.settings.window - self.problems, 0)))
        self._seen = self.knowledge.expert_run = 0
        given_up = []
        while not self._go_through(early, True):
            given_up.append((self.problems, self.ledgers, self.knowledge))
            if len(given_up) > MOST_FULL_RESTARTS:  # go on with the start that lasted longest
                self.problems, self.ledgers, self.knowledge = max(given_up, key=itemgetter(0))
                self._go_through(early[self.problems :], False)
                break
            self.full_restarts += 1
            self._start_afresh()
        self._go_through(rest, False)

    def size_up(self, networks: Iterable[State]) -> None:
        """Without a limit on steps, an attempt may fail a few times as often as a classic does."""
        if self.settings.steps:
            return
        classic = parse_heuristic(YARDSTICK)
        failures = [self._run(each, classic, _MOST_STEPS, None)[0].failures for each in networks]
        self._failures = 3 * (1 + int(np.quantile(failures or [0], 0.75)))

    def limits(self, times: int = 1) -> tuple[int | None, int | None]:
        """On the nodes and the failures of one search."""
        steps, failures = self.settings.steps, self._failures
        return steps and times * steps, failures and times * failures

    def _go_through(self, networks: Iterable[State], may_restart: bool) -> bool:
        """False if it has gone so badly that it should start afresh."""
        for network in networks:
            if self._has_learned_enough():
                break
            self._learn_from(network)
            self.problems += 1
            self._seen += 1
            self.on_problem(self)
            # The first problems are solved with next to no knowledge, so they do not count.
            unsolved = self.knowledge.solved.count(False) if self.problems >= 2 * _SAMPLE else 0
            if may_restart and 0 < self.settings.full_restart <= unsolved:
                return False
            if self.problems % self.settings.window == 0:
                self._reconsider()
        return True

    def _has_learned_enough(self) -> bool:
        if self.settings.stop == "expert":
            return self.knowledge.expert_run >= self.settings.expert_solutions
        if self.settings.stop == "stable" and self._seen >= self.settings.window:
            return all(own.stable().all() for own in self.ledgers if own.advisors)
        return False

    def _reconsider(self) -> None:
        if self.settings.candidates:
            language.review(self.ledgers[0])
        if kinds := [kind for kind in self.settings.continual if kind != "drop"]:
            self.analyse(list(self._recent), kinds, "time")

    def _learn_from(self, network: State) -> None:
        settings, knowledge, best = self.settings, self.knowledge, None
        if settings.continual:
            self._recent.append(network)
        for restart in range(settings.rising + 1):
            tried = self._attempt(network, *self.limits(2**restart))
            if tried.run.status != "unknown":
                best = tried
                break
        enough = settings.expert_steps or network.variable_count
        expert = best is not None and restart == 0 and best.run.nodes <= enough
        knowledge.expert_run = knowledge.expert_run + 1 if expert else 0
        knowledge.solved.append(best is not None)
        for _ in range(settings.falling):
            if best and not (best.run.failures and best.run.nodes):
                break
            limits = (None, best.run.failures) if best else self.limits()
            tried = self._attempt(network, *limits)
            best = best if tried.run.status == "unknown" else tried
        if best and (best.run.status == "sat" or (settings.refutations and settings.falling)):
            self._credit(best)

    def _attempt(self, network: State, steps: int | None, failures: int | None) -> _Attempt:
        dropping = self.structure.drop and "drop" in self.settings.continual
        structure = replace(self.structure, drop=dropping)
        subsets = [self._subset(own) for own in self.ledgers]
        electorates = [Electorate(self.ledgers[i], structure, subsets[i]) for i in (0, 1)]
        break_point = self.knowledge.break_point if structure.final_stage else 1
        heuristic = assemble(electorates[0], electorates[1], break_point)
        panel = self.ledgers[0].advisors, self.ledgers[1].advisors
        seed = int(self.generator.integers(2**31))
        run, state = self._run(network, heuristic, steps, failures, seed, panel)
        return _Attempt(run, state, electorates, subsets)

    def _run(
        self,
        network: State,
        heuristic: Heuristic,
        steps: int | None,
        failures: int | None,
        seed: int = 0,
        panel: Panel = ((), ()),
    ) -> tuple[Run, Kernel]:
        self.on_attempt()
        options = replace(self.options, node_limit=steps, failure_limit=failures, seed=seed)
        run, state = attempt(network, heuristic, options, self.settings.seconds, panel)
        self.attempts += 1
        self.work += run.work or 0
        return run, state

    def _subset(self, ledger: Ledger) -> Array:
        count = len(ledger.advisors) + 2
        chosen = self.generator.random(count) < self.settings.subset
        chosen[BENCHMARK] = True
        return chosen

    def _credit(self, best: _Attempt) -> None:
        deepest = 0.0
        # In a refutation every value fails, so it says nothing about values.
        for subject, electorate in enumerate(best.electorates[: 1 + (best.run.status == "sat")]):
            ledger = electorate.ledger
            if not ledger.advisors:
                continue
            decisions = read_decisions(best.state, subject, len(ledger.advisors))
            decisions = language.with_language_advisor(ledger, decisions)
            random = benchmark_comments(decisions, self.generator)
            said = Comments(decisions.with_advisor(random, np.zeros(len(random))))
            risk = ledger.risk()[ledger.stage_of(decisions)] if self.settings.risk else None
            earned = credit(self.settings.weights, said, max(best.run.nodes, 1), risk)
            watched = np.isin(ledger.standing, (Standing.MONITORED, Standing.CONTRIBUTOR))
            watched[:, POOL] = False
            ledger.add(said, earned, watched | best.subsets[subject], electorate.weights)
            deepest = max(deepest, decisions.assigned[decisions.digression > 0].max(initial=0))
        if best.run.status == "sat":
            self.knowledge.deepest_errors.append(deepest)

    def costs(
        self, networks: Iterable[State], objective: Objective, heuristic: Heuristic
    ) -> Iterator[float]:
        """What each problem costs without learning. One left unsolved counts double."""
        for network in networks:
            run, _ = self._run(network, heuristic, *self.limits(20), self.options.seed)
            cost = (run.work or 0) if objective == "time" else run.dead_ends
            yield cost * (2 if run.status == "unknown" else 1)

    def analyse(
        self, networks: Sequence[State], kinds: Sequence[Restructuring], objective: Objective
    ) -> None:
        self.structure = restructure(
            self.structure,
            kinds,
            len(self.settings.ends),
            lambda structure: self.costs(networks, objective, self.heuristic(structure)),
        )

    def metaknowledge(self) -> list[dict[str, Any]]:
        """A record for each stage and each Advisor that has commented there, best first."""
        records, ends = [], self.settings.ends
        for stage, (begin, end) in enumerate(zip((0, *ends), ends, strict=False)):
            for ledger in self.ledgers:
                kinds, names = ledger.metaknowledge(), ledger.names()
                above = ledger.above_benchmark()
                records += [
                    {
                        "stage": f"{begin:.0%} to {end:.0%}",
                        "subject": ledger.subject,
                        "advisor": names[i],
                        "above_benchmark": bool(above[stage, i]),
                        **{name: round(float(own[stage, i]), 4) for name, own in kinds.items()},
                    }
                    for i in np.argsort(-kinds["accuracy"][stage], kind="stable")
                    if ledger.sums["comments"][stage, i]
                ]
        return records
