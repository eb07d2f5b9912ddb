"""A quick, seeded part of benchmarks/cp_sat_fuzz."""

from functools import partial

import pytest
from benchmarks.cp_sat_fuzz import checks
from benchmarks.cp_sat_fuzz.__main__ import EVERY_PARAMETER, draw_case, fuzz
from benchmarks.cp_sat_fuzz.models import KINDS, random_model

from acebridge_exporters.cp_sat.safety import kinds_of

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def outcomes(check, seeds, forced, harmless=()):
    draw = partial(draw_case, forced=forced)
    return fuzz(check, draw, seeds, {checks.SAME, checks.UNFINISHED, *harmless})


def test_the_models_have_every_kind_enforced_or_not():
    seen = set().union(*(kinds_of(random_model(seed)) for seed in range(300)))
    assert seen >= {*KINDS, *(f"enforced {kind}" for kind in KINDS)}
    assert len(KINDS) == 22


def test_apply_changes_no_answer():
    counts = outcomes(checks.check_apply, range(150), EVERY_PARAMETER)
    assert counts[checks.SAME] >= 147 and counts.keys() <= {checks.SAME, checks.UNFINISHED}


@pytest.mark.parametrize("solver", ["ace", "cp-sat"])
def test_the_problem_that_is_read_has_the_models_answer(solver):
    check = partial(checks.check_solver, solver=solver)
    counts = outcomes(check, range(120), {}, harmless=[checks.PLAIN_WRONG])
    assert counts[checks.SAME] >= 114
    assert counts.keys() <= {checks.SAME, checks.UNFINISHED, checks.PLAIN_WRONG}


def test_the_fuzzer_sees_a_parameter_that_changes_answers():
    forced = {"instantiate_all_variables": [False]}
    counts = outcomes(checks.check_parameters, range(20), forced, harmless=["wrong answer"])
    assert counts["wrong answer"]
