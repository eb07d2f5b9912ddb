"""Files that CP-SAT exported, and functions that build models."""

import json
import subprocess
import sys

import pytest
from ortools.sat.python import cp_model

import acebridge
from acebridge.builders import named_builder
from acebridge.sources import read_sources
from acebridge_problems import InputError

BUILDER = """
from pathlib import Path
from ortools.sat.python import cp_model

Path(__file__).with_name("ran").touch()
SIZES = [3, 4]

def build(size, seed=0):
    model = cp_model.CpModel()
    model.add_all_different(model.new_int_var(0, size + seed, f"x{i}") for i in range(size))
    return model

def fixed(size):
    return build(size)

def broken(size):
    return 1 / 0

def silent(size):
    pass

if __name__ == "__main__":
    raise SystemExit("the script itself must not run")
"""


@pytest.fixture
def builder(tmp_path):
    (tmp_path / "model.py").write_text(BUILDER)
    return tmp_path / "model.py"


def small_model():
    model = cp_model.CpModel()
    x, y = model.new_int_var(0, 9, "x"), model.new_int_var(0, 9, "y")
    model.add(x + 2 * y <= 13)
    model.maximize(3 * x + 2 * y)
    return model


@pytest.mark.parametrize("title", ["", "roster", "é" * 300])
@pytest.mark.parametrize("name", ["m.pb", "m.pbtxt", "m.pb.txt", "m.txt", "m.proto", "model"])
def test_an_exported_file_is_solved_as_its_model(tmp_path, name, title):
    model = small_model()
    model.name = title
    model.export_to_file(str(tmp_path / name))
    run = acebridge.solve(tmp_path / name, "dom")
    assert (run.instance, run.solver, run.objective) == (name, "cp-sat", 31)
    assert run.solution == {"x": 9, "y": 2}


def test_a_folder_of_exported_files_is_a_source(tmp_path):
    for name in ("a.pb", "b.pbtxt"):
        small_model().export_to_file(str(tmp_path / name))
    (tmp_path / "notes.txt").write_text("hello")
    assert [problem.name for problem in read_sources(tmp_path)] == ["a.pb", "b.pbtxt"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.pb", b"\x12\xff", "not a CP-SAT model"),
        ("m.pb", b"", "no variables"),
        ("m.pbtxt", b"variables { domain: [0, 1] ", "not a CP-SAT model"),
        ("m.pbtxt", b"variables { domain: [3, 1] }", "invalid"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        acebridge.solve(tmp_path / name)


def test_a_builder_makes_each_size_for_each_seed(builder):
    names = [p.name for p in read_sources(named_builder(f"{builder}:build"), seeds=range(2))]
    assert names == [f"build({size}, seed={seed})" for seed in range(2) for size in (3, 4)]
    assert [len(p.names) for p in read_sources(named_builder(f"{builder}:fixed:5,7"))] == [5, 7]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("", "name the function"),
        (":absent", "defines no absent"),
        (":SIZES", "must be a function"),
        (":build:ten", "cannot read the sizes"),
        (":build:0", "above 0"),
        (":broken", r"broken\(3\) raised ZeroDivisionError"),
        (":silent", "must return a model"),
    ],
)
def test_a_bad_builder_is_refused(builder, rest, cause):
    with pytest.raises(InputError, match=cause):
        read_sources(named_builder(f"{builder}{rest}"))


def test_only_the_command_line_runs_a_named_file(builder):
    with pytest.raises(InputError):
        acebridge.compare(f"{builder}:build")  # as a study's file would
    assert not builder.with_name("ran").exists()
    command = [sys.executable, "-m", "acebridge", "compare", f"{builder}:build", "--json"]
    command += ["--instances", "2", "--heuristic", "dom", "--parameter", "random_seed=2"]
    runs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["runs"]
    assert [(run["solver"], run["status"]) for run in runs] == [("cp-sat", "sat")] * 4
