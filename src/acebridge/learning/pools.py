"""Choosing problems that tell heuristics apart and that the budget can afford."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from acebridge.engine.mac import solve_network
from acebridge.engine.network import build_network
from acebridge.heuristic import parse_heuristic
from acebridge.learning.arena import Arena, Pool
from acebridge.learning.task import OutOfTime, draw
from acebridge.solver import Options
from acebridge.sources import Generated, Instance, Source, Stream, loaded
from acebridge_problems import InputError, Problem, ProblemClass, narrowed

GROWTH = 1.5
"""To learn on failures, problems have at most this many times the size that the user gave."""
ENOUGH_FAILURES = 10
_SCOUTS = ("dom/wdeg", "dom/wdeg+bp+nogoods")
_SCOUTED = 24
_TIMEABLE_WORK = 0.0015
_MOST_TIMED_GROWTH = 3
_TELLING_WORK = 0.2
"""Quicker runs say little about time: a dear heuristic has not yet earned back its first dive."""
_MOST_STRETCH = 0.75
_POOL_SIZE = {Stream.TRAINING: 1200, Stream.VALIDATION: 500}
_POOL_BYTES = 2**28
"""About what a pool may take in each worker."""
_RUNS = {Stream.TRAINING: 8000, Stream.VALIDATION: 3000}
"""Problems are too hard if the budget buys fewer runs than this."""
_ROOM = {Stream.TRAINING: 2, Stream.VALIDATION: 8}
"""Whole problems are the real test, so they may cost this much more than a resized class."""
_FEWEST = 12
_SLIGHT = 0.03
"""The share of values that makes a repeated problem a new one."""


@dataclass(frozen=True)
class Survey:
    """How the better scout did."""

    failures: float
    work: float
    satisfiable: float
    stretch: float


def choose_pools(arena: Arena) -> tuple[Pool, Pool]:
    """Training on a class and on a somewhat larger one; validation on the largest."""
    task = arena.task
    training, largest = list[Source](), list[Source]()
    for given in task.sources:
        if isinstance(given, ProblemClass):
            if task.counts_work:
                training.append(used := _trainable(arena, _timeable(arena, given)))
                largest.append(used)
                continue
            used = _trainable(arena, given)
            training += dict.fromkeys(
                [used, _grown(arena, given, used, math.sqrt(GROWTH), Stream.TRAINING)]
            )
            largest.append(
                used if task.targets else _grown(arena, given, used, GROWTH, Stream.VALIDATION)
            )
        else:
            training.append(given)
            largest.append(given)
    pool = draw_pool(arena, training, Stream.TRAINING)
    if task.targets:
        return pool, _target_pool(arena)
    return pool, draw_pool(arena, largest, Stream.VALIDATION)


def _target_pool(arena: Arena) -> Pool:
    """The targets or, if they are too hard to race on, the nearest problems that are not."""
    targets = sources = arena.task.targets
    survey = _survey(arena, targets)
    if not _affordable(arena, survey, Stream.VALIDATION, _ROOM[Stream.VALIDATION]):
        # A smaller class keeps its character, where removing values makes it unsatisfiable.
        sources = [
            _shrunk(arena, each, survey, Stream.VALIDATION)
            if isinstance(each, ProblemClass)
            else each
            for each in targets
        ]
    pool = draw_pool(arena, sources, Stream.VALIDATION, survey if sources == targets else None)
    if sources == targets and not pool.removed:
        return replace(pool, stretch=0)
    whole = _load(arena, targets, Stream.VALIDATION, _FEWEST, 0)
    return replace(pool, stands_for=replace(whole, work=survey.work))


def _affordable(arena: Arena, survey: Survey, stream: Stream, room: int = 1) -> bool:
    return survey.work / room * _RUNS[stream] <= max(arena.budget, 20)


def _shrunk(arena: Arena, given: ProblemClass, survey: Survey, stream: Stream) -> ProblemClass:
    used = given
    with suppress(InputError):  # the family has no class of that size
        while not _affordable(arena, survey, stream):
            smaller = used.resized(int(0.85 * used.size))
            used, survey = smaller, _survey(arena, [smaller])
    if used != given:
        purpose = "learned" if stream == Stream.TRAINING else "tuned"
        arena.task.notes.append(f"{given} is too hard for this effort; {purpose} on {used}.")
    return used


def _trainable(arena: Arena, given: ProblemClass) -> ProblemClass:
    survey = _survey(arena, [given])
    if (used := _shrunk(arena, given, survey, Stream.TRAINING)) != given:
        return used
    satisfiable = survey.satisfiable
    for size, kappa in _harder_steps(given, satisfiable):
        if survey.failures >= ENOUGH_FAILURES:
            break
        with suppress(InputError):
            if (harder := _step_up(arena, used, size, kappa, satisfiable >= 0.8)) is not None:
                trial = _survey(arena, [harder])
                if trial.failures > survey.failures and _affordable(arena, trial, Stream.TRAINING):
                    used, survey = harder, trial
    if used != given:
        arena.task.notes.append(f"{given} is too easy to tell heuristics apart; learned on {used}.")
    return used


def _timeable(arena: Arena, given: ProblemClass) -> ProblemClass:
    """The class, grown until search takes far longer than setting it up."""
    used, survey = given, _survey(arena, [given])
    with suppress(InputError):  # the family has no class of that size
        while survey.work < _TIMEABLE_WORK and used.size < _MOST_TIMED_GROWTH * given.size:
            larger = used.resized(min(math.ceil(1.12 * used.size), _MOST_TIMED_GROWTH * given.size))
            if not _affordable(arena, survey := _survey(arena, [larger]), Stream.TRAINING):
                break
            used = larger
    if used != given:
        arena.task.notes.append(f"{given} is too quick to time; learned on {used}.")
    return used


def _harder_steps(given: ProblemClass, satisfiable: float) -> Iterator[tuple[int, float | None]]:
    """Size first, because it keeps the class's character; then towards the phase transition."""
    for growth in (math.sqrt(GROWTH), GROWTH):
        yield int(growth * given.size), None
    kappas = np.arange(0.6, 1.11, 0.05).tolist()
    if satisfiable >= 0.5:
        yield from ((0, kappa) for kappa in kappas if kappa > given.kappa + 0.02)
    else:
        yield from ((0, kappa) for kappa in kappas[:2:-1] if kappa < given.kappa - 0.02)


