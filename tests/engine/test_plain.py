"""The kernel as ordinary Python makes the same decisions as the machine code."""

import os
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import random
import acebridge
from acebridge_problems import parse_class
from whole import KINDS, random_problem

classes = "random:12-5-.5-.35", "qwh:order=5,holes=.8"
problems = [parse_class(text).generate(0) for text in classes]
problems += [random_problem(kind, random.Random(3)) for kind in KINDS]
for problem in problems:
    for search in ("dom/wdeg+nogoods", "min: entropy**1.5/tdeg; value min: impact; split"):
        run = acebridge.solve(problem, search)
        print(run.values, run.nodes, run.failures, run.work)
"""


def test_the_plain_kernel_searches_the_same_trees():
    paths = os.pathsep.join([str(Path(__file__).parent.parent), *sys.path])
    compiled, plain = (
        subprocess.check_output(
            [sys.executable, "-c", PROGRAM],
            env=os.environ | {"ACEBRIDGE_PLAIN": flag, "PYTHONPATH": paths},
        )
        for flag in "01"
    )
    assert compiled == plain and len(set(plain.splitlines())) > 20
