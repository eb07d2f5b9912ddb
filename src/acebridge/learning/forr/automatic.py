"""FORR with nothing to set: what `ace learn --method advisors` runs."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from acebridge.engine.network import network_of
from acebridge.heuristic import Advisor, Heuristic, parse_heuristic
from acebridge.heuristic.catalogue import tier_three
from acebridge.kernel.metrics import Subject
from acebridge.kernel.state import State
from acebridge.learning.forr.learner import YARDSTICK, Learner
from acebridge.learning.forr.settings import Restructuring, Settings
from acebridge.learning.task import Task, draw
from acebridge.solver import Options
from acebridge.sources import Stream, loaded

RUNS, PROBLEMS, TRIALS = 3, 200, 60
"""At effort 1: fresh starts of learning, the problems of each, and those that judge them."""
WORK = 5.0
"""At effort 1, the most for one run's learning, and half of that for each kind of restructuring."""
MOST_CELLS = 5_000_000
PROBING = (
    *(f"{way}: {name}" for way in ("min", "max") for name in ("activity", "space")),
    *("value min: impact", "value max: impact"),
)
"""Left out, because their probes are dead ends that the weights do not see."""
_ON_VALUES = (
    "victory",
    *(f"value {a.direction}: {a.expression}" for subject, a in tier_three() if subject == "value"),
)
_RESTRUCTURINGS: tuple[Restructuring, ...] = (
    "stages",
    "prioritization",
    "promotion",
    "final-stage",
    "planners",
)


class _Spent(Exception):
    """A step has used its share of the work."""


def _prepare(task: Task, stream: Stream, count: int) -> list[State]:
    """Fewer of large problems, since they are all held at once."""
    networks: list[State] = []
    size = 0
    for instance in draw(task.sources, task.seed, stream, count):
        task.advance("Preparing problems", len(networks) / count)
        networks.append(network := network_of(loaded(instance)))
        size += len(network.slot_value) + len(network.link_to) + len(network.rows)
        if size > MOST_CELLS:
            break
    return networks


class _Training:
    """Learners that keep to a task's budget and deadline."""

    def __init__(self, task: Task, problems: int, work: float, settings: Settings | None) -> None:
        self.task, self.work = task, work
        without = PROBING if task.orders_values else (*PROBING, *_ON_VALUES)
        self.settings = settings or Settings(without=without)
        self.networks = _prepare(task, Stream.TRAINING, problems)
        self.options = Options(propagation=task.propagation, work_limit=work / 20)

    def watch(self, learner: Learner, step: str, work: float, attempts: float) -> None:
        """From now on, `learner` reports its progress and raises _Spent after `work` more."""
        done, tried = learner.work, learner.attempts

        def on_attempt() -> None:
            share = max((learner.work - done) / work, (learner.attempts - tried) / attempts)
            self.task.advance(step, min(share, 1))
            if (left := self.task.deadline - time.time()) < math.inf:
                learner.options = replace(learner.options, timeout=max(left, 0))
            if learner.work - done > work:
                raise _Spent

        learner.on_attempt = on_attempt

    def train(self, run: int, step: str, on_problem: Callable[[Learner], None]) -> Learner:
        learner = Learner(self.settings, replace(self.options, seed=self.task.seed * RUNS + run))
        learner.on_problem = on_problem
        self.watch(learner, step, self.work, len(self.networks) * (1 + self.settings.falling))
        with suppress(_Spent):
            learner.learn(self.networks)
        return learner


def learn_advisors(task: Task, settings: Settings | None = None) -> Heuristic:
    """Learn weights from several fresh starts, keep the best, and restructure it if that pays."""
    training = _Training(task, math.ceil(PROBLEMS * task.effort), WORK * task.effort, settings)
    trials = _prepare(task, Stream.VALIDATION, max(round(TRIALS * task.effort), 10))
    snapshots: dict[Learner, dict[int, Heuristic]] = defaultdict(dict)
    costs: dict[Learner, float] = {}
    objective: Literal["failures", "time"] = "time" if task.objective == "time" else "failures"

    def on_problem(learner: Learner) -> None:
        if learner.problems.bit_count() == 1 and learner.problems > 2 and _has_weights(learner):
            snapshots[learner][learner.problems] = learner.heuristic()
            if not costs:
                task.best = _result(learner, [])

    def cost(learner: Learner, heuristic: Heuristic) -> float:
        training.watch(learner, "Testing the weights", math.inf, len(trials))
        return float(np.mean(list(learner.costs(trials, objective, heuristic))))

    for run in range(RUNS):
        learner = training.train(run, f"Learning weights, start {run + 1} of {RUNS}", on_problem)
        if _has_weights(learner):
            costs[learner] = cost(learner, learner.heuristic())
            task.best = _result(min(costs, key=costs.__getitem__), [])
    if not costs:
        task.notes.append(f"No problem was solved by search, so the result is {YARDSTICK}.")
        task.best = parse_heuristic(YARDSTICK)
        return task.best
    best = min(costs, key=costs.__getitem__)
    curve = [
        [age, cost(best, then)] for age, then in snapshots[best].items() if age < best.problems
    ]
    curve = sorted([*curve, [best.problems, costs[best]]])
    for kind in _RESTRUCTURINGS:
        training.watch(best, f"Trying {kind}", training.work / 2, 16 * len(trials))
        with suppress(_Spent):
            best.analyse(trials, [kind], objective)
        task.best = _result(best, curve)
    return _result(best, curve)


def _has_weights(learner: Learner) -> bool:
    return bool(learner.ledgers[0].above_benchmark().any())


def _result(learner: Learner, curve: list[list[float]]) -> Heuristic:
    provenance = {"curve": curve, "metaknowledge": learner.metaknowledge()}
    return replace(learner.heuristic(), provenance=provenance)


def promising_advisors(task: Task, problems: int) -> list[tuple[Subject, Advisor]]:
    """The Advisors above their benchmark after a little learning, best first, with weights."""
    training = _Training(task, max(problems, 1), WORK * task.effort / 3, None)
    (stage,) = training.train(0, "Weighing the Advisors", lambda _: None).heuristic().stages
    return sorted(stage.advisors(), key=lambda pair: -pair[1].weight)
