"""`ace export` for CP-SAT: a module with `apply`, or the parameters as text."""

import inspect
import logging

from acebridge.heuristic import Heuristic
from acebridge.solver import Export
from acebridge_exporters.cp_sat.parameters import parameter_text
from acebridge_exporters.cp_sat.plan import NAME, Plan, plan_of, workers_in
from acebridge_exporters.cp_sat.safety import SAFE, difference, kinds_of
from acebridge_exporters.modules.writing import learned_module, literal, plain_module
from acebridge_problems import InputError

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
    reason = "its parameters are set already, or not safe on this model"
    if LEARNED_ON is not None and difference(kinds, LEARNED_ON):
        parameters, reason = {}, difference(kinds, LEARNED_ON)
    elif "objective" in kinds and workers not in VALIDATED_FOR:
        parameters, reason = {}, "it was not validated with this number of workers"
    if not parameters:
        warnings.warn(f"apply changed nothing: {reason}", stacklevel=2)
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    return parameters
'''


def exported(heuristic: Heuristic, request: Export) -> str:
    plan = plan_of(heuristic)
    if request.problem is not None:
        raise InputError(f"{NAME}'s export reads each model itself, so it takes no --problem")
    if request.suffix != ".py":
        if plan.search != "own":
            warning = "These are only the parameters. For the order too, export to a .py file."
            logging.getLogger("acebridge").warning(warning)
        alone = plan.parameters if plan.fallback is None else plan.fallback
        return "# Parameters for CP-SAT.\n" + parameter_text(alone)
    if plan.search == "own":
        return _parameters_module(plan)
    imports = "from acebridge_exporters import cp_sat"
    return learned_module(_ABOUT, imports, _LEARNED, heuristic, NAME, request)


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
        "import warnings\nfrom typing import Any\n",
        "from google.protobuf import text_format",
        "from ortools.sat import cp_model_pb2, sat_parameters_pb2\n",
        f"PARAMETERS = {literal(dict(plan.parameters), 13)}",
        "# On these kinds of constraint they change no answer, but for the exceptions below.",
        f"SAFE = {literal(sorted(tested), 7)}",
        f"UNSAFE = {literal(unsafe, 9)}",
        f"LEARNED_ON = {literal(learned, 13)}",
        f"VALIDATED_FOR = {literal(validated)}\n",
        *(f"\n{inspect.getsource(function)}" for function in (kinds_of, difference)),
        _PARAMETERS,
    ]
    return plain_module(_ABOUT, "\n".join(lines))
