import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import acebridge
from acebridge.engine.mac import Mac
from acebridge.heuristic import parse_heuristic
from acebridge.learning.forr.experiment import run_file
from acebridge.solver import Run
from acebridge.solving import WrongAnswer
from acebridge.sources import Generated
from acebridge_problems import InputError, fingerprint, parse_class, read_problem, write_xcsp3

CLASS = "random:20-6-.4-.35"
HEURISTICS = ["dom", "dom/wdeg+restarts"]


def counts(runs):
    times = ("seconds", "processor_seconds")
    return [{key: value for key, value in run.items() if key not in times} for run in runs]


def journal_lines(folder):
    path = folder / "journal.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("acebridge.study.report._plots", lambda study: [])


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    for index in range(4):
        write_xcsp3(Generated(parse_class(CLASS), 3, index).load(), folder / f"{index}.xml")
    return folder


def test_runs_are_those_of_solve_on_the_generated_files(files):
    study = acebridge.compare(CLASS, HEURISTICS, instances=4, seed=3, seeds=3)
    first = [run for run in study.runs if run["seed"] == 3]
    alone = [acebridge.solve(f, h, seed=3) for f in sorted(files.iterdir()) for h in HEURISTICS]
    assert [(r["status"], r["nodes"]) for r in first] == [(r.status, r.nodes) for r in alone]
    nodes = [[r["nodes"] for r in study.runs[::2] if r["seed"] == seed] for seed in (3, 4, 5)]
    assert nodes[0] != nodes[1] != nodes[2] != nodes[0]
    assert study.row("dom").failures == sum(run["failures"] for run in study.runs[::2])


def test_instances_that_a_heuristic_was_learned_on_are_flagged(files):
    provenance = {"fingerprints": [fingerprint(read_problem(files / "1.xml"))]}
    learned = replace(parse_heuristic("dom/tdeg"), name="mine", provenance=provenance)
    for source in (files, CLASS):
        study = acebridge.compare(source, [learned, "dom"], instances=3, seed=3, seeds=2)
        assert [i for i, run in enumerate(study.runs) if run.get("learned_on")] == [4, 6]
        assert study.row("mine").baseline == "dom"
        assert "mine was learned on 1 of these instances" in str(study)


def test_a_sweep_crosses_the_phase_transition():
    study = acebridge.compare(CLASS, "dom", instances=5, sweep="t=.1:.7:.3")
    assert [row.part for row in study.by_set] == [f"random:20-6-.4-.{t}" for t in (1, 4, 7)]
    statuses = {t: {r["status"] for r in study.runs if r["sweep"] == t} for t in (0.1, 0.7)}
    assert statuses == {0.1: {"sat"}, 0.7: {"unsat"}}
    satisfiable = sum(run["status"] == "sat" for run in study.runs)
    assert [row.runs for row in study.by_answer] == [satisfiable, 15 - satisfiable]


def test_only_what_changed_runs_again(files, tmp_path):
    out, mine = tmp_path / "out", tmp_path / "mine.json"

    def new_runs(**arguments):
        before = journal_lines(out)
        acebridge.compare(files, ["dom", mine], out=out, **arguments)
        return journal_lines(out) - before

    parse_heuristic("dom/wdeg").save(mine)
    assert (new_runs(), new_runs(), new_runs(workers=1)) == (8, 0, 0)
    parse_heuristic("dom/ddeg").save(mine)
    assert new_runs() == 4
    write_xcsp3(Generated(parse_class(CLASS), 9, 9).load(), files / "0.xml")
    assert new_runs() == 2
    (files / "1.xml").rename(files / "renamed.xml")
    assert new_runs() == 0
    assert "renamed.xml" in (out / "runs.csv").read_text()
    changes = {"timeout": 5, "node_limit": 9, "seed": 1, "seeds": 2, "propagation": "forward"}
    assert [new_runs(**{key: value}) for key, value in changes.items()] == [8] * 5
    with open(out / "journal.jsonl", "ab") as journal:
        journal.write(b'{"key": "cut sho')
    assert (new_runs(memory=8), new_runs(memory=8)) == (9, 0)


