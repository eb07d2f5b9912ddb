"""`ace export` for CP-SAT: a module with `apply`, or the parameters as text."""

import logging

from acebridge.heuristic import Heuristic
from acebridge.solver import Export
from acebridge_exporters.cp_sat.plan import NAME, Plan, plan_of, workers_in
from acebridge_exporters.cp_sat.protos import parameter_text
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
    proto = text_format.Parse(str(model.proto), cp_model_pb2.CpModelProto())
    yours = text_format.Parse(str(solver.parameters), sat_parameters_pb2.SatParameters())
    parameters = {name: value for name, value in PARAMETERS.items() if not yours.HasField(name)}
    one_worker = max(yours.num_workers, yours.num_search_workers) == 1
    if model.has_objective() and one_worker not in VALIDATED_FOR_ONE_WORKER:
        return {}
    for c in proto.constraints:
        if c.HasField("int_prod") and c.enforcement_literal and len(c.int_prod.exprs) > 2:
            parameters.pop("cp_model_presolve", None)
        for sides in zip(c.no_overlap_2d.x_intervals, c.no_overlap_2d.y_intervals):
            if len({frozenset(proto.constraints[i].enforcement_literal) for i in sides}) > 1:
                return {}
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
    validated = [True, False] if plan.native else []
    if plan.validated:
        validated = [workers_in(plan.validated.parameters, 1) == 1]
    lines = [
        "from google.protobuf import text_format",
        "from ortools.sat import cp_model_pb2, sat_parameters_pb2\n",
        f"PARAMETERS = {literal(dict(plan.parameters), 13)}",
        f"VALIDATED_FOR_ONE_WORKER = {validated}\n",
        _PARAMETERS,
    ]
    return plain_module(_ABOUT, "\n".join(lines))
