import json
import random
from dataclasses import replace

import pytest

from acebridge import Heuristic, InputError
from acebridge.heuristic import Shortcut, algebra, parse_heuristic
from acebridge.heuristic.notation import ORDERS
from acebridge.solving import as_search


def test_modifiers_and_clauses_say_the_same():
    named = parse_heuristic("dom/wdeg + restarts+promise+lc")
    assert named == parse_heuristic(
        "max: lastconflict; min: dom/wdeg; value max: promise; restarts"
    )
    assert (named.ties, named.restarts.nogoods) == ("random", False)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("dom/wdge", "unknown heuristic"),
        ("dom+restart", "unknown modifier 'restart'"),
        ("min: dom/ddge", "did you mean 'ddeg'"),
        ("min: promise", "cannot score a variable"),
        ("value max: nsum(promise)", "cannot score a value"),
        ("min: dom/", "cannot read"),
        ("min:", "cannot read"),
        ("least: dom", "must start with"),
        ("min: __import__('os').getcwd()", "not allowed"),
        ("min: dom.real", "not allowed"),
        ("min: 1e999", "too large"),
        ("min: " + "-" * 500 + "dom", "nested"),
        ("min: " + "dom+" * 5000 + "1", "characters"),
        ("missing.json", "No such file"),
    ],
)
def test_bad_text_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        as_search(text)


def test_fuzzed_expressions_give_only_clear_errors():
    rng, accepted = random.Random(0), 0
    words = [*"+-*/()^;:,.\0é'[ \n", "**", "dom", "ddeg", "log(", "nsum(", "2", "1e9", "9" * 400]
    for _ in range(5000):
        try:
            parse_heuristic("min: " + "".join(rng.choices(words, k=rng.randint(1, 6))))
            accepted += 1
        except InputError as error:
            assert "\n" not in str(error)
    assert accepted > 20


def test_algebra():
    assert algebra.simplify("dom*ddeg/(dom*dom)") == "ddeg/dom"
    assert algebra.simplify("1/(dom-dom)") == "1/(dom-dom)"
    assert algebra.simplify("9**9**9**9*dom")
    assert algebra.latex("dom/wdeg") == r"\frac{\mathit{dom}}{\mathit{wdeg}}"


@pytest.mark.parametrize("name", [*ORDERS, "chs+nogoods+bp+k-way"])
def test_a_file_gives_the_heuristic_back(name, tmp_path):
    parse_heuristic(name).save(tmp_path / "h.json")
    assert Heuristic.load(tmp_path / "h.json") == parse_heuristic(name)


def test_a_shortcut_is_stored_and_shown(tmp_path):
    heuristic = replace(
        parse_heuristic("dom/tdeg"), shortcut=Shortcut("min", "dom**2/ddeg", 0.9, 20, 5)
    )
    heuristic.save(tmp_path / "h.json")
    assert Heuristic.load(tmp_path / "h.json") == heuristic
    assert "min dom**2/ddeg at 0.9 of the nodes" in str(heuristic)
    assert "to shortlist 5 variables" in str(heuristic)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ('"version": 1', '"version": 3', "upgrade"),
        ("dom/wdeg", "dom/novel", "unknown variable metric 'novel'"),
        ('"weight": 1.0', '"weight": NaN', "weight of 'dom/wdeg' is nan"),
        ('"weight": 1.0', '"weight": "1"', "weight must be a number"),
        ('"weight"', '"wieght"', "unknown key 'wieght'"),
        ('"end": 1.0', '"end": 0.5', "ends of the stages"),
        ("acebridge-heuristic", "other", "not a heuristic file"),
        ("}", "", "JSON"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(old, new, cause, tmp_path):
    path = tmp_path / "h.json"
    parse_heuristic("dom/wdeg").save(path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"h\.json: .*{cause}"):
        Heuristic.load(path)


def test_a_file_saved_by_another_editor(tmp_path):
    path = tmp_path / "h.json"
    parse_heuristic("brelaz").save(path)
    path.write_bytes(json.dumps(json.loads(path.read_text())).encode("utf-16"))
    assert Heuristic.load(path) == parse_heuristic("brelaz")
