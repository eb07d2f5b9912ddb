"""`ace export` for CP-SAT: a module with `apply`, or the parameters as text."""

import logging
from dataclasses import replace

from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.solver import Export
from acebridge_exporters.cp_sat.plan import NAME, plan_of
from acebridge_exporters.cp_sat.protos import parameter_text
from acebridge_exporters.standalone import python_module
from acebridge_exporters.standalone.bundle import Bundle
from acebridge_exporters.standalone.syntax import literal
from acebridge_problems import InputError

_ABOUT = "A search for CP-SAT. Call `apply(model, solver)` just before `solver.solve(model)`."
_APPLY = '''
from acebridge_exporters.cp_sat import steering
from acebridge_exporters.cp_sat.plan import Plan
from acebridge_exporters.static_order import Validated


def apply(model, solver, variables=None, seed=0):
    """Steer the search, and report how. `variables` are the ones to search on; by default, all."""
    return steering.{call}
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
        entry = _APPLY.format(call=f"apply_parameters({literal(plan)}, model, solver)")
        return f'"""{_ABOUT}\n\nIt sets parameters, and no order.\n"""\n\n{Bundle(entry).source()}'
    entry = _APPLY.format(call="apply(learned_heuristic(), model, solver, variables, seed)")
    own = replace(heuristic, settings={NAME: heuristic.settings.get(NAME, {})})
    return python_module(
        _ABOUT, entry, own, request.numba, None, [parse_heuristic(plan.rest)], True
    )
