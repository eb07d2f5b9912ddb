import os

import pytest

from acebridge_problems import (
    InputError,
    Problem,
    check_writable,
    instance_files,
    read_problem,
    write_atomically,
    write_xcsp3,
)


def test_a_folder_gives_its_instances_only(tmp_path):
    with pytest.raises(InputError, match="no instance files"):
        instance_files(tmp_path)
    for name in ("b.xml.lzma", "a.COL", "README.md", "answers.csv", "._b.xml", "notes.txt.xz"):
        (tmp_path / name).touch()
    (tmp_path / "old.xml").mkdir()
    assert [path.name for path in instance_files(tmp_path)] == ["a.COL", "b.xml.lzma"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.xml: No such file"):
        read_problem(tmp_path / "gone.xml")


def test_writing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    check_writable(link)
    assert real.read_text() == "old"
    write_atomically(link, "né")
    assert link.is_symlink() and real.read_bytes() == "né".encode()
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(28, "full"), InputError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failed_write_loses_nothing(tmp_path, monkeypatch, failure, raised):
    def fail(_):
        raise failure

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomically(tmp_path / "a", "new")
    assert os.listdir(tmp_path) == ["a"] and (tmp_path / "a").read_text() == "old"


@pytest.mark.parametrize(("name", "cause"), [("", "it is a folder"), ("no/a", "no folder")])
def test_an_unwritable_path_is_known_in_advance(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name)


@pytest.mark.parametrize("name", ["a.xml", "a.xml.gz"])
def test_an_instance_replaces_only_an_instance(tmp_path, name):
    problem, path = Problem("p", ["x"], [range(2)]), tmp_path / name
    path.touch()
    write_xcsp3(problem, path)
    write_xcsp3(problem, path)
    for other in (
        '{"format": "XCSP3"}',
        '<instance><presentation format="XCSP 2.1"/>',
        "p edge 1 0",
    ):
        path.write_text(other)
        with pytest.raises(InputError, match="not an XCSP3 instance"):
            write_xcsp3(problem, path)
        assert path.read_text() == other


def test_a_file_that_is_named_by_its_descriptor_is_added_to(tmp_path):
    with open(tmp_path / "log", "a") as log:
        print("before", file=log, flush=True)
        write_atomically(f"/dev/fd/{log.fileno()}", "export\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text().split() == ["before", "export", "after"]