def _step_up(
    arena: Arena, used: ProblemClass, size: int, kappa: float | None, satisfiable: bool
) -> ProblemClass | None:
    if kappa is None:
        return used.resized(size)
    harder = used.with_kappa(kappa)
    if harder is None or not satisfiable or harder.planted:
        return harder
    # Finding a solution and refuting call for different heuristics, so do not mix in refutations.
    unfiltered = replace(harder, options=tuple(o for o in harder.options if o == "tree"))
    share = _survey(arena, [unfiltered]).satisfiable
    return replace(unfiltered, options=(*unfiltered.options, "sat")) if share >= 0.3 else None


def _grown(
    arena: Arena, given: ProblemClass, used: ProblemClass, growth: float, stream: Stream
) -> ProblemClass:
    """`used`, made up to `growth` times as large as the budget and GROWTH allow."""
    for power in (1, 0.75, 0.5):
        size = min(int(growth**power * used.size), int(GROWTH * given.size))
        with suppress(InputError):
            if size > used.size and _affordable(
                arena, _survey(arena, [used.resized(size)]), stream
            ):
                return used.resized(size)
    return used


def _survey(arena: Arena, sources: list[Source], removed: float = 0.0) -> Survey:
    pool = _load(arena, sources, Stream.TRAINING, _SCOUTED, removed)
    scouts = [parse_heuristic(scout) for scout in _SCOUTS]
    outcomes = replace(arena, task=replace(arena.task, objective="failures")).run(
        scouts, pool, pool.deal(_SCOUTED)
    )
    failures, works = outcomes.costs.mean(axis=1), outcomes.works.mean(axis=1)
    best = int((works if arena.task.counts_work else failures).argmin())
    satisfiable = float(outcomes.solved.max(axis=0).mean())
    # As a class grows, the failures before a solution are raised to about the same power under
    # each heuristic. The gain on a refutation hardly grows.
    stretch = np.clip(np.log(_TELLING_WORK / works[0]) / np.log(2 + failures[0]), 0, _MOST_STRETCH)
    return Survey(
        float(failures.min()), float(works[best]), satisfiable, satisfiable * float(stretch)
    )


