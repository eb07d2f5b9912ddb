"""OR-Tools' CP-SAT: `apply` puts a heuristic on a user's model and solver.

OR-Tools takes most of a second to import, so the modules that need it are imported on first use.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Options, Run, Search
from acebridge.solving import HeuristicLike, as_search, check_search
from acebridge_exporters.cp_sat import plan
from acebridge_exporters.cp_sat.description import Description
from acebridge_problems import InputError, Problem
from acebridge_problems.files import uncompressed_name

if TYPE_CHECKING:
    from acebridge_exporters.cp_sat.steering import Report

__all__ = ["SOLVER", "apply", "describe"]


def apply(
    heuristic: HeuristicLike,
    model: Any,
    solver: Any = None,
    *,
    variables: Iterable[Any] | None = None,
    seed: int = 0,
) -> "Report":
    """Add the heuristic's order to a finished CpModel, and its parameters to a CpSolver.

    The answers stay the same. The model's own strategies come first, its hint is extended, and
    a parameter that is already set is kept. A second call replaces the first. `variables` are the
    ones to search on; without them, all are. CPMpy's "ortools" solver stands for both arguments.
    """
    search = as_search(heuristic)
    check_search(SOLVER, search)
    for wrapper in (solver, model):
        if _is_a(wrapper, "cpmpy.solvers.ortools", "CPM_ortools"):
            model, solver = wrapper.ort_model, wrapper.ort_solver
            variables = None if variables is None else wrapper.solver_vars(list(variables))
            break
    if not (_is_a(model, _CP_MODEL, "CpModel") and _is_a(solver, _CP_MODEL, "CpSolver")):
        raise InputError('apply takes a CpModel and a CpSolver, or CPMpy\'s "ortools" solver')
    from acebridge_exporters.cp_sat import steering

    return steering.apply(search, model, solver, variables, seed)


def describe(model: Any, variables: Iterable[Any] | None = None) -> Problem:
    """A CpModel or a CPMpy model as a Problem, to learn from with these decision variables."""
    from acebridge_exporters.cp_sat.steering import describe_model

    if _is_a(model, "cpmpy", "Model"):
        wrapper = sys.modules["cpmpy"].SolverLookup.get("ortools", model)
        model = wrapper.ort_model
        variables = None if variables is None else wrapper.solver_vars(list(variables))
    if not _is_a(model, _CP_MODEL, "CpModel"):
        raise InputError(f"a {type(model).__name__} is neither a CpModel nor a CPMpy model")
    return describe_model(model, variables)


_CP_MODEL = "ortools.sat.python.cp_model"
_TEXT_START = re.compile(rb'(\xef\xbb\xbf)?(\s|#.*\n)*(name: *"|variables *\{)')


def _read_file(path: Path) -> Problem | None:
    """`CpModel.export_to_file` takes any name, and writes text if it ends in "txt"."""
    start, name = b"", uncompressed_name(path).name.lower()
    with suppress(OSError):
        if path.is_file():  # to look into a pipe would empty it
            with path.open("rb") as file:
                start = file.read(200)
    text = bool(_TEXT_START.match(start)) or name.endswith(SOLVER.suffixes[1:])
    if not (text or name.endswith((".pb", ".bin")) or start.startswith(b"\x12")):
        return None
    from acebridge_exporters.cp_sat.protos import load_model

    model = load_model(path, binary=not text)
    try:
        problem = describe(model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    problem.name = path.name
    return problem


def _is_a(thing: object, module: str, kind: str) -> bool:
    """Nothing can be of a kind whose module has not been imported."""
    return isinstance(thing, getattr(sys.modules.get(module), kind, ()))


class CpSat:
    name = plan.NAME
    abilities = Abilities(callback=False)
    suffixes = (".pb", ".pbtxt", ".pb.txt", ".textproto")
    natives: tuple[str, ...] = plan.NATIVES

    def version(self) -> str:
        return version("ortools")

    def read(self, model: object) -> Problem | None:
        if isinstance(model, Path):
            return _read_file(model)
        known = _is_a(model, _CP_MODEL, "CpModel") or _is_a(model, "cpmpy", "Model")
        return describe(model) if known else None

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        from acebridge_exporters.cp_sat.running import run

        return run(problem, search, options)

    def variants(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        return plan.variants(heuristic, isinstance(problem, Description) and problem.optimises)

    def without_order(self, heuristic: Heuristic) -> Iterator[Heuristic]:
        return plan.without_order(heuristic)

    def with_fallback(self, heuristic: Heuristic, fallback: Heuristic) -> Heuristic:
        return plan.changed(heuristic, fallback=dict(plan.plan_of(fallback).parameters))

    def cautious(self, heuristic: Heuristic) -> Heuristic:
        return plan.changed(heuristic, search="if-solved")

    def objection_to_failures(self, problem: Problem, options: Options) -> str:
        if plan.workers_in(options.parameters, 1) != 1:
            return "the conflicts of several workers cannot be compared"
        return "conflicts do not rank its parameters on your own models" * bool(problem.origin)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        from acebridge_exporters.cp_sat.exporting import exported

        return exported(heuristic, request)


SOLVER = CpSat()
