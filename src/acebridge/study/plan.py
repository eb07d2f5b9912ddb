"""What a study runs: instances by seeds by entrants."""

import hashlib
import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

from acebridge.heuristic import Heuristic
from acebridge.heuristic.model import require
from acebridge.heuristic.storage import to_document
from acebridge.installation import code_digest
from acebridge.solver import Native, Options, Search, find_solver
from acebridge.solving import HeuristicLike, as_search, check_search, label_of
from acebridge.study.cases import Case, distinct
from acebridge_problems import InputError


@dataclass(frozen=True)
class Entrant:
    """A heuristic in a solver."""

    solver: str
    label: str
    search: Search
    options: Options

    @cached_property
    def provenance(self) -> Mapping[str, Any]:
        return {} if isinstance(self.search, Native) else self.search.provenance

    @cached_property
    def learned_on(self) -> frozenset[str]:
        hashes = self.provenance.get("fingerprints")
        return frozenset(map(str, hashes if isinstance(hashes, list | tuple) else ()))

    @cached_property
    def versions(self) -> dict[str, str]:
        return {
            "acebridge": f"{version('acebridge')}+{code_digest()}",
            "numpy": version("numpy"),  # its generators draw the instances
            "python": platform.python_version(),
            self.solver: find_solver(self.solver).version(),
        }

    @cached_property
    def identity(self) -> str:
        """All that decides a run but the instance. A heuristic's name and history do not."""
        search: object = self.search
        if isinstance(search, Heuristic):
            search = to_document(replace(search, name="", provenance={}))
        parts = [self.solver, search, asdict(self.options), self.versions]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


class Cell(NamedTuple):
    """One run, by its places in the plan."""

    case: int
    repeat: int
    entrant: int


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    entrants: list[Entrant]
    baselines: list[int]
    """For each entrant, the one of the same solver that it is measured against."""
    seeds: int
    options: Options
    memory: float | None = None
    """Gigabytes a run."""
    notes: tuple[str, ...] = ()
    best: Mapping[int, float] = field(default_factory=dict)
    """The best known objectives that the user gave, by the place of the case."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.cases), self.seeds, len(self.entrants)

    def cells(self) -> Iterator[Cell]:
        """The entrants take turns to go first, so that none always meets cold caches."""
        cases, seeds, entrants = self.shape
        for case in range(cases):
            for repeat in range(seeds):
                yield from (Cell(case, repeat, (case + e) % entrants) for e in range(entrants))

    def key(self, cell: Cell) -> str:
        parts = self.cases[cell.case].identity, self.entrants[cell.entrant].identity
        return hashlib.sha256(f"{parts} {cell.repeat} {self.memory}".encode()).hexdigest()[:32]

    def title(self, entrant: int) -> str:
        each = self.entrants[entrant]
        alone = all(other.solver == each.solver for other in self.entrants)
        return each.label if alone else f"{each.label} in {each.solver}"


def read_entrants(
    heuristics: Iterable[HeuristicLike], solvers: list[str], options: Options
) -> tuple[list[Entrant], list[str]]:
    """Every heuristic in every solver, and notes on the native searches that a solver lacks."""
    given: list[tuple[str, Search]] = []
    for heuristic in heuristics:
        search = as_search(heuristic)
        if (label_of(heuristic), search) not in given:
            given.append((label_of(heuristic), search))
    labels = distinct([label for label, _ in given])
    entrants, refusals = [], []
    for solver in solvers:
        find_solver(solver).version()  # a missing solver fails before the work
        own = replace(options, parameters=_parameters_of(solver, solvers, options.parameters))
        for label, (_, search) in zip(labels, given, strict=True):
            try:
                check_search(find_solver(solver), search)
                entrants.append(Entrant(solver, label, search, own))
            except InputError as error:
                refusals.append((solver, label, error))
    for solver, label, refusal in refusals:
        if all(e.label != label for e in entrants) or all(e.solver != solver for e in entrants):
            raise refusal
    return entrants, [f"{solver} has no search {label}." for solver, label, _ in refusals]


def _parameters_of(solver: str, solvers: list[str], parameters: Mapping[str, Any]) -> Any:
    if parameters.keys() <= set(solvers):
        own = parameters.get(solver, {})
        require(isinstance(own, Mapping), f"the parameters of {solver} must be names and values")
        return own
    if len(solvers) > 1:
        raise InputError(f"with several solvers, give parameters by name: {{'{solver}': {{...}}}}")
    return parameters


def choose_baselines(entrants: list[Entrant], wanted: str | None) -> list[int]:
    """In each solver: the one named, or else the first heuristic that was not learned."""
    ranks = [(e.label != wanted, bool(e.provenance), i) for i, e in enumerate(entrants)]
    return [
        min(rank for rank in ranks if entrants[rank[-1]].solver == entrant.solver)[-1]
        for entrant in entrants
    ]
