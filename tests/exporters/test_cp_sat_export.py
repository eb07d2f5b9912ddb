"""An exported module does to a model and a solver what the library does."""

import runpy
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge_exporters import cp_sat
from acebridge_exporters.cp_sat.safety import ORDERABLE, SAFE

pytestmark = pytest.mark.filterwarnings("ignore:cp_sat.apply")
EXAMPLES = Path(__file__).parents[2] / "examples"
INTEGERS = """
from ortools.sat.python import cp_model

def build(size):
    model = cp_model.CpModel()
    rows = [model.new_int_var(0, 2 * size, f"q{i}") for i in range(2 * size)]
    for slope in (-1, 0, 1):
        model.add_all_different(row + slope * i for i, row in enumerate(rows))
    model.add_abs_equality(rows[0], rows[1] - rows[2])
    model.add_inverse(rows[3:5], [model.new_int_var(0, 1, name) for name in "ab"])
    return model
"""


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("max: tsum(tdeg/dom)/dom; value max: belief", {}),
        ("dom/wdeg", {"search": "fixed", "dive": False, "validated": {"variables": 10}}),
        ("dom/wdeg+bp", {"search": "if-solved", "fallback": {"symmetry_level": 0}}),
        ("dom", {"native": "bare", "validated": {"variables": 10, "parameters": {}}}),
    ],
)
def test_a_module_does_what_the_library_does(text, settings, tmp_path):
    heuristic = replace(parse_heuristic(text), settings={"cp-sat": settings})
    acebridge.export(heuristic, "cp-sat", path := tmp_path / "learned.py")
    assert len(path.read_text().splitlines()) <= 100
    assert ("acebridge_" in path.read_text()) == ("native" not in settings)
    module = runpy.run_path(str(path))
    (tmp_path / "integers.py").write_text(INTEGERS)
    for example in [tmp_path / "integers.py", EXAMPLES / "timetable.py", EXAMPLES / "job_shop.py"]:
        results = []
        for apply in (partial(cp_sat.apply, heuristic), module["apply"]):
            model, solver = runpy.run_path(str(example))["build"](4), cp_model.CpSolver()
            solver.parameters.num_workers = 1
            apply(model, solver)
            results.append(f"{model.proto} {solver.parameters}")
        assert results[0] == results[1]


@pytest.mark.parametrize(("search", "key"), [("own", "parameters"), ("if-solved", "fallback")])
def test_the_parameters_as_text(search, key, tmp_path):
    settings = {"cp-sat": {"search": search, key: {"linearization_level": 0}}}
    acebridge.export(
        replace(parse_heuristic("dom"), settings=settings), "cp-sat", tmp_path / "p.txt"
    )
    parameters = cp_model.CpSolver().parameters
    assert parameters.parse_text_format((tmp_path / "p.txt").read_text())
    assert str(parameters).strip() == "linearization_level: 0"


def test_the_longest_module_of_parameters_is_short_and_steps_aside(tmp_path):
    parameters = {name: max(values) for name, values in SAFE.items()}
    kinds = sorted(ORDERABLE - {"all_diff", "enforced all_diff"})
    settings = {"cp-sat": {"search": "own", "parameters": parameters, "kinds": kinds}}
    path = tmp_path / "learned.py"
    acebridge.export(replace(parse_heuristic("dom"), settings=settings), "cp-sat", path)
    assert len(path.read_text().splitlines()) <= 100
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    model.add_all_different([model.new_bool_var("a"), model.new_bool_var("b")])
    with pytest.warns(match="differ in all_diff"):
        runpy.run_path(str(path))["apply"](model, solver)
    assert not str(solver.parameters)
