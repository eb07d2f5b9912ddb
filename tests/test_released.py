"""The files in `released/` were written by acebridge 0.1.0, and must go on opening whole."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

import acebridge
from acebridge import Heuristic, Study
from acebridge.study import report

RELEASED = Path(__file__).parent / "released"
HEURISTICS = ("expressions", "advisors", "cp-sat", "tiers", "shortcut")
CLASS = "random:25-6-.35-.33"


def holds(new, old):
    """Whether `new` has all that `old` has. It may have further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], item) for key, item in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", HEURISTICS)
def test_a_heuristic_file_loses_nothing_and_may_be_replaced(tmp_path, name):
    path = shutil.copy(RELEASED / "heuristics" / f"{name}.json", tmp_path)
    old = json.loads(Path(path).read_text())
    heuristic = Heuristic.load(path)
    heuristic.save(path)
    kept = {key: item for key, item in old.items() if key not in ("name", "version")}
    assert holds(json.loads(Path(path).read_text()), kept)
    assert Heuristic.load(path) == heuristic


def test_a_heuristic_for_cp_sat_still_steers_it():
    problem = acebridge.parse_class(CLASS).generate(0)
    steered = acebridge.solve(problem, RELEASED / "heuristics/cp-sat.json", "cp-sat")
    assert steered.status == acebridge.solve(problem).status


def test_a_study_folder_is_resumed_with_the_same_counts(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "_plots", lambda study: [])  # they would take seconds
    journal, old = Path("study/journal.jsonl"), json.loads(Path("study/results.json").read_text())
    before = journal.read_text()

    def resumed():
        heuristics = ["dom/wdeg", *(f"heuristics/{name}.json" for name in HEURISTICS)]
        return acebridge.compare(CLASS, heuristics, instances=2, workers=1, out="study")

    # Times of another version are not mixed with ours, so its runs are kept and done once more.
    study, after = resumed(), journal.read_text()
    assert after.startswith(before)
    resumed()
    assert journal.read_text() == after
    keys = ("instance", "heuristic", "hash", "status", "nodes", "failures")
    assert holds(study.runs, [{key: run[key] for key in keys} for run in old["runs"]])

    stored = [json.loads(line)["run"] for line in before.splitlines()]
    stored.sort(key=lambda run: old["runs"].index(run))
    assert holds([asdict(row) for row in Study(study.plan, stored).summary], old["summary"])
