"""A user's own MiniZinc model: reading its text, running it, learning and writing back."""

import itertools
import json
import random
import re
import shutil
import subprocess

import pytest

import acebridge
from acebridge_exporters.minizinc.own.flattening import backend_of, flattened, solver_option
from acebridge_exporters.minizinc.own.search import ModelSearch, Neighbourhood, Phase, as_written
from acebridge_exporters.minizinc.own.source import read_source
from acebridge_exporters.minizinc.own.space import space_of
from acebridge_exporters.minizinc.tuning import as_heuristic
from acebridge_problems import InputError

pytestmark = pytest.mark.skipif(not shutil.which("minizinc"), reason="MiniZinc is not installed")

BEFORE = """\
% Knapsack; do not solve satisfy; by hand (caf\xe9)
include "globals.mzn"; include "limits.mzn";
set of int: Items = 1..n;
array[Items] of int: profit; array[1..n] of int: weight;
array[Items] of var 0..1: take;  /* solve minimize 0; */
constraint sum(i in Items)(weight[i] * take[i]) <= capacity;
solve"""
AFTER = """maximize sum(i in Items)(profit[i] * take[i]);
output ["solve; \\(join(";)", [show(t) | t in take])) % \\"done\\"\\n"]
"""
ANNOTATION = " :: int_search(take, % first\n input_order, indomain_min, complete) "
BY_RATIO = "sort_by(array1d(take), [-profit[i] / max(abs(weight[i]), 1) | i in index_set(profit)])"
GREEDY = ModelSearch((Phase(BY_RATIO, "input_order", "indomain_max"),))
LNS = ModelSearch(
    (Phase("take", "dom_w_deg", "indomain_random"),), "luby", 9, Neighbourhood("take")
)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "limits.mzn").write_text("int: n; int: capacity;")
    (path := tmp_path / "knapsack.mzn").write_text(BEFORE + ANNOTATION + AFTER, "utf-8")
    return path


def data_file(model, size, seed=0):
    rng = random.Random(seed)
    data = {name: [rng.randint(1, 99) for _ in range(size)] for name in ("profit", "weight")}
    (path := model.with_name(f"{size}-{seed}.json")).write_text(
        json.dumps(data | {"n": size, "capacity": 20 * size})
    )
    return path


def optimum(path):
    data = json.loads(path.read_text())

    def total(name, taken):
        return sum(itertools.compress(data[name], taken))

    choices = itertools.product((0, 1), repeat=data["n"])
    return max(total("profit", c) for c in choices if total("weight", c) <= data["capacity"])


def plain_minizinc(model, data, folder, *flags):
    (folder := folder / "solver").mkdir()
    command = ["minizinc", "--solver", solver_option(backend_of({}), folder), *flags, model, data]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_only_the_solve_item_changes(model, newline, encoding):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    model.write_bytes(original := saved(BEFORE + ANNOTATION + AFTER))
    acebridge.export(as_heuristic(LNS), "minizinc", out := model.with_name("tuned.mzn"), model)
    tuned = out.read_bytes()
    assert tuned.startswith(saved(BEFORE)) and tuned.endswith(saved(AFTER)[3:])
    assert b"proves neither" in tuned and b"indomain_min" not in tuned
    assert tuned.count(b"\n") == tuned.count(newline.encode())
    assert model.read_bytes() == original


def test_an_export_in_another_folder_runs_and_keeps_the_output(model, tmp_path):
    (tmp_path / "out").mkdir()
    data = data_file(model, 8)
    acebridge.export(as_heuristic(GREEDY), "minizinc", out := tmp_path / "out/tuned.mzn", model)
    output = plain_minizinc(out, data, tmp_path, "--output-objective", "--output-mode", "dzn")
    assert f"_objective = {optimum(data)};\n----------\n==========" in output


def test_the_users_files_are_never_replaced(model):
    for out in (model, model.with_name("limits.mzn")):
        before = out.read_bytes()
        with pytest.raises(InputError, match="cannot write"):
            acebridge.export("dom", "minizinc", out, model)
        assert out.read_bytes() == before
    for _ in range(2):
        acebridge.export("dom", "minizinc", model.with_name("tuned.mzn"), model)


@pytest.mark.parametrize("search", ["default", "dom/wdeg", as_heuristic(GREEDY), as_heuristic(LNS)])
def test_without_a_limit_every_search_proves_the_optimum(model, search):
    data = data_file(model, 8)
    run = acebridge.solve([model, data], search, "minizinc")
    assert (run.objective, run.optimal) == (optimum(data), True)
    profits = json.loads(data.read_text())["profit"]
    assert sum(p * run.solution[f"take[{i}]"] for i, p in enumerate(profits, 1)) == run.objective


def test_a_neighbourhood_search_claims_no_proof(model):
    data = data_file(model, 6)
    run = acebridge.solve([model, data], as_heuristic(LNS), "minizinc", failure_limit=500)
    assert (run.status, run.optimal, run.objective) == ("unknown", False, optimum(data))
    assert run.adapted == ("a neighbourhood search proves nothing",)


