"""No output replaces a file of another kind, and every failed write is one line and status 2."""

import itertools
import os
import resource
import subprocess
import sys

import pytest

import acebridge
from acebridge import InputError
from acebridge.heuristic import parse_heuristic
from acebridge_problems import parse_class, write_xcsp3

PROBLEM = parse_class("random:6-3-.5-.2").generate(0)
TARGETS = ("ace", "text", "latex", "cp-sat", "python-constraint", "minizinc")
WRITERS = {
    **{
        to: lambda heuristic, path, to=to: acebridge.export(
            heuristic, to, path, PROBLEM if to == "minizinc" else None
        )
        for to in TARGETS
    },
    "instance": lambda heuristic, path: write_xcsp3(PROBLEM, path),
}
TEXTS = (
    "dom+later+one-component",
    "dom/wdeg+promise+restarts",
    "for x: min: dom",
    "value max: value",
)


@pytest.mark.parametrize("name", ["out.txt", "out.py"])
def test_each_output_replaces_its_own_kind_and_no_other(tmp_path, name):
    path = tmp_path / name
    for first, second in itertools.permutations(WRITERS, 2):
        path.unlink(missing_ok=True)
        for text in TEXTS:
            WRITERS[first](text, path)
        if name == "out.py" and {first, second} == {"cp-sat", "python-constraint"}:
            continue  # both are exported modules
        before = path.read_bytes()
        with pytest.raises(InputError, match="it exists and is not"):
            WRITERS[second]("dom", path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"notes\n", b"\xff\0", b"[" * 10**5, b'{"format": "other"}'])
def test_a_file_of_the_users_is_kept(tmp_path, content):
    (path := tmp_path / "mine").write_bytes(content)
    for write in (*WRITERS.values(), lambda text, path: parse_heuristic(text).save(path)):
        with pytest.raises(InputError, match="it exists and is not"):
            write("dom", path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", ["journal.jsonl", "results.json", "runs.csv", "summary.md"])
def test_a_study_keeps_a_file_that_took_the_name_of_one_of_its_own(tmp_path, name):
    (tmp_path / "journal.jsonl").touch()
    (tmp_path / name).write_text('{"mine": 1}\n')
    with pytest.raises(InputError, match=f"{name}: it exists and is not from a study"):
        acebridge.compare(PROBLEM, "dom", out=tmp_path, workers=1)
    assert (tmp_path / name).read_text() == '{"mine": 1}\n'


def ace(words, folder, **how):
    command = [sys.executable, "-m", "acebridge", *words.split()]
    done = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True, **how)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def test_learn_refuses_before_it_starts(tmp_path):
    write_xcsp3(PROBLEM, tmp_path / "a.xml")
    assert "not a heuristic file" in ace("learn random:20-8-.5-.34 --out a.xml", tmp_path)
    assert os.listdir(tmp_path) == ["a.xml"]


@pytest.mark.parametrize(
    "words",
    [
        "generate random:20-8-.5-.34 --out set",
        "export dom --to ace --out h.json",
        "compare random:6-3-.5-.2 --workers 1 --out study",
        "learn random:20-8-.5-.34 --effort 0.02 --workers 1 --out h.json",
    ],
)
def test_a_file_that_cannot_grow(tmp_path, words):
    acebridge.solve(PROBLEM)  # the kernel is compiled first

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert "File too large" in ace(words, tmp_path, preexec_fn=limit)


@pytest.mark.parametrize("words", ["--help", "show dom"])
def test_standard_output_that_nobody_reads(tmp_path, words):
    reading, writing = os.pipe()
    os.close(reading)
    assert "cannot write standard output" in ace(words, tmp_path, stdout=writing)
    os.close(writing)
