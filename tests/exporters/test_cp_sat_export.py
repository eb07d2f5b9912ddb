"""An exported module does to a model and a solver what the library does."""

import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge.heuristic import parse_heuristic
from acebridge_exporters import cp_sat

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPT = """
import runpy, sys
for name in ["acebridge", "acebridge_problems", "acebridge_exporters", "numba"]:
    sys.modules[name] = None
import learned
from ortools.sat.python import cp_model
for path in sys.argv[1:]:
    model, solver = runpy.run_path(path)["build"](4), cp_model.CpSolver()
    solver.parameters.num_workers = 1
    print(learned.apply(model, solver), model.proto, solver.parameters)
"""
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
    acebridge.export(heuristic, "cp-sat", tmp_path / "learned.py", numba=False)
    (tmp_path / "integers.py").write_text(INTEGERS)
    paths = [tmp_path / "integers.py", EXAMPLES / "timetable.py", EXAMPLES / "job_shop.py"]
    expected = ""
    for path in paths:
        model, solver = runpy.run_path(str(path))["build"](4), cp_model.CpSolver()
        solver.parameters.num_workers = 1
        expected += f"{cp_sat.apply(heuristic, model, solver)} {model.proto} {solver.parameters}\n"
    command = [sys.executable, "-c", SCRIPT, *paths]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout == expected


@pytest.mark.parametrize(("search", "key"), [("own", "parameters"), ("if-solved", "fallback")])
def test_the_parameters_as_text(search, key, tmp_path):
    settings = {"cp-sat": {"search": search, key: {"linearization_level": 0}}}
    acebridge.export(
        replace(parse_heuristic("dom"), settings=settings), "cp-sat", tmp_path / "p.txt"
    )
    parameters = cp_model.CpSolver().parameters
    assert parameters.parse_text_format((tmp_path / "p.txt").read_text())
    assert str(parameters).strip() == "linearization_level: 0"
