"""Running a user's own model in any of MiniZinc's solvers."""

import itertools
import json
import math
import re
from collections.abc import Hashable
from dataclasses import replace
from time import perf_counter

from acebridge.solver import Options, Run
from acebridge_exporters.hosting.host import Report
from acebridge_exporters.hosting.runs import Progress, Stopped, limit
from acebridge_exporters.minizinc.own.flattening import Backend, backend_of, flattened
from acebridge_exporters.minizinc.own.search import ModelSearch
from acebridge_exporters.minizinc.own.source import read_source, split
from acebridge_exporters.minizinc.own.space import parts_of, space_of
from acebridge_exporters.minizinc.running import execute, milliseconds
from acebridge_problems import InputError, MiniZincModel, Objective, Problem

_ASSIGNMENT = re.compile(r"(\w+) *= *(.*?);", re.DOTALL)


def run(model: MiniZincModel, search: ModelSearch | None, options: Options) -> Run:
    """With that search, or else as written.

    Work is the solver's seconds. A limit on it is for comparing searches, so it counts neither
    loading nor flattening, which is then done once for all runs.
    """
    source, backend = read_source(model.model), backend_of(options.parameters)
    report, flags = Report(""), _flags(backend, options, source.optimises)
    search = search and _within(search, options, backend, report)
    parts, flat = parts_of(source, search) if search else (), None
    # The one value that `progress` keeps of a solution is its objective.
    objective = Objective(0, source.goal == "maximize") if source.optimises else None
    printed: dict[str, str] = {}
    try:
        if options.work_limit is not None:
            parts = tuple(dict.fromkeys([*space_of(source, backend).parts, *parts]))
            flat = flattened(source, model.data, backend, parts)
        progress, began = Progress(Problem(objective=objective), options, report), perf_counter()
        flat = flat or flattened(source, model.data, backend, parts, limit(options.timeout))
        text, name = flat.text(source, search), flat.objective or "0"
        started = perf_counter()
        seconds = min(progress.deadline - started, limit(options.work_limit))
        if "-t" in backend.flags:
            flags += ["-t", milliseconds(seconds)]
        else:
            progress.deadline = started + seconds

        def read(output: str) -> list[int]:
            printed.update(_ASSIGNMENT.findall(output))
            return [json.loads(printed.get(name, name))]

        exhausted, loading = execute([*backend.command, *flags], "model.fzn", text, progress, read)
        # A neighbourhood search has not seen the whole tree, whatever the solver says.
        exhausted &= "relax_and_reconstruct" not in text[len(flat.body) :]
    except Stopped:
        exhausted, loading, started = False, 0.0, began
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    result, before = progress.result(exhausted), started - began
    result.solution = _named(printed) if result.values else None
    result.values, result.work, result.setup_work = None, result.seconds - before, loading
    result.improvement_work = tuple(max(at - before - loading, 0) for at, _ in result.improvements)
    return result


def _within(search: ModelSearch, options: Options, backend: Backend, report: Report) -> ModelSearch:
    """The part of the search that holds for this run."""
    limits = (options.timeout, options.work_limit, options.node_limit, options.failure_limit)
    ends = min(map(limit, limits)) < math.inf
    if search.lns and (options.count or not ends or not backend.is_gecode):
        report.adapted += ("no neighbourhood search, which needs Gecode and a limit",)
        search = replace(search, lns=None)
    elif search.lns:
        report.adapted += ("a neighbourhood search proves nothing",)
    if search.restarts != "none" and (options.count or "restart" not in backend.tags):
        report.adapted += ("no restarts",)
        search = replace(search, restarts="none")
    return search


def _flags(backend: Backend, options: Options, optimises: bool) -> list[str]:
    if options.count and optimises:
        raise InputError("MiniZinc cannot count the solutions of a model that optimises")
    wanted = [["-s"], ["-r", str(options.seed % 2**31)]]
    if options.solution_limit and (options.count or optimises):
        wanted.append(["-n", str(options.solution_limit)])
    elif options.count or optimises:
        wanted.append(["-a"])
    if options.count and wanted[-1][0] not in backend.flags:
        raise InputError(f"{backend.id} cannot count solutions")
    flags = [word for flag in wanted if flag[0] in backend.flags for word in flag]
    for name, most in {"-node": options.node_limit, "-fail": options.failure_limit}.items():
        if most is not None and not backend.is_gecode:
            raise InputError(f"{backend.id} takes no limit on nodes or failures")
        if most is not None and most < 2**31:
            flags += [name, str(max(most, 1))]  # Gecode takes 0 as no limit
    return flags


def _named(assignments: dict[str, str]) -> dict[str, Hashable]:
    """The output variables, with the cells of an array as `x[1,2]`. A set stays text."""

    def value(text: str) -> Hashable:
        return json.loads(text) if re.fullmatch(r"true|false|-?\d+(\.\d+)?", text) else text

    solution: dict[str, Hashable] = {}
    for name, text in assignments.items():
        if text.startswith("array"):
            *index_sets, cells = split(text.partition("(")[2][:-1], ",")
            ends = [list(map(int, re.findall(r"-?\d+", each))) or [1, 0] for each in index_sets]
            indices = itertools.product(*(range(each[0], each[-1] + 1) for each in ends))
            for index, cell in zip(indices, split(cells[1:-1], ","), strict=True):
                solution[f"{name}[{','.join(map(str, index))}]"] = value(cell)
        elif not name.startswith("X_INTRODUCED"):
            solution[name] = value(text)
    return solution
