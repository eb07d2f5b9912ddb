"""What every solver, ours included, looks like to the learner and the harness."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, cast, get_args

from acebridge.heuristic import Heuristic
from acebridge_problems import Constraint, InputError, Problem

Status: TypeAlias = Literal["sat", "unsat", "unknown"]
Propagation: TypeAlias = Literal["forward", "arc", "global"]
"""Forward checking; arc consistency with allDifferent as pairwise `!=`; or with it whole."""


@dataclass(frozen=True)
class Native:
    """One of a solver's own searches. `default` is the solver untouched."""

    name: str


Search: TypeAlias = Heuristic | Native


@dataclass(frozen=True)
class Abilities:
    """What a solver can follow."""

    callback: bool = True
    """It asks at each node. Otherwise it takes an order fixed before search."""
    propagation: Propagation = "arc"
    branchings: tuple[Literal["binary", "k-way"], ...] = ("binary",)
    restarts: bool = False
    nogoods: bool = False
    constraints: Collection[type[Constraint]] = ()
    """The whole constraints that it takes. It gets all others decomposed into primitive ones."""
    optimises: bool = False
    whole_search: bool = False
    """Besides an order, it follows splits, guidance, dives and neighbourhoods."""


@dataclass(frozen=True)
class Options:
    """How to run a solver, whatever the heuristic."""

    timeout: float | None = None
    node_limit: int | None = None
    failure_limit: int | None = None
    work_limit: float | None = None
    """In the unit of `Run.work`."""
    count: bool = False
    solution_limit: int | None = None
    """Stop a count at so many solutions, or our solver's optimisation at so many improvements."""
    seed: int = 0
    propagation: Propagation | None = None
    """None is the solver's usual strength."""
    parameters: Mapping[str, object] = field(default_factory=dict)
    """The user's own settings for this solver. A heuristic never overrides them."""

    def __post_init__(self) -> None:
        for name in (
            "timeout",
            "node_limit",
            "failure_limit",
            "work_limit",
            "seed",
        ):
            value = getattr(self, name)
            if value is not None and not value >= 0:
                raise InputError(f"the {name.replace('_', ' ')} must be 0 or more, not {value}")
        if self.solution_limit is not None and not self.solution_limit >= 1:
            raise InputError(f"the solution limit must be 1 or more, not {self.solution_limit}")
        if self.propagation not in (None, *get_args(Propagation)):
            raise InputError(f"propagation must be one of {', '.join(get_args(Propagation))}")


@dataclass
class Run:
    """One search. A node is one decision and a failure one dead end."""

    status: Status
    nodes: int = 0
    failures: int = 0
    probes: int = 0
    """Assignments that the heuristic propagated in order to decide."""
    probe_failures: int = 0
    """Dead ends among the probes. They are not in `failures`; `dead_ends` adds the two."""
    seconds: float = 0.0
    processor_seconds: float | None = None
    """Of all threads and child processes."""
    work: float | None = None
    """A repeatable stand-in for `seconds`, where the solver has one."""
    setup_work: float | None = None
    """The part of `work` that came before search, such as making a static order."""
    threads: int | None = None
    """Set if several threads searched. Their counters repeat in no way, so none is compared."""
    retractions: int | None = None
    checks: int | None = None
    solutions: int | None = None
    """Under `count`. It is the whole number only if no limit was reached."""
    objective: float | None = None
    """The best found, in the model's own sense. Until it is proved, the status is `unknown`."""
    bound: float | None = None
    """No solution is better than this."""
    optimal: bool | None = None
    """True only if `objective` is proved to be the best. None on a model without an objective."""
    improvements: tuple[tuple[float, float], ...] = ()
    """The seconds and the objective of each solution that beat all before it."""
    improvement_work: tuple[float, ...] = ()
    """The work at each of them, as `work_limit` counts it, where the solver tells."""
    values: list[int] | None = None
    """The first solution, or the best: one value for each variable of the Problem."""
    adapted: tuple[str, ...] = ()
    """What the solver could not follow, or did besides following."""
    # `acebridge.solve` fills in the rest, after it has checked `values`.
    instance: str = ""
    solver: str = ""
    heuristic: str = ""
    propagation: str = ""
    solution: dict[str, Hashable] | None = None

    @property
    def dead_ends(self) -> int:
        return self.failures + self.probe_failures

    def as_json(self) -> dict[str, Any]:
        """What `--json` prints. Fields that do not apply are left out."""
        fields: dict[str, Any] = {
            "instance": self.instance,
            "solver": self.solver,
            "heuristic": self.heuristic,
        }
        fields |= vars(self)
        return {k: v for k, v in fields.items() if k != "values" and v is not None and v != ()}


SIGNATURE = "The end of a file from `ace export`, which may replace it."
SIGNATURE_OF_SEARCH = "This search is from `ace export`, which may replace this file."
"""In its place in a user's own model, of which only the solve item changes."""


