"""OR-Tools' CP-SAT: `apply` puts a heuristic on a user's model and solver.

OR-Tools takes most of a second to import, so the modules that need it are imported on first use.
"""

import re
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Options, Run, Search
from acebridge.solving import HeuristicLike, as_search, check_search
from acebridge_exporters.cp_sat import plan
from acebridge_exporters.cp_sat.tuning import CpSatTuning
from acebridge_problems import InputError, Problem
from acebridge_problems.files import read_bytes, uncompressed_name

if TYPE_CHECKING:
    from acebridge_exporters.cp_sat.steering import Report

__all__ = ["SOLVER", "apply", "describe"]

_CP_MODEL = "ortools.sat.python.cp_model"
_TEXT_START = re.compile(rb'(\xef\xbb\xbf)?(\s|#.*\n)*(name: *"|variables:? *\{)')
_BINARY_START = re.compile(rb"\x0a([\x80-\xff]*[\x00-\x7f])|\x12")
"""The tag and the length of the model's name, or the tag of its first variable."""


def apply(
    heuristic: HeuristicLike,
    model: Any,
    solver: Any = None,
    *,
    variables: Iterable[Any] | None = None,
    columns: Mapping[str, Mapping[Any, float]] | None = None,
    seed: int = 0,
    seconds: float | None = None,
) -> "Report":
    """Add the heuristic's order to a finished CpModel, and its parameters to a CpSolver.

    The answers stay the same. The model's own strategies come first, its hint is extended, and
    a parameter that you have set is kept. A second call replaces the first. It warns if it changes
    nothing, or if the model is unlike those that the heuristic was learned on.

    Parameters
    ----------
    heuristic
        A Heuristic, its file, or its text.
    model, solver
        A CpModel and a CpSolver. CPMpy's "ortools" solver alone stands for both.
    variables
        The variables to search on. Without them, all are.
    columns
        Your own data for the heuristic's expressions: by name, a number for each of some variables.
    seed
        For a heuristic that makes random choices.
    seconds
        The time that it may take. By default, a fifth of the solver's limit, or 2 without one.
    """
    from acebridge_exporters.cp_sat.applying import UsersModel

    search, cpmpy_solver = as_search(heuristic), None
    check_search(SOLVER, search)
    for given in (model, solver):
        if _is_a(given, "cpmpy.solvers.ortools", "CPM_ortools"):
            model, solver, cpmpy_solver = given.ort_model, given.ort_solver, given
    if not (_is_a(model, _CP_MODEL, "CpModel") and _is_a(solver, _CP_MODEL, "CpSolver")):
        raise InputError('apply takes a CpModel and a CpSolver, or CPMpy\'s "ortools" solver')
    return UsersModel(model, variables, columns, cpmpy_solver).apply(search, solver, seed, seconds)


def describe(
    model: Any,
    variables: Iterable[Any] | None = None,
    columns: Mapping[str, Mapping[Any, float]] | None = None,
) -> Problem:
    """A CpModel or a CPMpy model as a Problem. `variables` and `columns` are as in `apply`."""
    from acebridge_exporters.cp_sat.applying import UsersModel

    cpmpy_solver = None
    if _is_a(model, "cpmpy", "Model"):
        cpmpy_solver = sys.modules["cpmpy"].SolverLookup.get("ortools", model)
        model = cpmpy_solver.ort_model
    if not _is_a(model, _CP_MODEL, "CpModel"):
        raise InputError(f"a {type(model).__name__} is neither a CpModel nor a CPMpy model")
    return UsersModel(model, variables, columns, cpmpy_solver).describe()


def _read_file(path: Path) -> Problem | None:
    """`CpModel.export_to_file` takes any name, and writes text if it ends in "txt"."""
    name = uncompressed_name(path).name.lower()
    named_text, named_binary = name.endswith(SOLVER.suffixes[1:]), name.endswith((".pb", ".bin"))
    if not (named_text or named_binary or path.is_file()):  # to look into a pipe would empty it
        return None
    try:
        content = read_bytes(path)
        binary = _is_binary(content)
        text = not binary and (named_text or bool(_TEXT_START.match(content)))
        if not (text or binary or named_binary):
            return None
        from acebridge_exporters.cp_sat.protos import parse_model

        problem = describe(parse_model(content, binary=not text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    problem.name = path.name
    return problem


def _is_binary(content: bytes) -> bool:
    """Whether it begins with a variable, perhaps after a name."""
    if not (start := _BINARY_START.match(content)):
        return False
    if not start[1]:
        return True
    length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(start[1]))
    return content[start.end() + length :].startswith(b"\x12")


def _is_a(thing: object, module: str, kind: str) -> bool:
    """Nothing can be of a kind whose module has not been imported."""
    return isinstance(thing, getattr(sys.modules.get(module), kind, ()))


class CpSat:
    name = plan.NAME
    abilities = Abilities(callback=False, constraints=plan.WHOLE, optimises=True, whole_search=True)
    tuning = CpSatTuning()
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

    def export(self, heuristic: Heuristic, request: Export) -> str | bytes:
        from acebridge_exporters.cp_sat.exporting import exported

        return exported(heuristic, request)


SOLVER = CpSat()
