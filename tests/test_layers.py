"""Imports point one way, wherever in a file they stand and whichever form they have."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
OURS = (
    "frames installation quality kernel heuristic solver adapt workers engine builders sources "
    "solving exporting evaluation study learning cli __main__"
)
LAYERS = ["acebridge_problems", *(f"acebridge.{x}" for x in OURS.split()), "acebridge_exporters"]


@cache
def imports():
    """For each of our modules, those of ours that it imports.

    The package `acebridge` is left out: it only gathers names, each on its first use.
    """
    paths = {
        ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
        for folder in (ROOT / "problems", ROOT / "src", ROOT / "exporters")
        for path in folder.rglob("*.py")
    }
    del paths["acebridge"]
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {name if name in paths else node.module for name in names}
        graph[module] &= paths.keys()
    return graph


def layer_of(module):
    ranks = [rank for rank, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}.")]
    assert ranks, f"{module} has no place among the layers"
    return ranks[0]


def test_no_layer_imports_a_higher_one():
    pairs = [(module, other) for module, others in imports().items() for other in others]
    assert [pair for pair in pairs if layer_of(pair[0]) < layer_of(pair[1])] == []


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(imports()).static_order())) == len(imports())
