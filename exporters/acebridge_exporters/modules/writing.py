"""The text of an exported module: the formula, the heuristic as data, and one function."""

import json
import logging
import math
import textwrap
from dataclasses import MISSING, asdict, fields, is_dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from acebridge.heuristic import Advisor, Heuristic
from acebridge.heuristic.storage import FORMAT, to_document
from acebridge.solver import Export
from acebridge_problems import Problem

MOST_LINES = 100
_SIGNATURE_LINES = 3
"""`acebridge.export` adds these at the end."""
_WIDTH = 99


def learned_module(
    about: str, imports: str, function: str, heuristic: Heuristic, solver: str, request: Export
) -> str:
    """A module over an installed acebridge. `about` is its docstring.

    `function` is the source of its function, which may use `HEURISTIC` and `DESCRIPTION`. The
    description of a problem, and a heuristic too long for the module, go into a file beside it.
    """
    settings = {name: own for name, own in heuristic.settings.items() if name == solver}
    heuristic = replace(heuristic, name="", provenance={}, settings=settings)
    document = {"format": FORMAT, "version": to_document(heuristic)["version"]}
    document |= _without_defaults(heuristic)
    beside: dict[str, Any] = {}
    if "DESCRIPTION" in function and request.problem is not None:
        beside["description"] = _problem_data(request.problem)

    def text(formula: list[str], name: str) -> str:
        loaders, constants = ["heuristic_from"], []
        if beside:
            loaders.append("read_data")
            constants.append(f"DATA = read_data(__file__, {literal(name)})")
        data = 'DATA["heuristic"]' if "heuristic" in beside else literal(document, 27)
        constants.append(f"HEURISTIC = heuristic_from({data})")
        if "description" in beside:
            loaders.insert(1, "problem_from")
            constants.append('DESCRIPTION = problem_from(DATA["description"])')
        elif "DESCRIPTION" in function:
            constants.append("DESCRIPTION = None")
        parts = [
            f'"""{about}\n\nIt needs acebridge {version("acebridge")} or later.\n"""\n',
            imports,
            f"from acebridge_exporters.modules.loading import {', '.join(loaders)}\n",
            *formula,
            *constants,
            f"\n\n{function.strip()}",
        ]
        return "\n".join(parts)

    def room() -> int:
        return MOST_LINES - _SIGNATURE_LINES - len(text([], "").splitlines())

    if room() < 1:
        beside["heuristic"] = document
    name = request.attach(_json_text(beside)) if beside else ""
    return text(_formula(heuristic, room()), name)


def plain_module(about: str, source: str) -> str:
    """A module that imports nothing of ours."""
    return f'"""{about}\n\nIt does not need acebridge.\n"""\n\n{source.strip()}'


def warn_of(solver: str, adapted: tuple[str, ...]) -> None:
    for note in adapted:
        logging.getLogger("acebridge").warning("For %s: %s.", solver, note)


def _formula(heuristic: Heuristic, room: int) -> list[str]:
    """At most `room` lines of comment, with the meaning of the metrics if that fits too."""
    formula = _comments(str(heuristic))
    meanings = sorted(f"{metric.name}: {metric.about}" for metric in heuristic.metrics())
    explained = [*formula, "#", *_comments("\n".join(meanings))]
    if len(explained) <= room:
        return explained
    if len(formula) <= room:
        return formula
    return ["# The formula is the data below. In a vote, each Advisor stands with its weight."]


def _comments(text: str) -> list[str]:
    """Whatever the text holds, it stays a comment."""
    lines = ("".join(filter(str.isprintable, line)) for line in text.splitlines())
    wrapper = textwrap.TextWrapper(_WIDTH, initial_indent="# ", subsequent_indent="#     ")
    return [part for line in lines for part in wrapper.wrap(line)]


def literal(value: Any, column: int = 0, indent: int = 0) -> str:
    """Python source for JSON-like data that begins at `column`, in lines that are filled."""
    if isinstance(value, str):
        quoted = repr(value)
        return quoted if '"' in quoted or "'" in value else f'"{quoted[1:-1]}"'
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if not isinstance(value, dict | list | tuple):
        return repr(value.item() if isinstance(value, np.generic) else value)
    inner = indent + 4
    if isinstance(value, dict):
        opening, closing = "{}"
        pairs = [(f"{literal(key)}: ", item) for key, item in value.items()]
    else:
        opening, closing = "[]"
        pairs = [("", item) for item in value]
    items = [key + literal(item, inner + len(key), inner) for key, item in pairs]
    whole = opening + ", ".join(items) + closing
    if "\n" not in whole and column + len(whole) < _WIDTH:
        return whole
    lines: list[str] = []
    for item in items:
        if lines and "\n" not in lines[-1] + item and len(lines[-1]) + len(item) + 2 <= _WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{' ' * inner}{item},")
    return "\n".join([opening, *lines, " " * indent + closing])


def _without_defaults(value: Any) -> Any:
    """A heuristic, or a part of one, as `loading.heuristic_from` reads it."""
    if is_dataclass(value):
        data = {}
        for each in fields(value):
            default = each.default if each.default_factory is MISSING else each.default_factory()
            if each.name == "stages" or getattr(value, each.name) != default:
                data[each.name] = _without_defaults(getattr(value, each.name))
        return data
    if not isinstance(value, tuple):
        return value
    if value and all(isinstance(each, Advisor) and each.limit is None for each in value):
        group = {f"{each.direction}: {each.expression}": each.weight for each in value}
        if len(group) == len(value):
            return group
    return [_without_defaults(item) for item in value]


def _problem_data(problem: Problem) -> dict[str, Any]:
    """What `loading.problem_from` reads. Constraints that share a table go on sharing it."""
    tables: dict[int, tuple[int, Any]] = {}

    def field(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return {"table": tables.setdefault(id(value), (len(tables), value))[0]}
        return value

    variables = [
        {"name": name, "range": [domain.start, domain.stop]}
        if isinstance(domain, range)
        else {"name": name, "values": list(domain)}
        for name, domain in zip(problem.names, problem.domains, strict=True)
    ]
    constraints = [
        {type(c).__name__: {each.name: field(getattr(c, each.name)) for each in fields(c)}}
        for c in problem.constraints
    ]
    return {
        "name": problem.name,
        "variables": variables,
        "auxiliary": sorted(problem.auxiliary),
        "pairwise": problem.pairwise,
        "objective": problem.objective and asdict(problem.objective),
        "arrays": [{"name": name, **asdict(array)} for name, array in problem.arrays.items()],
        "columns": [
            {"name": name, "numbers": [*own.items()]} for name, own in problem.columns.items()
        ],
        "constraints": constraints,
        "tables": [{"shape": rows.shape, "rows": rows.tolist()} for _, rows in tables.values()],
    }


def _json_text(data: dict[str, Any]) -> str:
    """The members of a JSON object, with a line for each variable, constraint and table."""

    def listed(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(json.dumps(x, default=int) for x in value) + "\n  ]"
        return json.dumps(value, default=int)

    sections = []
    for section, members in data.items():
        lines = ",\n".join(f'  "{key}": {listed(value)}' for key, value in members.items())
        sections.append(f'"{section}": {{\n{lines}\n}}')
    return ",\n".join(sections)