def test_a_study_killed_at_random_moments_ends_like_an_unbroken_one(tmp_path):
    unbroken = acebridge.compare(CLASS, HEURISTICS, instances=100, seeds=2).as_json()
    command = [sys.executable, "-m", "acebridge", "compare", CLASS, "--instances=100", "--seeds=2"]
    command += [*(f"--heuristic={h}" for h in HEURISTICS), "--json", f"--out={tmp_path}"]
    moments = sorted(random.Random(0).sample(range(1, 250), 3))
    for moment, number in zip(
        moments, [signal.SIGKILL, signal.SIGINT, signal.SIGKILL], strict=True
    ):
        moment = max(moment, journal_lines(tmp_path) + 1)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while journal_lines(tmp_path) < moment and process.poll() is None:
                time.sleep(0.001)
            process.send_signal(number)
        assert process.returncode == (130 if number == signal.SIGINT else -number)
    resumed = subprocess.run(command, capture_output=True, check=True)
    document = json.loads(resumed.stdout)
    assert counts(document["runs"]) == counts(unbroken["runs"])
    assert document["summary"][1]["gain"]["failures"] == unbroken["summary"][1]["gain"]["failures"]
    assert journal_lines(tmp_path) == 400
    assert resumed.stderr.count(b"\n") == 1  # where the report is, and no progress bar


def test_counts_do_not_depend_on_the_workers_even_if_one_is_killed(
    files, cluster, kill_local, kill_remote
):
    def run(kill=lambda: None, **where):
        def on_progress(step, done):
            if step.startswith("20 of"):
                kill()

        study = acebridge.compare(
            [CLASS, files], HEURISTICS, instances=30, seeds=2, on_progress=on_progress, **where
        )
        return counts(study.runs)

    alone = run(workers=1)
    assert run(workers=2) == alone
    assert run(kill_local, workers=2) == alone
    assert run(cluster=cluster.scheduler_address) == alone
    assert run(kill_remote, cluster=cluster.scheduler_address) == alone


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda: sum(range(10**12)), "hung"),
        (lambda: os._exit(7), "crashed (exit status 7)"),
        (lambda: 1 / 0, "crashed (ZeroDivisionError"),
        (lambda: bytes(2**60), "ran out of memory"),
    ],
)
def test_a_faulty_solver_costs_one_run(monkeypatch, fault, error):
    solve = Mac.solve

    def faulty(self, problem, search, options):
        if problem.name.endswith("-1") and search.name == "dom":
            fault()
        return solve(self, problem, search, options)

    monkeypatch.setattr(Mac, "solve", faulty)
    monkeypatch.setattr("acebridge.evaluation.evaluator.GRACE", 0)
    study = acebridge.compare(CLASS, HEURISTICS, instances=3, timeout=0.5, workers=1)
    assert [i for i, run in enumerate(study.runs) if run["status"] == "unknown"] == [2]
    assert study.runs[2]["error"].startswith(error)
    assert (study.row("dom").errors, study.row("dom").timeouts) == (1, 0)
    assert error in str(study)


def test_a_run_that_lacked_memory_is_repeated_when_it_would_have_more(monkeypatch, tmp_path):
    def errors(workers):
        study = acebridge.compare(CLASS, "dom", instances=1, workers=workers, out=tmp_path)
        return study.summary[0].errors

    with monkeypatch.context() as patch:
        patch.setattr(Mac, "solve", lambda *_: bytes(2**60))
        assert errors(2) == 1
    assert (errors(2), errors(1)) == (1, 0)


