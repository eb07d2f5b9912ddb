"""Choco, through pychoco. Import this before you build a model: see `hooks`."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Any

from acebridge.solver import Native
from acebridge.solving import HeuristicLike
from acebridge_exporters.hosting.describing import described
from acebridge_exporters.hosting.host import Report
from acebridge_exporters.hosting.runs import prepare, require
from acebridge_problems import Problem

__all__ = ["apply", "describe"]

NAME = "choco"
MISSING = "Choco is missing; run: pip install pychoco"

with suppress(ImportError):  # each call says how to install it
    import_module(f"{__name__}.hooks")


def apply(
    heuristic: HeuristicLike,
    variables: Iterable[Any],
    description: Problem | None = None,
    *,
    seed: int = 0,
) -> Report:
    """Set the search of the variables' model. Its other variables are assigned last.

    `description` is a Problem on the same variables, in the same order. Without one, the
    constraints are found by probing when the search starts.
    """
    require("pychoco", MISSING)
    from acebridge_exporters.choco.search import Variables, set_learned_search, set_native_search

    search, report = prepare(heuristic, NAME)
    if isinstance(search, Native):
        set_native_search(Variables(variables), search.name)
    else:
        set_learned_search(Variables(variables), search, description, report, seed)
    return report


def describe(variables: Iterable[Any], description: Problem | None = None) -> Problem:
    """The variables' model, for `acebridge.learn`, `compare` and `solve`. They only use copies."""
    require("pychoco", MISSING)
    from acebridge_exporters.choco.running import on_a_copy, probe
    from acebridge_exporters.choco.search import Variables

    host = Variables(variables)
    host.check_is_new()
    listed = host.variables
    return described(NAME, host, listed, description, lambda: on_a_copy(lambda: probe(listed)))
