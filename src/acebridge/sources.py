"""Where problems come from: files, folders, classes, Problems and solvers' own models."""

import inspect
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from acebridge.builders import Builder
from acebridge.heuristic import parse_heuristic
from acebridge.solver import Options, Solver, find_solver, solver_names
from acebridge_problems import (
    InputError,
    MiniZincModel,
    Problem,
    ProblemClass,
    instance_files,
    is_class,
    limits,
    parse_class,
    read_minizinc,
    read_problem,
    shuffled,
)
from acebridge_problems.formats import DATA_SUFFIXES, is_instance


class Stream(IntEnum):
    """A class gives different problems to each purpose, whatever the seeds."""

    TEST = 0  # `generate` and `compare`
    TRAINING = 1
    VALIDATION = 2
    REPORT = 3  # the gain that `learn` prints


@dataclass(frozen=True)
class Generated:
    """A problem of a class. It is small to send, and any worker makes the same Problem of it."""

    problem_class: ProblemClass
    seed: int
    index: int
    stream: Stream = Stream.TEST

    def load(self, until: float = math.inf) -> Problem:
        """Past the clock time `until`, deciding whether it has a solution raises TimeoutError."""
        problem = self.problem_class.generate(
            (self.seed, int(self.stream), self.index), partial(count_solutions, until=until)
        )
        problem.name = f"{self.problem_class}#{self.seed}-{self.index}"
        return problem


@dataclass(frozen=True)
class Shuffled:
    """The same problem in another order, so that a deterministic search takes another path."""

    original: "Instance"
    seed: int

    def load(self) -> Problem:
        return shuffled(loaded(self.original), self.seed)


Instance: TypeAlias = Generated | Shuffled | Problem
Source: TypeAlias = ProblemClass | Problem
SolverModel: TypeAlias = Any
"""A model of an installed solver, such as a `CpModel`. Solvers are plug-ins, so it has no type."""
ProblemLike: TypeAlias = Problem | str | PathLike[str] | SolverModel
Sources: TypeAlias = ProblemLike | ProblemClass | Builder | Iterable["Sources"]
"""Text is a file, a folder or a class such as `random:30-8-.26-.34`."""


def loaded(instance: Instance) -> Problem:
    return instance if isinstance(instance, Problem) else instance.load()


def count_solutions(problem: Problem, limit: int, until: float = math.inf) -> int:
    seconds = max(until - time.time(), 0)
    options = Options(seconds, work_limit=limits.DECIDING_SECONDS, count=True, solution_limit=limit)
    run = find_solver("ace").solve(problem, parse_heuristic("dom/wdeg+promise"), options)
    if run.status == "unknown":
        if run.seconds >= seconds:
            raise TimeoutError
        raise InputError(
            f"a minute's search cannot tell whether a drawn problem of {len(problem.names)} "
            "variables has a solution; use `planted`, or a class without sat, unsat or unique"
        )
    return min(run.solutions or 0, limit)


def as_problem(model: object, colours: int | None = None) -> Problem:
    """The Problem of an instance file or of any installed solver's own model.

    A MiniZinc model with data is a list of files, the model first.
    """
    if isinstance(model, Problem):
        return model
    if isinstance(model, list | tuple) and model and _suffix(model[0]) == ".mzn":
        if strays := [each for each in model[1:] if _suffix(each) not in DATA_SUFFIXES]:
            raise InputError(f"{strays[0]} is not data for {model[0]}, which ends in .dzn or .json")
        model = MiniZincModel(Path(model[0]), tuple(map(Path, model[1:])))
    elif isinstance(model, str | PathLike) and _suffix(model) == ".mzn":
        model = MiniZincModel(Path(model))
    if isinstance(model, MiniZincModel):
        return _recognised(model) or read_minizinc(model)
    if isinstance(model, str | PathLike):
        if is_class(os.fspath(model)) and not os.path.exists(model):
            raise InputError(
                f"{model} is a class, not one problem; `ace generate` writes its problems"
            )
        path = Path(model)
        return (None if is_instance(path) else _recognised(path)) or read_problem(path, colours)
    if (problem := _recognised(model)) is not None:
        return problem
    raise InputError(f"no solver recognises a {type(model).__name__} as its model")


def _suffix(source: object) -> str:
    return Path(source).suffix.lower() if isinstance(source, str | PathLike) else ""


def with_data(sources: Iterable[Any]) -> list[Any]:
    """The sources, with a MiniZinc model for each data file that follows a `.mzn` file.

    A folder after the model stands for the data files in it, if it has any.
    """
    paired: list[Any] = []
    model = None
    for source in sources:
        files = [source]
        if model and isinstance(source, str | PathLike) and os.path.isdir(source):
            files = sorted(Path(source).glob("[!.]*"))
        data = [Path(file) for file in files if _suffix(file) in DATA_SUFFIXES]
        if model and data:
            if paired[-1] is model:
                paired.pop()
            paired += [MiniZincModel(Path(model), (file,)) for file in data]
        else:
            model = source if _suffix(source) == ".mzn" else None
            paired.append(source)
    return paired


def _solvers() -> Iterator[Solver]:
    for name in solver_names():
        with suppress(ImportError):  # a broken one matters only to those who ask for it
            yield find_solver(name)


def _recognised(model: object) -> Problem | None:
    readings = (solver.read(model) for solver in _solvers())
    return next((problem for problem in readings if problem is not None), None)


def problem_files(folder: str | PathLike[str]) -> list[Path]:
    """The instances in a folder, and the models that a solver exported there."""
    return instance_files(folder, [s for each in _solvers() for s in getattr(each, "suffixes", ())])


def built_problems(builder: Builder, seeds: range) -> list[Problem]:
    problems = []
    _recognised(None)  # a solver may have to prepare before the first model is made
    for call, model in builder.models(seeds):
        if (problem := _recognised(model)) is None:
            raise InputError(f"{call} must return a model, not a {type(model).__name__}")
        problem.name = call
        problems.append(problem)
    return problems


def read_sources(
    sources: object, colours: int | None = None, seeds: range = range(5)
) -> list[Source]:
    """One source or several, with each folder opened and each file or model read.

    A Builder makes a model of each size for each of `seeds`.
    """
    if isinstance(sources, Builder):
        return list(built_problems(sources, seeds))
    if inspect.isfunction(sources):
        raise InputError(f"give its sizes: acebridge.Builder({sources.__name__}, [10, 20, 40])")
    if isinstance(sources, ProblemClass):
        return [sources]
    if isinstance(sources, str) and is_class(sources) and not os.path.exists(sources):
        return [parse_class(sources)]
    if isinstance(sources, str | PathLike):
        paths = problem_files(sources) if os.path.isdir(sources) else [sources]
        return [as_problem(path, colours) for path in paths]
    if not isinstance(sources, Iterable):
        return [as_problem(sources)]
    if isinstance(sources, list | tuple) and (problem := _recognised(sources)) is not None:
        return [problem]  # a model that is given by its variables
    found = [source for each in with_data(sources) for source in read_sources(each, colours, seeds)]
    if not found:
        raise InputError("no problems were given")
    return found
