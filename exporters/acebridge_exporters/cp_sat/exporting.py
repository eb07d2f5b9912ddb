"""`ace export` for CP-SAT: a module with `apply`, the parameters as text, or a steered model."""

import inspect
import logging
import warnings
from collections.abc import Callable

from ortools.sat.python import cp_model

from acebridge.heuristic import Heuristic
from acebridge.solver import SIGNATURE, Export
from acebridge_exporters.cp_sat.applying import UsersModel
from acebridge_exporters.cp_sat.parameters import parameter_text
from acebridge_exporters.cp_sat.plan import NAME, Plan, plan_of, workers_in
from acebridge_exporters.cp_sat.protos import message_of, model_of
from acebridge_exporters.cp_sat.running import message_for
from acebridge_exporters.cp_sat.safety import SAFE, difference, kinds_of
from acebridge_exporters.modules.writing import learned_module, literal, plain_module, warn_of
from acebridge_problems import InputError, Problem

_HEADING = "# Parameters for CP-SAT.\n"
_ABOUT = "A search for CP-SAT. Call `apply(model, solver)` just before `solver.solve(model)`."
_LEARNED = '''
def apply(model, solver, variables=None, seed=0, **options):
    """Steer the search, and report how. `variables` are the ones to search on; by default, all."""
    return cp_sat.apply(HEURISTIC, model, solver, variables=variables, seed=seed, **options)
'''
_PARAMETERS = '''
def apply(model, solver, variables=None, seed=0):
    """Set those parameters that are safe on this model and that you have not set. Returns them."""
    kinds = kinds_of(text_format.Parse(str(model.proto), cp_model_pb2.CpModelProto()))
    yours = text_format.Parse(str(solver.parameters), sat_parameters_pb2.SatParameters())
    workers = "one" if max(yours.num_workers, yours.num_search_workers) == 1 else "several"
    safe = [name for name in PARAMETERS if kinds <= set(SAFE) - set(UNSAFE.get(name, ()))]
    parameters = {name: PARAMETERS[name] for name in safe if not yours.HasField(name)}
    reason = LEARNED_ON is not None and difference(kinds, LEARNED_ON)
    if "objective" in kinds and workers not in VALIDATED_FOR:
        reason = "it was not validated with this number of workers"
    if reason or not parameters:
        warnings.warn(f"apply changed nothing: {reason or 'none is unset and safe'}", stacklevel=2)
        return {}
    solver.parameters.merge_text_format(" ".join(f"{k}: {v}" for k, v in parameters.items()))
    return parameters
'''


def exported(heuristic: Heuristic, request: Export) -> str | bytes:
    plan = plan_of(heuristic)
    if request.problem is not None:
        return _steered_model(heuristic, request.problem, request)
    if request.suffix != ".py":
        if plan.reads_model:
            warning = "These are only the parameters. For the order too, export to a .py file."
            logging.getLogger("acebridge").warning(warning)
        alone = plan.parameters if plan.fallback is None else plan.fallback
        return _HEADING + parameter_text(alone)
    if not plan.reads_model:
        return _parameters_module(plan)
    imports = "from acebridge_exporters import cp_sat"
    return learned_module(_ABOUT, imports, _LEARNED, heuristic, NAME, request)


def _steered_model(heuristic: Heuristic, problem: Problem, request: Export) -> bytes:
    """What `apply` makes of the model, under the parameters that the heuristic was learned with."""
    if request.suffix == ".py":
        raise InputError(f"a module for {NAME} reads each model itself, so it takes no --problem")
    if not (problem.origin and problem.origin.solver == NAME):
        raise InputError(f"{problem.name} is not a CP-SAT model, as `export_to_file` writes one")
    model, solver, plan = model_of(message_for(problem)), cp_model.CpSolver(), plan_of(heuristic)
    if plan.validated:
        solver.parameters.merge_text_format(parameter_text(plan.validated.parameters))
    with warnings.catch_warnings(action="ignore"):
        report = UsersModel(model, None, None).apply(heuristic, solver, 0, None)
    warn_of(NAME, report.adapted)
    request.beside[".parameters.txt"] = f"{_HEADING}{solver.parameters}\n"
    proto = message_of(model)
    proto.constraints.add(name=SIGNATURE)  # an empty constraint
    as_text = request.suffix.endswith(("txt", "textproto"))
    return bytes(str(proto).encode() if as_text else proto.SerializeToString())


def _pasted(function: Callable[..., object]) -> str:
    """Without its docstring and the annotations that need an import, to keep the module short."""
    source = inspect.getsource(function).replace(f'    """{function.__doc__}"""\n', "")
    return "\n" + source.replace(": Any", "")


def _parameters_module(plan: Plan) -> str:
    validated = ["one", "several"] if plan.native else []
    if plan.validated:
        validated = ["one" if workers_in(plan.validated.parameters, 1) == 1 else "several"]
    # Lists of what is safe for each parameter would not fit, so the module lists the exceptions.
    safe = {name: SAFE[name][value] for name, value in plan.parameters.items()}
    tested = frozenset().union(*safe.values())
    unsafe = {name: sorted(tested - kinds) for name, kinds in safe.items() if kinds != tested}
    learned = plan.kinds and sorted({k.removeprefix("enforced ").split()[0] for k in plan.kinds})
    lines = [
        "import warnings\n",
        "from google.protobuf import text_format",
        "from ortools.sat import cp_model_pb2, sat_parameters_pb2\n",
        f"PARAMETERS = {literal(dict(plan.parameters), 13)}",
        "# On these kinds of constraint they change no answer, but for the exceptions below.",
        f"SAFE = {literal(sorted(tested), 7)}",
        f"UNSAFE = {literal(unsafe, 9)}",
        f"LEARNED_ON = {literal(learned, 13)}",
        f"VALIDATED_FOR = {literal(validated)}\n",
        _pasted(kinds_of),
        _pasted(difference),
        _PARAMETERS,
    ]
    return plain_module(_ABOUT, "\n".join(lines))
