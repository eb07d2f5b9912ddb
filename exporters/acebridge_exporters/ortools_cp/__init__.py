"""OR-Tools' classic solver, `pywrapcp`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Native, Options, Propagation, Run, Search, Tuning
from acebridge.solving import HeuristicLike
from acebridge_exporters.hosting import runs
from acebridge_exporters.hosting.describing import described, is_list_of, probe_root
from acebridge_exporters.hosting.host import Report
from acebridge_exporters.hosting.posting import GLOBALS, lowered_for, postable
from acebridge_exporters.hosting.runs import Progress, prepare, require
from acebridge_exporters.modules.writing import learned_module, plain_module, warn_of
from acebridge_problems import InputError, Problem

NAME = "ortools-cp"
_WRAPPER = "ortools.constraint_solver.pywrapcp"
_ABOUT = "A search for OR-Tools' classic solver: `solver.NewSearch(decision_builder(variables))`."
_LEARNED = '''
def decision_builder(variables, description=None, *, seed=0):
    """`description` is an `acebridge.Problem`. Without one, the constraints are probed."""
    return ortools_cp.decision_builder(HEURISTIC, variables, description or DESCRIPTION, seed=seed)
'''
_NATIVE = '''
def decision_builder(variables, description=None, *, seed=0):
    """Learning chose one of the solver's own searches."""
    variables = [each.Var() for each in variables]
    solver = variables[0].solver()
'''
_PHASE = "    return solver.Phase(variables, solver.{}, solver.ASSIGN_MIN_VALUE)"
_DEFAULT_PHASE = """\
    parameters = pywrapcp.DefaultPhaseParameters()
    parameters.display_level, parameters.random_seed = parameters.NONE, seed
    parameters.heuristic_period = 0  # its dives would find some solutions twice
    return solver.DefaultPhase(variables, parameters)"""


def decision_builder(
    heuristic: HeuristicLike,
    variables: Iterable[Any],
    description: Problem | None = None,
    *,
    seed: int = 0,
) -> Any:
    """A builder for `solver.NewSearch` or `solver.Solve`. Its `report` says what it does.

    `description` is a Problem on the same variables, in the same order. Without one, the
    constraints are found by probing.
    """
    _require()
    from acebridge_exporters.ortools_cp.search import Variables

    search, report = prepare(heuristic, NAME)
    builder = _builder(Variables(variables), search, description, report, seed)
    builder.report = report
    return builder


def describe(variables: Iterable[Any], description: Problem | None = None) -> Problem:
    """The variables' model, for `acebridge.learn`, `compare` and `solve`."""
    _require()
    from acebridge_exporters.ortools_cp.running import owner_of
    from acebridge_exporters.ortools_cp.search import Variables, at_root

    listed = list(variables)
    owner = owner_of(listed[0]) if is_list_of(listed, sys.modules[_WRAPPER], "IntExpr") else None
    host = Variables(listed)
    return described(
        NAME, owner, host.variables, description, lambda: at_root(host, lambda: probe_root(host))
    )


def _builder(
    host: Any,
    search: Search,
    description: Problem | None,
    report: Report,
    seed: int,
    propagation: Propagation = "arc",
) -> Any:
    from acebridge_exporters.ortools_cp.handover import shallow_builder
    from acebridge_exporters.ortools_cp.search import learned_builder, native_builder

    if isinstance(search, Native):
        return native_builder(host, search.name, seed)
    if (depth := _depth(search)) is None:
        return learned_builder(host, search, description, report, seed, propagation)
    return shallow_builder(host, search, description, report, seed, propagation, depth)


def _depth(heuristic: Heuristic) -> int | None:
    depth = heuristic.settings.get(NAME, {}).get("depth")
    if depth is None or (type(depth) is int and depth >= 0):
        return depth
    raise InputError(f"the depth for {NAME} must be a whole number, not {depth!r}")


def _require() -> None:
    require(_WRAPPER, "this OR-Tools has no classic solver; run: pip install 'ortools==9.15.*'")


class _Depths(Tuning):
    def neighbours(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        """The depths at which the native search may take over."""
        if "native" not in (settings := heuristic.settings.get(NAME, {})):
            for depth in (0, 3, 6, 12, 24):
                if depth != settings.get("depth") and 2 * depth < len(problem.names):
                    own = {**settings, "depth": depth}
                    yield replace(heuristic, settings={**heuristic.settings, NAME: own})


class OrToolsCp:
    name = NAME
    abilities = Abilities(restarts=True, nogoods=True, constraints=GLOBALS, optimises=True)
    tuning = _Depths()
    natives: tuple[str, ...] = ("default", "dom", "dom-lowest", "lex")

    def version(self) -> str:
        _require()
        return version("ortools")

    def read(self, model: Any) -> Problem | None:
        return describe(model) if is_list_of(model, sys.modules.get(_WRAPPER), "IntExpr") else None

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        _require()
        from acebridge_exporters.ortools_cp.building import accepts, build
        from acebridge_exporters.ortools_cp.running import run
        from acebridge_exporters.ortools_cp.search import Variables, native_builder

        model = runs.own_model(problem, NAME)
        runs.check_options(options, NAME, ["arc"] if model else ["arc", "global"])
        strength = "arc" if model else runs.strength_of(problem, options.propagation)

        def build_and_run(search: Search, progress: Progress) -> Run:
            if model:
                variables, description = model.variables, model.description
            else:
                description = lowered_for(NAME, problem, GLOBALS, accepts)
                posted = postable(description)
                if posted is None or not posted.names:
                    return progress.trivial_result(posted)
                _owner, variables = build(posted, strength == "global", progress.check_time)
            host, seed = Variables(variables), options.seed
            host.deadline = progress.deadline
            if isinstance(search, Native):
                builder = native_builder(host, search.name, seed, dives=not options.count)
            else:
                builder = _builder(host, search, description, progress.report, seed, strength)
            return run(host, builder, progress)

        result = runs.timed_run(NAME, problem, search, options, build_and_run)
        result.propagation = strength
        return model.finish(result) if model else result

    def export(self, heuristic: Heuristic, request: Export) -> str:
        _require()
        from acebridge_exporters.ortools_cp.search import PHASES

        _depth(heuristic)
        search, report = prepare(heuristic, NAME)
        if isinstance(search, Heuristic):
            warn_of(NAME, report.adapted)
            imports = "from acebridge_exporters import ortools_cp"
            return learned_module(_ABOUT, imports, _LEARNED, search, NAME, request)
        if search.name in PHASES:
            return plain_module(_ABOUT, _NATIVE + _PHASE.format(PHASES[search.name]))
        imports = "from ortools.constraint_solver import pywrapcp\n\n"
        return plain_module(_ABOUT, imports + _NATIVE + _DEFAULT_PHASE)


SOLVER = OrToolsCp()
