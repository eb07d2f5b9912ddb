"""`ace export`. A module decides as the library does, and runs without acebridge."""

import ast
import importlib.util
import inspect
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

import acebridge
from acebridge.cli import ace
from acebridge.heuristic import Advisor, Heuristic, Planner, Rule, Shortcut, Stage, parse_heuristic
from acebridge.kernel.metrics import METRICS
from acebridge.sources import Generated
from acebridge_problems import InputError, Problem, parse_class
from hosts import library, search
from truth import all_solutions, mixed_problem

RANDOM, SQUARE = (
    Generated(parse_class(name), 1, 0).load()
    for name in ("random:12-6-.5-.35", "qwh:order=5,holes=.7")
)
LEARNED = "max: tsum(tdeg/dom)**0.7*wdeg/dom**1.5; value max: belief; nogoods"
SHORT = replace(parse_heuristic("dom/tdeg"), shortcut=Shortcut("max", "wdeg*dom", 0.6, 3, 4))


def exported(folder, heuristic, host, **arguments):
    path = folder / "learned.py"
    acebridge.export(heuristic, host, path, **arguments)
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


@pytest.mark.parametrize("heuristic", ["dom", "chs+restarts+promise", LEARNED, SHORT])
def test_a_module_decides_as_the_library_does(host, heuristic, tmp_path):
    module = exported(tmp_path, heuristic, host, numba=False)
    assert_decides_alike(host, module, heuristic, [RANDOM, SQUARE])


@pytest.mark.parametrize("comments", ["scores", "ranks"])
def test_every_metric_and_tier_runs_without_numba(comments, tmp_path):
    pytest.importorskip("constraint")

    def advisors(subject):
        names = [metric.name for metric in METRICS if metric.subject == subject]
        return (tuple(Advisor("max", name, 1 / (2 + i)) for i, name in enumerate(names)),)

    sums = Advisor("min", "log(nsum(dom) + wsum(1/dom)) + vsum(squeeze(dom))/exp(vmax(value))")
    stage = Stage(((sums, *advisors("variable")[0]),), advisors("value"))
    heuristic = Heuristic((stage,), comments=comments)
    if comments == "ranks":
        tiers = {"rules": (Rule("veto", "dom - 5"),), "planners": (Planner("max", "ddeg", 2),)}
        heuristic = replace(heuristic, recognition="take-the-last", **tiers)
    wide = Problem("wide")
    wide.all_different([wide.variable(f"x{x}", range(70 - x)) for x in range(3)])
    wide.predicate([0, 1], lambda a, b: a + b > 125)
    mixed = [mixed_problem(seed, constraints=3) for seed in range(8)]
    problems = [SQUARE, wide, *(each for each in mixed if all_solutions(each))]
    module = exported(tmp_path, heuristic, "python-constraint", numba=False)
    assert_decides_alike("python-constraint", module, heuristic, problems)
    assert "numba" not in imports_of(tmp_path / "learned.py")


def test_a_costly_heuristic_is_compiled(tmp_path):
    module = exported(tmp_path, LEARNED, "ortools-cp")
    assert_decides_alike("ortools-cp", module, LEARNED, [RANDOM, SQUARE])
    assert inspect.isbuiltin(module.load_kernel())
    assert imports_of(tmp_path / "learned.py") == {"llvmlite", "numba", "numpy", "ortools"}


def test_a_module_takes_its_problem_and_depth_along(tmp_path):
    heuristic = replace(parse_heuristic("dom/wdeg"), settings={"ortools-cp": {"depth": 2}})
    module = exported(tmp_path, heuristic, "ortools-cp", problem=RANDOM, numba=False)
    assert_decides_alike("ortools-cp", module, heuristic, [RANDOM], description=RANDOM)


def test_a_native_search_is_exported_as_such(host, tmp_path):
    name = "backtracking" if host == "python-constraint" else "lex"
    heuristic = replace(parse_heuristic("dom"), settings={host: {"native": name}})
    module = exported(tmp_path, heuristic, host)
    assert not hasattr(module, "Scorer")
    assert_decides_alike(host, module, f"native:{name}", [SQUARE])


def test_a_cheap_heuristic_needs_only_numpy_and_the_solver(tmp_path):
    pytest.importorskip("constraint")
    acebridge.export("dom/ddeg+promise", "python-constraint", tmp_path / "learned.py")
    code = """
import sys
for name in ["acebridge", "acebridge_problems", "acebridge_exporters", "numba"]:
    sys.modules[name] = None
import constraint, learned
problem = constraint.Problem(learned.LearnedSolver())
problem.addVariables(range(6), range(6))
for i in range(6):
    for j in range(i):
        problem.addConstraint(lambda a, b, gap=i - j: abs(a - b) not in (0, gap), (i, j))
print(len(problem.getSolutions()))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, timeout=60
    )
    assert (done.stdout.strip(), done.stderr) == (b"4", b"")


def test_text_in_a_heuristic_never_becomes_code(tmp_path):
    text = '"""\r\nraise SystemExit\\'
    heuristic = replace(
        parse_heuristic("min: dom\n/ddeg"), name=text, settings={text: {text: text}}
    )
    acebridge.export(heuristic, "ortools-cp", tmp_path / "learned.py")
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