@dataclass(frozen=True)
class Export:
    """What `ace export` was asked for, apart from the heuristic and the solver."""

    problem: Problem | None = None
    suffix: str = ""
    """Of the output file, in lower case, for a solver that has several formats."""
    data_name: str = "data.json"
    """The name of a JSON file beside the output, for data that is too long for it."""
    data: list[str] = field(default_factory=list)
    beside: dict[str, str] = field(default_factory=dict)
    """Further files that go beside the output: their text, by the suffix that they get."""

    model: Path | None = None
    """The user's own MiniZinc model, in place of `problem`. It is named without its data."""
    out: Path | None = None

    def attach(self, members: str) -> str:
        """Have these members of a JSON object written to the file beside, and return its name."""
        self.data.append(members)
        return self.data_name


@dataclass(frozen=True)
class Validation:
    """The problems on which a learned heuristic won. Beyond them it may have to step aside."""

    variables: int
    """Of the largest problem."""
    constraints: frozenset[str]
    """The `Tuning.kinds` of all the user's problems."""
    optimises: bool
    """Whether any of them has an objective."""
    parameters: Mapping[str, object]
    """The user's own settings for the solver."""


class Step(NamedTuple):
    """One race in the tuning of a solver's own search."""

    title: str
    share: float
    """Of the budget for all steps."""
    neighbours: Callable[[Heuristic], Iterable[Heuristic]]
    """The rivals of the best candidate so far, which at first is the solver's default."""


class Tuning:
    """A solver's policy for learning. Override what applies; the defaults tune nothing.

    A candidate is a Heuristic whose `settings` under the solver's name hold whatever is tuned.
    """

    def neighbours(self, heuristic: Heuristic, problem: Problem) -> Iterable[Heuristic]:
        """Candidates one change away, for problems like this one.

        Learning climbs from the solver's best own search, and then from the best order.
        """
        return ()

    def steps(self, problem: Problem, options: Options, time_limit: float | None) -> list[Step]:
        """For a model on which no order of ours can be used: the races that are all of learning.

        Without a `time_limit` in production, every candidate must be a complete search.
        """
        return []

    def caveats(self, heuristic: Heuristic) -> list[str]:
        """What the user must know of a result of `steps`, a sentence each."""
        return []

    def finalists(self, plain: Heuristic, ordered: Heuristic) -> Iterable[Heuristic]:
        """More candidates for the last comparison, which only the largest problems can judge.

        `plain` is the best so far without an order, and `ordered` the best with one.
        """
        return ()

    def transplant(self, rule: Heuristic, plain: Heuristic) -> Iterable[Heuristic]:
        """Ways to use a rule from our solver, best guess first. `plain` has the best settings."""
        return (rule,)

    def parts(self, heuristic: Heuristic) -> Mapping[str, Heuristic]:
        """The heuristic without each of its parts, by a few words, to tell what each part gains."""
        return {}

    def own_search(self, heuristic: Heuristic) -> str:
        """If the settings tune the solver's own search and ignore the order, what they set."""
        return ""

    def validated(
        self, heuristic: Heuristic, validation: Validation, fallback: Heuristic | None
    ) -> Heuristic:
        """The heuristic with a record of where it holds, and what to give way to elsewhere.

        Every candidate but the untouched default passes through here before it runs. `fallback`
        is the best candidate without an order, or None while that is not known.
        """
        return heuristic

    def kinds(self, problem: Problem) -> Iterable[str]:
        """The kinds of its constraints, by the names that `validated` is to record."""
        return (type(constraint).__name__ for constraint in problem.constraints)

    def objection_to_failures(self, problem: Problem, options: Options) -> str:
        """Why failures cannot rank such runs, so that time must; or ""."""
        return ""

    def time_limit(self, options: Options) -> float | None:
        """The seconds that the user's own parameters give one solve, if they say."""
        return None

    def paced(self, options: Options, pace: float) -> Options:
        """Options that stop a run near `work_limit`, if runs would overshoot it `pace` times."""
        return options

    def repeatable(self, options: Options) -> Options:
        """The options under which `work` and the counters depend on the seed alone."""
        return options


class Solver(Protocol):
    """Register one under the entry-point group `acebridge.solvers`.

    If it has settings that learning should choose, give it an attribute `tuning`, a `Tuning`.
    """

    name: str
    abilities: Abilities
    natives: tuple[str, ...]
    """The names that may follow `native:`."""

    def version(self) -> str:
        """The solver's version. Raises InputError, with the install command, if it is missing."""

    def read(self, model: object) -> Problem | None:
        """A description of one of this solver's own models, or None if `model` is not one.

        It may be the Path of a file. Folders are searched for the solver's `suffixes`, if any.
        """

    def solve(self, problem: Problem, search: Search, options: Options) -> Run: ...

    def export(self, heuristic: Heuristic, request: Export) -> str | bytes:
        """A file that gives this solver the heuristic. Bytes must hold `SIGNATURE` somewhere."""


@cache
def _registered() -> EntryPoints:
    return entry_points(group="acebridge.solvers")


def solver_names() -> tuple[str, ...]:
    return tuple(sorted(_registered().names))


@cache
def find_solver(name: str) -> Solver:
    if name not in solver_names():
        raise InputError(f"unknown solver {name!r}; choose from {', '.join(solver_names())}")
    return cast(Solver, _registered()[name].load())


def tuning_of(solver: Solver) -> Tuning:
    return getattr(solver, "tuning", Tuning())