def test_a_search_runs_as_its_export_does(model, tmp_path):
    """So the FlatZinc into which we put it is what MiniZinc makes of the annotation."""
    data, heuristic = data_file(model, 150), as_heuristic(LNS)
    run = acebridge.solve([model, data], heuristic, "minizinc", failure_limit=300, work_limit=60)
    acebridge.export(heuristic, "minizinc", out := tmp_path / "tuned.mzn", model)
    flags = (
        "-r",
        "0",
        "--fzn-flags",
        "-fail 300",
        "--output-objective",
        "--output-mode",
        "dzn",
        "-s",
    )
    output = plain_minizinc(out, data, tmp_path, *flags)
    assert int(re.findall(r"_objective = (\d+)", output)[-1]) == run.objective


def test_only_a_time_limit_allows_neighbourhoods_and_orders_come_from_the_data(model):
    source, backend = read_source(model), backend_of({})
    space = space_of(source, backend)
    flat = flattened(source, (data_file(model, 8),), backend, space.parts)
    for has_time_limit in (False, True):
        steps = space.steps(flat, has_time_limit)
        tried = [search for _, _, step in steps for search in step(space.written)]
        assert any(search.lns for search in tried) == has_time_limit
        assert any(search.phases and search.phases[0].variables == BY_RATIO for search in tried)


def test_learning_beats_a_poor_annotation_on_a_larger_file(model):
    files = [data_file(model, 60, seed) for seed in range(2)]
    heuristic = acebridge.learn([model, *files], "minizinc", time_limit=0.1, effort=0.02, workers=1)
    heuristic.save(saved := model.with_name("learned.json"))
    large = [model, data_file(model, 200)]
    ours, theirs = (acebridge.solve(large, h, failure_limit=300) for h in (saved, "default"))
    assert ours.objective > theirs.objective


def test_floats_and_sets_are_solved_by_minizinc(tmp_path):
    text = "var 0.0..2.5: f; var set of 1..3: s; array[1..2] of var 1..3: x;"
    (path := tmp_path / "m.mzn").write_text(
        text + "constraint x[1] in s /\\ card(s) = 1 /\\ f = x[1] / 2; solve maximize f;"
    )
    run = acebridge.solve(path, "dom")
    assert (run.objective, run.solution["x[1]"]) == (pytest.approx(1.5), 3)


def test_a_model_without_a_solve_item_is_counted(tmp_path):
    (path := tmp_path / "m.mzn").write_text("array[1..2] of var 1..3: x; constraint x[1] < x[2];")
    for search in ("default", "dom/wdeg+restarts"):
        assert acebridge.solve(path, search, count=True).solutions == 3


def test_parts_that_we_cannot_take_apart_are_kept(tmp_path):
    (path := tmp_path / "m.mzn").write_text(
        "array[1..2] of var 1..3: x; ann: mine = int_search([x[1]], smallest, indomain_max);"
        "solve :: restart_luby(5) :: seq_search([mine, int_search(x, largest, indomain)]) satisfy;"
    )
    written = as_written(read_source(path))
    assert written.phases == (Phase(written=0), Phase("x", "largest", "indomain"))
    assert acebridge.solve(path, as_heuristic(written)).solution == {"x[1]": 3, "x[2]": 1}


@pytest.mark.parametrize(
    "text", ["x) satisfy; constraint false", "let {constraint false} in x", "x%"]
)
def test_a_heuristic_file_cannot_add_to_the_model(model, text):
    heuristic = as_heuristic(GREEDY)
    heuristic.settings["minizinc"]["model"]["phases"][0]["variables"] = text
    with pytest.raises(InputError, match="cannot stand in a search annotation"):
        acebridge.export(heuristic, "minizinc", model.with_name("tuned.mzn"), model)


def test_bad_requests_are_named(model):
    files = [model, data_file(model, 4)]
    with pytest.raises(InputError, match="no solver 'best'"):
        acebridge.solve(files, parameters={"solver": "best"})
    with pytest.raises(InputError, match="undefined identifier"):
        acebridge.solve(files, as_heuristic(ModelSearch((Phase("other"),))))
    with pytest.raises(InputError, match="must hold for any data"):
        acebridge.export("chs", "minizinc", model.with_name("tuned.mzn"), model)


def test_another_solver_gets_only_what_it_declares(model, tmp_path, monkeypatch):
    """Gecode's program stands in, under a configuration without its library and restarts."""
    solver = {"id": "org.example.plain", "name": "Plain", "version": "1", "stdFlags": ["-a"]}
    solver["executable"] = backend_of({}).command[0]
    (tmp_path / "plain.msc").write_text(json.dumps(solver))
    monkeypatch.setenv("MZN_SOLVER_PATH", str(tmp_path))
    data, parameters = data_file(model, 8), {"solver": "plain"}
    run = acebridge.solve([model, data], as_heuristic(LNS), parameters=parameters, timeout=60)
    assert (run.objective, run.optimal) == (optimum(data), True)
    source, backend = read_source(model), backend_of(parameters)
    space = space_of(source, backend)
    steps = space.steps(flattened(source, (data,), backend, space.parts), True)
    tried = [search for _, _, step in steps for search in step(space.written)]
    assert tried and not re.search("luby|dom_w_deg|random", repr(tried))
