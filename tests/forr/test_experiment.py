import json
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from acebridge import Heuristic, InputError
from acebridge.cli import ace
from acebridge.heuristic.catalogue import PLANNERS, RULES
from acebridge.learning.forr.experiment import read_experiment, run_file

FOLDER = Path(__file__).parents[2] / "experiments"
FILE = """
problems = "random:14-5-.3-.37,tree"
runs = 2
watch = ["max: deg*dom"]
phase = [
    {kind = "preliminary", count = 8},
    {kind = "learning", count = 12, problems = "random:10-5-.3-.3,tree"},
    {kind = "learning", count = 12},
    {kind = "analysis", count = 5, restructure = ["final-stage"]},
    {kind = "testing", count = 8},
]
variant = [
    {name = "[b]whole"},
    {name = "ranked", structure = {classes = 50}},
    {name = "no learning", skip = ["learning", "analysis"]},
    {name = "classic", heuristic = "dom/ddeg", baseline = "ranked"},
]
[settings]
advisors = ["victory", "papers", "max: deg*dom"]
"""


def command(*arguments):
    result = CliRunner().invoke(ace, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def written(folder, text):
    (folder / "trial.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return folder / "trial.toml"


def test_an_experiment_with_every_phase(tmp_path):
    text = command("experiment", written(tmp_path, FILE), "--out", tmp_path / "out", "--workers", 1)
    for word in ("[b]whole", "power", "consistency", "retractions", "checks", "time ms", "95%"):
        assert word in text
    rows = json.loads((tmp_path / "out/experiment.json").read_text())["summary"]
    whole, _, unlearned, classic = rows
    assert [each["problems"] for each in whole["learning"] + unlearned["learning"]] == [
        24,
        24,
        0,
        0,
    ]
    assert whole["advisors"] > unlearned["advisors"] == 0
    assert (classic["solved"], classic["consistency"], classic["baseline"]) == (1, 8, "ranked")
    assert 0 < len({each["advisor"] for each in whole["weights"]}) < 39
    ranked = Heuristic.load(tmp_path / "out/experiment-1-2.json")
    assert {len(group) for group in ranked.stages[0].variables} == {1}
    shown = command("show", tmp_path / "out/experiment-1-1.json")
    for word in ("victory", "Tier 3", "benchmark", "accuracy", "involvement", "risk"):
        assert word in shown
    again = run_file(tmp_path / "trial.toml", out=tmp_path / "out", workers=2).summary
    assert [row["failures_by_run"] for row in again] == [row["failures_by_run"] for row in rows]


def test_a_new_advisor_goes_to_another_solver(tmp_path):
    text = """
    problems = "random:15-5-.2-.4,tree"
    settings = {advisors = ["papers"], language = {}, window = 10, subset = 0.7}
    phase = [{kind = "learning", count = 50}, {kind = "testing", count = 3}]
    variant = [{name = "new", heuristic = "dom", new_advisor = true, solver = "ortools-cp"}]
    """
    (outcome,) = run_file(written(tmp_path, text), workers=1).outcomes
    early, late = outcome.heuristic.stages
    assert str(early.variables[0][0]) == outcome.learning["new_advisors"][0][0]
    assert (early.end, early.variables[1:]) == (0.2, late.variables)
    assert {run.solver for run in outcome.runs} == {"ortools-cp"}


def test_a_study_table_compares(tmp_path):
    text = '[study]\nsources = "random:8-4-.3-.3"\nheuristics = ["dom", "lex"]\ninstances = 2'
    assert len(run_file(written(tmp_path, text), workers=1).runs) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("problems = ", "trial.toml"),
        ("runs = 2", "lacks 'problems'"),
        ('problems = "nowhere"', "nowhere"),
        ('problems = "random:5-3-.2-.2"\nphase = [{kind = "learning"}]', "testing"),
        ('problems = "random:5-3-.2-.2"\nsettings.stages = [0.8, 0.2]', "must rise"),
        ('problems = "random:5-3-.2-.2"\nsettings.advisors = ["latter"]', "unknown Advisor"),
        ('problems = "random:5-3-.2-.2"\nvariant = [{name = "a", structure.clases = 2}]', "clases"),
        ('problems = "random:5-3-.2-.2"\nvariant = [{name = "a", solver = "b"}]', "unknown solver"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        run_file(written(tmp_path, text))


def test_an_earlier_heuristic_is_removed_unless_it_is_read_or_a_copy(tmp_path):
    out, start = tmp_path / "out", 'problems = "random:10-4-.4-.3"\n'
    learning = start + 'phase = [{kind = "learning", count = 10}, {kind = "testing", count = 3}]'
    testing = start + 'phase = [{kind = "testing", count = 3}]\n[[variant]]\nname = "a"\n'
    run_file(written(tmp_path, learning), out=out, workers=1)
    with pytest.raises(InputError, match="is an input"):
        run_file(written(tmp_path, testing + 'heuristic = "out/experiment-1-1.json"'), out=out)
    (copy := out / "experiment-2026-12.json").write_text("mine")
    with pytest.raises(InputError, match=copy.name):
        run_file(written(tmp_path, testing + 'heuristic = "dom"'), out=out)
    copy.unlink()
    run_file(written(tmp_path, testing + 'heuristic = "dom"'), out=out, workers=1)
    assert sorted(path.name for path in out.iterdir()) == ["experiment.json", "experiment.md"]


def test_a_users_own_file_is_not_replaced(tmp_path):
    (tmp_path / "experiment.md").write_text("mine")
    with pytest.raises(InputError, match="choose another"):
        run_file(written(tmp_path, FILE), out=tmp_path)
    assert (tmp_path / "experiment.md").read_text() == "mine"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.toml")), ids=lambda path: path.stem)
def test_our_experiments_follow_the_papers_protocol(path):
    document = tomllib.loads(path.read_text())
    if "study" in document or path.stem == "weights":
        return
    experiment = read_experiment(document, FOLDER)
    settings = experiment.settings_of(experiment.variant[0])
    assert len(settings.voters("variable") + settings.voters("value")) == 38
    assert (settings.planners, experiment.phase[0].size) == ((), 600)


def test_the_file_in_the_docs_is_valid():
    page = (FOLDER.parent / "docs/forr.md").read_text("utf-8")
    document = tomllib.loads(page.split("```toml")[1].split("```")[0])
    assert len(read_experiment(document, FOLDER).phase) == 5


def test_advisors_lists_every_tier():
    text = command("advisors")
    assert all(name in text for name in (*RULES, *PLANNERS, "min dom/ddeg", "max common"))


def test_show_takes_any_heuristic_and_any_provenance(tmp_path):
    assert "min dom/wdeg" in command("show", "dom/wdeg+restarts")
    assert "own search" in command("show", "native:dom")
    odd = {"notes": ["[/red]\x1b[2J"], "metaknowledge": [1], "result": {"gain": 2.5}, "curve": 3}
    Heuristic(provenance=odd).save(tmp_path / "odd.json")
    text = command("show", tmp_path / "odd.json")
    assert "[/red]" in text and "gain: 2.50" in text and "\x1b" not in text
