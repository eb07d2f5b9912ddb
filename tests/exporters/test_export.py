"""`ace export`. A module is short, and decides as the library does."""

import ast
import importlib.util
import random
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

import acebridge
from acebridge.cli import ace
from acebridge.heuristic import Advisor, Heuristic, Planner, Rule, Shortcut, Stage, parse_heuristic
from acebridge.heuristic.catalogue import DUALS
from acebridge.sources import Generated
from acebridge_problems import InputError, Objective, parse_class
from hosts import library, search
from truth import mixed_problem
from whole import KINDS, random_problem

RANDOM, SQUARE = (
    Generated(parse_class(name), 1, 0).load()
    for name in ("random:12-6-.5-.35", "qwh:order=5,holes=.7")
)
SIGNS = ("min", "max")
LEARNED = "max: tsum(tdeg/dom)**0.7*wdeg/dom**1.5; value max: belief; nogoods"
PHASES = "for start: min: lb; min: dom/ddeg"
SHORT = replace(parse_heuristic("dom/tdeg"), shortcut=Shortcut("max", "wdeg*dom", 0.6, 3, 4))


def exported(folder, heuristic, host, **arguments):
    path = folder / "learned.py"
    acebridge.export(heuristic, host, path, **arguments)
    lines = path.read_text().splitlines()
    assert len(lines) <= 100 and max(map(len, lines)) <= 100
    spec = importlib.util.spec_from_file_location("learned", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def imports_of(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [node.names[0].name for node in nodes if isinstance(node, ast.Import)]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def assert_decides_alike(host, module, heuristic, problems, **arguments):
    for problem in problems:
        expected = search(host, library(heuristic), problem, 20, **arguments)
        assert search(host, module, problem, 20)[:2] == expected[:2], problem.name


@pytest.mark.parametrize("heuristic", ["dom", "chs+restarts+promise", LEARNED, SHORT, PHASES])
def test_a_module_decides_as_the_library_does(host, heuristic, tmp_path):
    module = exported(tmp_path, heuristic, host)
    assert_decides_alike(host, module, heuristic, [RANDOM, SQUARE])


@pytest.mark.parametrize(("stages", "is_beside"), [(1, False), (3, True)])
def test_a_vote_of_110_advisors_fits_and_is_exact(stages, is_beside, tmp_path):
    def vote(subject):
        pairs = [(sign, d.expression) for d in DUALS[:55] if d.subject == subject for sign in SIGNS]
        return (tuple(Advisor(*pair, 1 / (3 + i)) for i, pair in enumerate(pairs)),)

    ends = [(1 + number) / stages for number in range(stages)]
    heuristic = Heuristic(
        tuple(Stage(vote("variable"), vote("value"), end) for end in ends),
        rules=(Rule("veto", "dom - 5"),),
        planners=(Planner("max", "ddeg", 2),),
        comments="ranks",
    )
    assert heuristic == exported(tmp_path, heuristic, "cp-sat").HEURISTIC
    assert (tmp_path / "learned.data.json").exists() == is_beside


def test_a_description_is_kept_whole_beside_the_module(tmp_path):
    problems = [random_problem(kind, random.Random(1)) for kind in KINDS]
    for problem in [*problems, *map(mixed_problem, range(10))]:
        problem.array("row", [2], range(3))
        problem.column("weight", ["row[1]"], [1.5])
        problem.objective = Objective(0, True, 0.5, 3)
        kept = exported(tmp_path, "dom", "ortools-cp", problem=problem).DESCRIPTION
        for part in ("names", "auxiliary", "objective", "arrays", "columns", "pairwise"):
            assert getattr(kept, part) == getattr(problem, part)
        assert list(map(list, kept.domains)) == list(map(list, problem.domains))
        assert repr(kept.constraints) == repr(problem.constraints)
    (tmp_path / "learned.data.json").write_text("[1]")
    with pytest.raises(InputError, match="not an earlier export"):
        exported(tmp_path, "dom", "ortools-cp", problem=problem)
    assert (tmp_path / "learned.data.json").read_text() == "[1]"


def test_the_numba_flags_are_accepted(tmp_path):
    for flag in ("--numba", "--no-numba"):
        arguments = ["export", "dom", "--to", "cp-sat", "--out", str(tmp_path / "a.py"), flag]
        assert CliRunner().invoke(ace, arguments).exit_code == 0


def test_a_module_takes_its_problem_and_depth_along(tmp_path):
    heuristic = replace(parse_heuristic("dom/wdeg"), settings={"ortools-cp": {"depth": 2}})
    module = exported(tmp_path, heuristic, "ortools-cp", problem=RANDOM)
    assert_decides_alike("ortools-cp", module, heuristic, [RANDOM], description=RANDOM)


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("python-constraint", "backtracking"),
        ("python-constraint", "default"),
        ("ortools-cp", "lex"),
        ("ortools-cp", "default"),
        ("choco", "default"),
        ("choco", "dom/wdeg+restarts"),
    ],
)
def test_a_native_search_needs_nothing_of_ours(host, name, tmp_path):
    heuristic = replace(parse_heuristic("dom"), settings={host: {"native": name}})
    module = exported(tmp_path, heuristic, host)
    assert imports_of(tmp_path / "learned.py") <= {"constraint", "ortools", "pychoco"}
    assert_decides_alike(host, module, f"native:{name}", [SQUARE])