def draw_pool(
    arena: Arena, sources: list[Source], stream: Stream, survey: Survey | None = None
) -> Pool:
    removed, survey = 0.0, survey or _survey(arena, sources)
    while removed < 0.6 and not _affordable(arena, survey, stream, _ROOM[stream]):
        removed = max(1.5 * removed, 0.05)
        survey = _survey(arena, sources, removed)
    if removed:
        arena.task.notes.append(
            f"The {stream.name.lower()} problems are too hard for this effort; "
            f"used subproblems with {removed:.0%} of the values removed."
        )
    sample = _load(arena, sources, stream, 2, removed).problems
    size = max(_footprint(problem) for problem in sample)
    count = min(
        _POOL_SIZE[stream] * arena.task.effort,
        _POOL_BYTES / size,
        arena.budget / survey.work / 8,
    )
    pool = _load(arena, sources, stream, max(int(count), _FEWEST), removed)
    return replace(pool, work=survey.work, stretch=survey.stretch, removed=removed)


def _footprint(problem: Problem) -> int:
    arrays = [
        each for each in vars(build_network(problem)).values() if isinstance(each, np.ndarray)
    ]
    return sum(array.nbytes for array in arrays) + 600 * len(problem.constraints)


def _load(arena: Arena, sources: list[Source], stream: Stream, count: int, removed: float) -> Pool:
    jobs = [
        (instance, max(removed, 0 if isinstance(instance, Problem | Generated) else _SLIGHT), place)
        for place, instance in enumerate(draw(sources, arena.task.seed, stream, count))
    ]
    problems: list[Problem] = []
    shared = jobs, time.time() + arena.task.deadline - time.monotonic()  # a cluster's clock
    for start in range(0, count, 100):
        arena.task.advance(arena.step, 0)
        places = range(start, min(start + 100, count))
        problems += arena.workers.map(_prepare, places, shared)
    classes = [str(source) for source in sources if isinstance(source, ProblemClass)]
    return Pool(f"{stream.name} {classes} {len(sources)} {removed}", sources, problems)


def _prepare(shared: tuple[list[tuple[Instance, float, int]], float], index: int) -> Problem:
    jobs, until = shared
    instance, removed, seed = jobs[index]
    try:
        problem = instance.load(until) if isinstance(instance, Generated) else loaded(instance)
    except TimeoutError:
        raise OutOfTime from None
    problem = replace(problem, origin=None)
    return subproblem(problem, removed, seed) if removed else problem


def subproblem(problem: Problem, removed: float, seed: int) -> Problem:
    """The problem without a random share of its values. A solution found quickly is kept."""
    problem = narrowed(problem)
    scout, limits = parse_heuristic(_SCOUTS[1]), Options(work_limit=0.02)
    solution = solve_network(build_network(problem), scout, limits).values
    rng, domains = np.random.default_rng(seed), list(problem.domains)
    for x, domain in enumerate(domains):
        if len(domain) > 1 and x not in problem.auxiliary:
            sure = solution[x] if solution else domain[rng.integers(len(domain))]
            stays = rng.random(len(domain)) >= removed
            domains[x] = tuple(
                v for v, kept in zip(domain, stays, strict=True) if kept or v == sure
            )
    return replace(problem, domains=domains)
