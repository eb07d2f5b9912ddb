"""The files that the docs tell a contributor to add, added to a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCES = ("src", "problems", "exporters")
PROGRAM = """
import acebridge
from acebridge.engine.network import network_of
from acebridge.engine.scorer import Scorer
from acebridge_problems.constraints.smooth import Smooth

walk = acebridge.Problem("walk")
walk.constraints.append(Smooth(tuple(walk.array("height", 3, range(3))), step=1))
print(network_of(walk).posted_count, network_of(walk, "arc").posted_count)
print(acebridge.solve(walk, "lex", count=True).solutions)

problem = acebridge.Problem("free", ["x", "y"], [range(3)] * 2)
scorer = Scorer(problem, acebridge.parse_heuristic("max: refuted"))
print(scorer.choose())
scorer.refute(1, 0)
print(scorer.choose())
"""


def test_a_constraint_a_propagator_and_a_metric_with_state_are_one_file_each(tmp_path):
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__py*"))
    architecture = (ROOT / "docs/architecture.md").read_text("utf-8")
    files = re.findall(r"^```text\n# (\S+)\n(.*?)^```", architecture, re.M | re.S)
    problems = (ROOT / "docs/problems.md").read_text("utf-8").partition("Adding a constraint\n")[2]
    constraint = re.search(r"```python\n(.*?)^walk =", problems, re.M | re.S)[1]
    for path, text in [*files, ("problems/acebridge_problems/constraints/smooth.py", constraint)]:
        (tmp_path / path).write_text(text, "utf-8")
    paths = os.pathsep.join(str(tmp_path / folder) for folder in SOURCES)
    # Interpreted, since a changed kernel would have to be compiled again.
    settings = os.environ | {"PYTHONPATH": paths, "ACEBRIDGE_PLAIN": "1"}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=settings, text=True)
    assert output.splitlines() == ["1 0", "17", "(0, 0)", "(1, 1)"]
