"""The instances of a study."""

import hashlib
import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from acebridge.builders import Builder
from acebridge.sources import (
    Generated,
    Source,
    as_problem,
    built_problems,
    problem_files,
    read_sources,
    with_data,
)
from acebridge_problems import InputError, Problem, ProblemClass, fingerprint
from acebridge_problems.limits import Limit

Sweep: TypeAlias = str | Mapping[str, Sequence[float]]
"""One parameter and its values: `{"n": [20, 30, 40]}`, `"n=20,30,40"` or `"n=20:40:10"`."""

INSTANCES = 20
"""Of each class, unless the user says."""
RUNS = Limit(5_000_000, "runs")
POINTS = Limit(1000, "values")


@dataclass(frozen=True)
class Point:
    """A place on a sweep of the class `series`."""

    series: str
    parameter: str
    value: float


@dataclass(frozen=True)
class Case:
    instance: Generated | Problem
    name: str
    set: str
    """Its class or folder."""
    identity: str
    """Equal only for the same problem."""
    point: Point | None = None
    path: Path | None = None
    """Its file, if it was read from one."""


def read_cases(
    sources: object, count: int | None, seed: int, sweep: Sweep | None, colours: int | None
) -> list[Case]:
    cases: list[Case] = []
    for label, source, path in _labelled(sources, count, colours):
        if isinstance(source, Problem):
            if sweep is not None:
                raise InputError(f"a sweep needs a class, and {source.name} is one problem")
            cases.append(Case(source, source.name, label, identity(source), path=path))
            continue
        for problem_class, point in _swept(source, sweep):
            RUNS.check(len(cases) + (count or INSTANCES), "the study")
            text = str(problem_class)
            for index in range(count or INSTANCES):
                name = f"{text}#{seed}-{index}"
                cases.append(Case(Generated(problem_class, seed, index), name, text, name, point))
    if not cases:
        raise InputError("no problems were given")
    unique = list({(case.set, case.name, case.identity): case for case in cases}.values())
    names = distinct([case.name for case in unique])
    return [c if c.name == n else replace(c, name=n) for c, n in zip(unique, names, strict=True)]


def distinct(names: list[str]) -> list[str]:
    """The names, with a number after any that came before."""
    taken, copies, result = set(names), Counter[str](), []
    for name in names:
        copies[name] += 1
        new = name
        while copies[name] > 1 and new in taken:
            new = f"{name} ({copies[name]})"
            copies[name] += new in taken
        taken.add(new)
        result.append(new)
    return result


def _labelled(
    sources: object, count: int | None, colours: int | None
) -> Iterator[tuple[str, Source, Path | None]]:
    """Each source, with the name of its set and with its file."""
    if isinstance(sources, str | PathLike) and os.path.isdir(sources):
        for file in problem_files(sources)[:count]:
            yield os.fspath(sources), as_problem(file, colours), file
    elif isinstance(sources, Builder):
        for size in sources.sizes:
            built = built_problems(replace(sources, sizes=[size]), range(count or 5))
            yield from ((f"{sources}({size})", problem, None) for problem in built)
    elif isinstance(sources, Iterable) and not isinstance(sources, str):
        for each in with_data(sources):
            yield from _labelled(each, count, colours)
    else:
        path = Path(sources) if isinstance(sources, str | PathLike) else None
        yield from (("given problems", source, path) for source in read_sources(sources, colours))


def identity(problem: Problem) -> str:
    content = f"{fingerprint(problem)} {sorted(problem.auxiliary)}"
    if problem.origin:
        # A Problem leaves out parts of the user's model. Unless the origin holds it in full as
        # `proto`, we cannot know that it is unchanged, and its results are not used again.
        content += str(getattr(problem.origin.model, "proto", None) or secrets.token_hex())
    return hashlib.sha256(content.encode()).hexdigest()


def _swept(source: ProblemClass, sweep: Sweep | None) -> list[tuple[ProblemClass, Point | None]]:
    if sweep is None:
        return [(source, None)]
    parameters = _parse_sweep(sweep) if isinstance(sweep, str) else sweep
    if len(parameters) != 1:
        raise InputError("a sweep varies exactly one parameter")
    ((key, values),) = parameters.items()
    if not len(values):
        raise InputError(f"the sweep of {key} has no values")
    POINTS.check(len(values), "the sweep")
    classes = sorted(
        {source.with_parameter(key, v) for v in values}, key=lambda c: c.parameters[key]
    )
    return [(each, Point(str(source), key, each.parameters[key])) for each in classes]


def _parse_sweep(text: str) -> dict[str, list[float]]:
    key, _, listed = text.partition("=")
    try:
        if ":" in listed:
            first, last, step = map(Decimal, listed.split(":"))
            steps = min(int((last - first) // step), POINTS.most)
            values = [first + step * i for i in range(steps + 1)]
        else:
            values = [Decimal(value) for value in listed.split(",")]
        return {key.strip().lower(): [float(value) for value in values]}
    except (ArithmeticError, ValueError):
        raise InputError(
            f"cannot read the sweep {text!r}: write n=20,30,40 or n=FIRST:LAST:STEP"
        ) from None
