"""The command as users run it: in a process of its own."""

import json
import signal
import subprocess
import sys
import time

import pytest

from acebridge import Heuristic
from acebridge.engine.start import load_kernel
from acebridge.heuristic import parse_heuristic

ACE = [sys.executable, "-m", "acebridge"]
TRIANGLE = "p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n"


@pytest.fixture
def ace(tmp_path):
    load_kernel()
    (tmp_path / "triangle.col").write_text(TRIANGLE)
    return lambda *words: subprocess.run(
        [*ACE, *words], cwd=tmp_path, capture_output=True, text=True
    )


def test_help_imports_nothing_heavy():
    code = (
        "import sys, acebridge.cli; sys.exit(bool({'numpy', 'numba', 'rich'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_solve_prints_one_run(ace):
    run = json.loads(
        ace(
            "solve",
            "triangle.col",
            "--colours",
            "3",
            "--count",
            "--json",
            "--heuristic",
            "min: dom",
        ).stdout
    )
    assert (run["status"], run["solutions"], run["heuristic"]) == ("sat", 6, "min: dom")
    assert len(set(run["solution"].values())) == 3
    assert {"instance", "solver", "nodes", "failures", "probes", "probe_failures", "seconds"} < set(
        run
    )
    refuted = ace("solve", "triangle.col", "--colours", "2")
    assert refuted.returncode == 0
    assert "unsat" in refuted.stdout


def test_generate_learn_and_solve(ace, tmp_path):
    ace("generate", "random:15-5-.4-.35", "--count", "10", "--seed", "1", "--out", "set")
    files = sorted((tmp_path / "set").iterdir())
    learned = ace("learn", "set", "--out", "h.json", "--effort", "0.01", "--workers", "1")
    assert len(files) == 10
    assert "On 2 unseen problems" in learned.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["h.json", "set", "triangle.col"]
    assert ace("solve", str(files[0]), "--heuristic", "h.json").returncode == 0


@pytest.mark.parametrize(
    "words, cause",
    [
        ("solve missing.xml", "missing.xml"),
        ("solve triangle.col", "colours"),
        ("solve triangle.col --colours 3 --heuristic min:dmo", "dmo"),
        ("solve triangle.col --colours 3 --heuristic native:best", "native:best"),
        ("solve triangle.col --colours 3 --solver gurobi", "gurobi"),
        ("solve triangle.col --timeout nan", "--timeout"),
        ("generate random:5-3-2-.5 --out set", "d "),
        ("learn random:10-3-.5-.3 --out triangle.col/h.json", "triangle.col"),
        ("learn triangle.col --colours 3 --out triangle.col", "one of the problems"),
        ("learn random:10-3-.5-.3 --out model.py", "ace export"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(ace, words, cause):
    done = ace(*words.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_an_interrupted_learn_saves_beside_an_existing_file(ace, tmp_path):
    parse_heuristic("dom").save(tmp_path / "h.json")
    earlier = (tmp_path / "h.json").read_text()
    words = ["learn", "random:20-6-.3-.36", "--out", "h.json", "--effort", "0.2", "--workers", "1"]
    journal = tmp_path / ".h.json.journal"
    with subprocess.Popen([*ACE, *words], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        # By this many measurements the classics have been raced.
        while process.poll() is None and not (
            journal.exists() and journal.read_text().count("\n") > 3000
        ):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert (tmp_path / "h.json").read_text() == earlier
    assert (
        "Interrupted" in Heuristic.load(tmp_path / "h-interrupted-1.json").provenance["notes"][-1]
    )


def test_a_learn_that_times_out_keeps_an_existing_file_and_the_journal(ace, tmp_path):
    parse_heuristic("dom").save(tmp_path / "h.json")
    (journal := tmp_path / ".h.json.journal").write_text('{"key": "a", "run": {}}\n')
    done = ace("learn", "random:20-6-.3-.36", "--solver=ace", "--out=h.json", "--timeout=0.01")
    assert done.returncode == 0 and "h-interrupted-1.json" in done.stdout
    assert Heuristic.load(tmp_path / "h.json") == parse_heuristic("dom")
    assert journal.read_text().startswith('{"key": "a"')


def test_solving_does_not_import_numba(ace, tmp_path):
    command = [sys.executable, "-X", "importtime", *ACE[1:], "solve", "triangle.col", "--colours=3"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "llvmlite" in done.stderr
    assert "numba" not in done.stderr


@pytest.mark.parametrize("source, out", [("model.py:build:3", "model.py"), (".", "triangle.col")])
def test_learning_never_replaces_its_input(ace, tmp_path, source, out):
    (tmp_path / "model.py").write_text("def build(size): ...")
    before = (tmp_path / out).read_text()
    assert "one of the problems" in ace("learn", source, "--colours=3", "--out", out).stderr
    assert (tmp_path / out).read_text() == before


def test_a_name_that_the_terminal_cannot_show_is_escaped(ace, tmp_path, monkeypatch):
    (tmp_path / "triangle.col").rename(tmp_path / "日本.col")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert r"\u65e5\u672c.col" in ace("solve", "日本.col", "--colours=3").stdout
