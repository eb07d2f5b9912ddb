"""Studies of models with an objective: figures worked by hand, and real runs of CP-SAT."""

import csv
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from ortools.sat.python import cp_model
from scipy import stats

import acebridge
from acebridge import InputError, Options, Problem, Run, Study
from acebridge.cli import ace
from acebridge.solver import Native
from acebridge.study.best import best_known
from acebridge.study.cases import Case
from acebridge.study.plan import Cell, Entrant, Plan
from acebridge.study.running import Ledger
from acebridge_problems import Objective

TEN_SECONDS = Options(timeout=10)


def run(*improvements, proved=False, seconds=10.0, status=None):
    objective = improvements[-1][1] if improvements else None
    return Run(
        status or ("sat" if proved else "unknown"),
        failures=len(improvements),
        seconds=seconds,
        processor_seconds=2 * seconds,
        objective=objective,
        bound=objective if proved else None,
        improvements=improvements,
    ).as_json()


def study_of(rows, best=None, maximise=False, options=TEN_SECONDS, plain=()):
    """A row for each instance and a run for each heuristic, the first being the baseline."""
    problem = Problem("p", ["x"], [range(999)])
    optimised = replace(problem, objective=Objective(0, maximise))
    cases = [
        Case(problem if i in plain else optimised, f"p{i}", "set", str(i)) for i in range(len(rows))
    ]
    entrants = [Entrant("ace", f"h{e}", Native("default"), options) for e in range(len(rows[0]))]
    plan = Plan(cases, entrants, [0] * len(entrants), 1, options, best=best or {})
    return Study(plan, [each for row in rows for each in row])


def test_the_figures_of_a_study_worked_by_hand():
    study = study_of(
        [
            [run((2, 200), (6, 125)), run((1, 100), proved=True, seconds=3)],
            [run(), run((4, 50))],
        ],
        best={1: 40},
    )
    base, row = study.summary
    assert (base.with_solution, base.proofs, base.objective) == (1, 0, 125)
    assert (row.with_solution, row.proofs, row.objective) == (2, 1, 75)
    assert (base.gap, row.gap) == pytest.approx(((0.2 + 1) / 2, (0 + 0.2) / 2))
    integrals = [(2 + 4 * 0.5 + 4 * 0.2) / 10, 0.1, 1, (4 + 6 * 0.2) / 10]
    assert [each["primal_integral"] for each in study.runs] == pytest.approx(integrals)
    assert row.gain["primal_integral"].ratio == pytest.approx(1.48 / 0.62)
    assert (base.first_solution, row.first_solution, row.processor_seconds) == (None, 2.5, 26)
    assert (row.gain["first_solution"].ratio, row.gain["first_solution"].bound) == (2.4, "lower")
    assert study.tables()[-1].body == [["p0", "100", "125", "*100"], ["p1", "40", "none", "50"]]
    assert "1 unlisted" in study.notes[1]


def test_a_run_that_found_nothing_gains_nothing():
    study = study_of([[run((1, 9), (2, 8), (3, 7)), run(seconds=0.1)]])
    assert set(study.summary[1].gain) == {"primal_integral", "gap"}
    assert study.summary[1].gain["primal_integral"].ratio < 1
    assert study.verdict[0].startswith("h1 found no solution.")
    assert "failures" not in str(study)
    assert study_of([[run(), run()]]).verdict == ["No run found a solution."]


def test_the_gap_to_the_bound_is_of_the_runs_with_a_solution():
    study = study_of([[run((1, 10)) | {"bound": 8}], [run() | {"bound": 3}]])
    assert study.summary[0].bound_gap == pytest.approx(0.2)
    assert "(20%)" in str(study)


def test_the_best_is_taken_in_the_models_own_sense():
    rows = [[run((0, 80)), run((0, 100))]]
    assert [row.gap for row in study_of(rows, maximise=True).summary] == [0.2, 0]
    assert [row.gap for row in study_of(rows).summary] == [0, 0.2]


def test_a_best_known_value_that_the_runs_contradict_is_pointed_out():
    beaten = study_of([[run((0, 90))]], best={0: 100})
    assert beaten.summary[0].gap == 0
    assert "beat the best known 100, with 90" in beaten.notes[-1]
    assert "proved optimum 90" in study_of([[run((0, 90), proved=True)]], best={0: 80}).notes[-1]


def test_the_paired_test_is_on_each_instances_difference():
    times = np.random.default_rng(0).uniform(0, [9, 6], (30, 2))
    gain = study_of([[run((a, 5)), run((b, 5))] for a, b in times]).summary[1].gain
    assert gain["primal_integral"].p == pytest.approx(stats.wilcoxon(*times.T).pvalue)
    assert gain["primal_integral"].low < times[:, 0].sum() / times[:, 1].sum()
    assert (gain["gap"].ratio, gain["gap"].p) == (1, 1)


def test_solvers_are_compared_by_their_primal_integrals():
    study = study_of([[run((2 + i, 5)), run((1, 5))] for i in range(7)])
    first, second = study.plan.entrants
    plan = replace(study.plan, entrants=[first, replace(second, solver="cp-sat")], baselines=[0, 1])
    assert Study(plan, study.runs).verdict == [
        "Across solvers, h1 in cp-sat had the lowest primal integral: 10% against 50% for "
        f"h0 in ace. Instances won 7, lost 0: significant (p = {2 / 2**7:.3f})."
    ]


@pytest.mark.parametrize("options", [Options(), Options(timeout=60, work_limit=1)])
def test_without_a_binding_time_limit_the_integral_covers_the_longest_run(options):
    study = study_of([[run((1, 5), seconds=2), run((2, 5), seconds=4)]], options=options)
    assert [row.primal_integral for row in study.summary] == [0.25, 0.5]