def test_text_in_a_heuristic_never_becomes_code(tmp_path):
    text = '"""\r\nraise SystemExit\\'
    settings = {"ortools-cp": {text: [text, f"'{text}", float("inf")]}}
    heuristic = replace(parse_heuristic("min: dom\n/ddeg"), name=text, settings=settings)
    module = exported(tmp_path, heuristic, "ortools-cp", problem=replace(SQUARE, name=text))
    assert (module.HEURISTIC, module.DESCRIPTION.name) == (heuristic, text)
    tree = ast.parse((tmp_path / "learned.py").read_text())
    assert "SystemExit" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("text", "min: dom/ddeg\nvalue max: promise\n"),
        ("latex", r"\frac{\mathit{dom}}{\mathit{ddeg}}"),
    ],
)
def test_the_formula(to, expected, tmp_path):
    out = tmp_path / "formula"
    result = CliRunner().invoke(ace, ["export", "dom/ddeg+promise", "--to", to, "--out", str(out)])
    assert result.exit_code == 0
    assert expected in out.read_text()


def test_bad_requests_change_nothing(tmp_path):
    path = tmp_path / "mine.json"
    parse_heuristic("dom").save(path)
    before = path.read_text()
    for arguments, cause in [
        (("dom", "gecode", path), "cannot export to 'gecode'"),
        (("default", "choco", path), "solver's own search"),
        ((path, "text", path), "an input of this export"),
        (("dom", "text", tmp_path / "no" / "such.txt"), "no folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            acebridge.export(*arguments)
    assert path.read_text() == before


def test_only_an_earlier_export_is_replaced(tmp_path):
    path = tmp_path / "formula.tex"
    for heuristic in ("dom/ddeg", "dom/wdeg"):
        acebridge.export(heuristic, "latex", path)
    assert "wdeg" in path.read_text()
    (script := tmp_path / "model.py").write_text("import acebridge\n")
    with pytest.raises(InputError, match="not an earlier export"):
        acebridge.export("dom", "ortools-cp", script)
    assert script.read_text() == "import acebridge\n"


@pytest.mark.parametrize("link, target", [("model.py", "run"), ("run", "model.py")])
def test_a_script_behind_a_link_is_kept(tmp_path, link, target):
    (tmp_path / target).write_text("mine")
    (tmp_path / link).symlink_to(target)
    with pytest.raises(InputError, match="not an earlier export"):
        acebridge.export("dom", "ortools-cp", tmp_path / link)