def test_a_disagreement_stops_the_study_and_its_resumption(monkeypatch, tmp_path):
    solve = Mac.solve
    monkeypatch.setattr(
        Mac, "solve", lambda s, p, h, o: Run("unsat") if h.name == "dom" else solve(s, p, h, o)
    )
    for _ in range(2):
        with pytest.raises(WrongAnswer, match="disagree on the status of random"):
            acebridge.compare(f"{CLASS},planted", HEURISTICS, out=tmp_path)
        monkeypatch.setattr(Mac, "solve", solve)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sweep": "x=1,2"}, "unknown parameter 'x'"),
        ({"sweep": "n=9:1:0"}, "cannot read the sweep"),
        ({"sweep": "n=30:20:5"}, "has no values"),
        ({"sweep": "t=0:1:1e-9"}, "past the limit"),
        ({"instances": 10**9}, "past the limit"),
        ({"seeds": 0}, "number of seeds"),
        ({"timeout": -1}, "timeout must be"),
        ({"solvers": "nothing"}, "unknown solver"),
        ({"heuristics": ["dom", "native:nothing"]}, "has no search"),
        ({"cluster": "nonsense://"}, "no Dask scheduler"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        acebridge.compare(CLASS, **arguments)


def test_a_file_that_no_study_wrote_is_kept(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(InputError, match="not from a study"):
        acebridge.compare(CLASS, out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_counters_are_divided_within_a_solver_only():
    heuristics = ["default", "dom", "native:bare"]
    study = acebridge.compare("random:25-6-.4-.33", heuristics, ["ace", "cp-sat"], instances=3)
    assert "ace has no search native:bare." in study.notes
    for solver in ("ace", "cp-sat"):
        row, base = study.row("dom", solver), study.row("default", solver)
        assert not base.gain
        assert row.gain["nodes"].ratio == base.nodes / row.nodes


def test_a_users_model_is_compared_in_its_solver_and_never_mistaken_for_another(tmp_path):
    from ortools.sat.python import cp_model

    def optimum(weight, **arguments):
        model = cp_model.CpModel()
        x, y = model.new_int_var(0, 5, "x"), model.new_int_var(0, 5, "y")
        model.add(x + y <= 7)
        model.maximize(weight * x + y)
        study = acebridge.compare([model], ["default", "dom"], out=tmp_path, **arguments)
        return study, {(run["solver"], run["objective"]) for run in study.runs}

    assert optimum(2)[1] == optimum(2)[1] == {("cp-sat", 12)}
    assert journal_lines(tmp_path) == 2
    assert optimum(3, seeds=2)[1] == {("cp-sat", 17)}
    study, _ = optimum(3, parameters={"num_workers": 2})
    assert list(study.row("dom").gain) == ["seconds", "primal_integral", "gap", "first_solution"]


def test_an_experiment_file_describes_a_study(files, tmp_path):
    parse_heuristic("dom/tdeg").save(tmp_path / "mine.json")
    (file := tmp_path / "study.toml").write_text(
        '[study]\nsources = "files"\nheuristics = ["dom", "mine.json"]\nbaseline = "mine.json"\n'
    )
    study = run_file(file)
    alone = acebridge.compare(files, ["dom", "dom/tdeg"])
    assert [run["nodes"] for run in study.runs] == [run["nodes"] for run in alone.runs]
    assert [bool(row.gain) for row in study.summary] == [True, False]
    file.write_text(f'[study]\nsources = "{CLASS}"\ninstances = 1\nsweep = {{n = [8, 12]}}\n')
    assert {run["sweep"] for run in run_file(file).runs} == {8, 12}
    file.write_text('[study]\nsources = "files"\nseeds = "two"\n')
    with pytest.raises(InputError, match=r"study\.seeds must be a whole number"):
        run_file(file)


def test_a_study_file_never_takes_a_path_from_the_current_folder(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    (file := tmp_path / "elsewhere" / "study.toml").write_text('[study]\nsources = "files"\n')
    with pytest.raises(InputError, match="elsewhere"):
        run_file(file)


def test_a_file_in_two_folders_counts_in_both(files, tmp_path):
    twin = shutil.copytree(files, tmp_path / "twin")
    runs = acebridge.compare([files, twin, files], "dom", workers=1).runs
    assert Counter(run["set"] for run in runs) == {str(files): 4, str(twin): 4}


def test_numpys_numbers_can_be_saved(tmp_path):
    one = np.int64(1)
    acebridge.compare(CLASS, "dom", instances=one, seed=one, seeds=one, workers=1, out=tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["runs"][0]["seed"] == 1