def test_under_a_limit_on_work_the_integral_is_over_work():
    worked = run((7, 8), (9, 4)) | {"work": 2.0, "improvement_work": [0.5, 1.0]}
    study = study_of([[worked, run()]], options=Options(timeout=60, work_limit=2))
    assert [row.primal_integral for row in study.summary] == [(0.5 + 0.5 * 0.5) / 2, 1]
    assert study.summary[0].first_solution == 7


def test_problems_to_satisfy_or_refute_get_tables_of_their_own():
    refuted = run(status="unsat")
    study = study_of([[refuted] * 2, [run((1, 5)), run((2, 5))], [refuted] * 2], plain=[0])
    first, _, quality, *_ = study.tables()
    assert [table.body[0][2] for table in (first, quality)] == ["2/2", "1/1"]
    assert [row.primal_integral for row in study.summary] == [0.1, 0.2]


@pytest.mark.parametrize(("maximise", "bound"), [(False, 11), (True, 9)])
def test_a_solution_beyond_another_runs_bound_stops_the_study(maximise, bound):
    ledger = Ledger(study_of([[run()] * 3], maximise=maximise).plan)
    ledger.add(Cell(0, 0, 0), run((1, 10)))
    ledger.add(Cell(0, 0, 1), run() | {"bound": 10})
    with pytest.raises(acebridge.WrongAnswer, match=f"h2 .* the bound {bound}, .* h0 .* found 10"):
        ledger.add(Cell(0, 0, 2), run() | {"bound": bound})


def cases_at(*paths):
    return [Case(None, path.name, "set", "", path=path) for path in paths]


@pytest.mark.parametrize(
    "text",
    [
        "file,best,proved_optimal\nsmall/a.xml.lzma,12.5,yes\nb.txt,-3,no\nc.xml,,no\n",
        "\ufeffMy results\r\n\r\nBest;File\r\n12,5;small\\a.xml\r\n;\r\n-3;B\r\nn/a;c\r\n",
        'Instance\tBest known\n"a"\t1.25e1\nb\t\N{MINUS SIGN}3.0\n',
    ],
)
def test_best_values_as_people_save_them(tmp_path, text):
    (tmp_path / "best.csv").write_bytes(text.encode())
    cases = cases_at(*(tmp_path / name for name in ("a.xml.xz", "b.pb", "c.xml")))
    assert best_known(tmp_path / "best.csv", cases) == {0: 12.5, 1: -3}


def test_files_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / folder / "a.xml" for folder in ("small", "large", "other")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(path.parent.name)
    (tmp_path / "best.csv").write_text("file,best\nsmall/a.xml,1\nlarge/a.xml,2\n")
    assert best_known(tmp_path / "best.csv", cases_at(*paths)) == {0: 1, 1: 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.xml,5\n", "no line names the columns"),
        ("file;best\na.xml;1.234\n", "line 2: '1.234' could have"),
        ('file,best\na.xml,"1,234"\n', "line 2: '1,234' could have"),
        ("file,best\na.xml,1,234\n", "line 2 has more cells"),
        ("file,best\na.xml,12*\n", "not a plain number"),
        ("file,best\na.xml,1\na.xml,2\n", "both 1 and 2"),
        ("file,best\nb.xml,1\n", "none of the instances"),
    ],
)
def test_unclear_best_values_are_refused(tmp_path, text, cause):
    (tmp_path / "best.csv").write_text(text)
    with pytest.raises(InputError, match=f"best.csv.*{cause}"):
        best_known(tmp_path / "best.csv", cases_at(tmp_path / "a.xml"))
    with pytest.raises(InputError, match="must be a number"):
        best_known({"a": math.nan}, [])


def golomb_ruler(marks):
    model = cp_model.CpModel()
    at = [model.new_int_var(0, marks**2, f"mark{i}") for i in range(marks)]
    distances = {}
    for j in range(marks):
        for i in range(j):
            distances[i, j] = model.new_int_var(1, marks**2, f"distance{i}_{j}")
            model.add(distances[i, j] == at[j] - at[i])
    model.add_all_different(distances.values())
    model.minimize(at[-1])
    return model


def test_the_commands_on_golomb_rulers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for marks in (5, 12):
        golomb_ruler(marks).export_to_file(f"ruler{marks}.pb")
    (tmp_path / "best.csv").write_text("file,best\nruler5.pb,11\nruler12.pb,85\n")
    words = "compare ruler5.pb ruler12.pb --heuristic default --heuristic lex --best best.csv"
    words += " --work-limit 0.05 --workers 1 --out study --json"
    printed = json.loads(CliRunner().invoke(ace, words, catch_exceptions=False).stdout)
    for each in printed["runs"]:
        small, found = each["instance"] == "ruler5.pb", each.get("objective", math.inf)
        assert (each["best"], each["optimal"]) == ((11, True) if small else (85, False))
        assert each["gap"] == pytest.approx(1 - each["best"] / found)
        assert each["gap"] <= each["primal_integral"] <= 1
        assert each["work"] < 1 and each["processor_seconds"] > 0
    with open("study/runs.csv", newline="") as file:
        assert [float(row["gap"]) for row in csv.DictReader(file)][:2] == [0, 0]
    assert "Gap over time" in (tmp_path / "study/report.html").read_text()
    assert acebridge.solve("ruler5.pb").objective == 11
    for marks, ending in ((5, "11 bound 11 optimal proved"), (12, "optimal no")):
        shown = CliRunner().invoke(ace, f"solve ruler{marks}.pb --work-limit 0.05").stdout
        assert ending in " ".join(shown.split())
