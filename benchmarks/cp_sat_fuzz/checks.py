"""The three comparisons with untouched CP-SAT. Each takes a case and yields outcomes."""

import random
import traceback
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.cp_sat_fuzz import answers
from benchmarks.cp_sat_fuzz.answers import Answer
from benchmarks.cp_sat_fuzz.models import SCRATCH, as_model
from ortools.sat import cp_model_pb2

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge_exporters import cp_sat
from acebridge_exporters.cp_sat.parameters import parameter_text

SAME, UNFINISHED = "same answer", "unfinished"
PLAIN_ABORTS, PLAIN_WRONG = "plain CP-SAT aborts", "plain CP-SAT is wrong"
_HEURISTICS = (
    "dom/wdeg",
    "dom+largest",
    "dom/tdeg+promise",
    "min: dom; value min: (value - 1)**2",
    "max: tsum(tdeg/dom)/dom; value max: belief",
    "min: lb - .3*tail; value max: value; split; dives: 2; lns",
    "for start: min: lb + .5*duration; earliest; dives: 1",
)


@dataclass(frozen=True)
class Case:
    seed: int
    message: cp_model_pb2.CpModelProto
    parameters: dict = field(default_factory=dict)

    def choices(self):
        """Whether to list all solutions, the number of workers, and a source of further choices."""
        rng = random.Random(f"choices {self.seed}")
        listing = rng.random() < 0.75 and answers.can_list(self.message)
        workers = 8 if rng.random() < 0.03 and not listing else 1
        return listing, workers, rng


def _compare(case, other):
    """`other(listing, workers, rng)` gives the answer to set against that of plain CP-SAT."""
    message, (listing, workers, rng) = case.message, case.choices()
    yield PLAIN_ABORTS
    plain = answers.answer_of(
        answers.new_solver(listing, workers), as_model(message, SCRATCH), message
    )
    yield "aborts"
    try:
        ours = other(listing, workers, rng)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        yield f"raises {type(error).__name__} in {Path(place.filename).name}:{place.lineno}"
        return
    if "unfinished" in (plain.status, ours.status):
        yield UNFINISHED
    elif plain == ours or answers.agree(message, ours, plain, listing):
        yield SAME
    else:
        truth = answers.true_answer(message, [plain, ours], listing)
        right = answers.agree(message, ours, truth, listing)
        yield PLAIN_WRONG if right else "wrong answer"


def check_parameters(case):
    """The case's parameters, whether or not they are listed as safe, and a random strategy."""

    def steered(listing, workers, rng):
        model, solver = as_model(case.message), answers.new_solver(listing, workers)
        variables = list(range(len(case.message.variables)))
        rng.shuffle(variables)
        if "search_branching" in case.parameters:
            terms = "".join(f"exprs{{vars:{x} coeffs:{rng.choice([1, -1])}}}" for x in variables)
            selectors = f"variable_selection_strategy:{rng.randrange(5)} "
            selectors += f"domain_reduction_strategy:{rng.randrange(4)}"
            model.proto.merge_text_format(f"search_strategy{{{terms} {selectors}}}")
        solver.parameters.merge_text_format(parameter_text(case.parameters))
        return answers.answer_of(solver, model, case.message)

    return _compare(case, steered)


def check_apply(case):
    """`cp_sat.apply`, with a heuristic that asks for the case's parameters."""

    def steered(listing, workers, rng):
        model, solver = as_model(case.message), answers.new_solver(listing, workers)
        settings = {
            "search": rng.choice(["fixed", "fixed", "alternate", "alternate", "if-solved", "own"]),
            "hint": rng.choice([0, 0, 0, 0.05]),
            "parameters": case.parameters,
            "validated": {"variables": 1000, "parameters": {"num_workers": workers}},
        }
        heuristic = replace(parse_heuristic(rng.choice(_HEURISTICS)), settings={"cp-sat": settings})
        with warnings.catch_warnings(action="ignore"):
            cp_sat.apply(heuristic, model, solver)
        return answers.answer_of(solver, model, case.message)

    return _compare(case, steered)


def check_solver(case, solver="ace"):
    """One of our solvers on the Problem that the model is read into."""

    def ours(listing, workers, rng):
        problem = replace(cp_sat.describe(as_model(case.message)), origin=None)
        heuristic = rng.choice(["default", *_HEURISTICS[:3]])
        run = acebridge.solve(problem, heuristic, solver, count=listing, timeout=answers.SECONDS)
        if run.status != "sat":
            return Answer("unsat" if run.status == "unsat" else "unfinished", [])
        solution = tuple(run.solution[variable.name] for variable in case.message.variables)
        return Answer("sat", [solution], run.objective, run.solutions)

    return _compare(case, ours)
