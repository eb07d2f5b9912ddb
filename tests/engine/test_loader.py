"""The loader, with a tiny kernel in place of ours, which takes long to compile."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import math, sys
import numpy as np
from acebridge.kernel.loader import load
from acebridge.kernel.marks import compiled
from acebridge.kernel.commands import Record
from acebridge.kernel.struct import record_at

@compiled
def is_large(address, index):
    return {measure}(record_at(address).weight[index]) > 1

s, kernel = Record(weight=[2.0, 3.0]), load(is_large)
print([kernel(s.address, np.int64(i)) for i in {indices}], "numba" in sys.modules)
"""


@pytest.fixture
def start(tmp_path):
    def start(indices=(0, 1), measure="math.log", **variables):
        code = PROGRAM.format(indices=indices, measure=measure)
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | variables
        done = subprocess.run(
            [sys.executable, "-c", code], env=variables, capture_output=True, text=True
        )
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return start


def test_it_compiles_once_and_again_if_the_file_is_damaged(start, tmp_path):
    assert [start(), start()] == ["[False, True] True", "[False, True] False"]
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])
    assert [start(), start()] == ["[False, True] True", "[False, True] False"]


def test_it_runs_with_nowhere_to_write(start, tmp_path):
    (tmp_path / "file").touch()
    assert start(NUMBA_CACHE_DIR=str(tmp_path / "file" / "folder")) == "[False, True] True"


def test_a_read_only_installation_uses_the_users_cache(start, tmp_path):
    (tmp_path / "file").touch()
    blocked = {"NUMBA_CACHE_DIR": "", "PYTHONPYCACHEPREFIX": str(tmp_path / "file")}
    assert start(XDG_CACHE_HOME=str(tmp_path), **blocked) == "[False, True] True"
    assert len(list((tmp_path / "acebridge").iterdir())) == 1


def test_the_checked_kernel_is_another_one_and_does_check(start):
    assert start() == "[False, True] True"
    assert start(indices=[2], NUMBA_BOUNDSCHECK="1").startswith("IndexError")


def test_code_that_needs_numba_to_run_is_refused(start):
    assert "cannot use numba_gamma" in start(measure="math.gamma")


def test_it_compiles_where_the_user_has_switched_numba_off(start):
    assert start(measure="2 * max(0.1, 0.2) * abs", NUMBA_DISABLE_JIT="1") == "[False, True] True"


def test_the_layout_is_the_same_whatever_is_imported_first():
    code = """
import acebridge.{}
from acebridge.kernel import commands, registry, struct
names = [each.__qualname__ for each in (*struct.PARTS, *registry.PROPAGATORS)]
print(commands.Record._offsets, names, [metric.name for metric in registry.METRICS])
"""
    firsts = ["heuristic", "engine.start", "kernel.search", "kernel.propagators.circuits"]
    commands = ([sys.executable, "-c", code.format(first)] for first in firsts)
    assert len({subprocess.check_output(command) for command in commands}) == 1


def test_a_changed_private_part_of_numba_is_named():
    code = """
from numba.core.codegen import CPUCodeLibrary
del CPUCodeLibrary._optimize_final_module
import acebridge.kernel.compiler
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "no longer has or uses _optimize_final_module" in done.stderr.splitlines()[-1]
