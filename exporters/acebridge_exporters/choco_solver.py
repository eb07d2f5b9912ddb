"""Choco as one of our solvers. It is apart from `choco`, whose import loads pychoco."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from acebridge.engine.start import load_kernel
from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Native, Options, Run, Search
from acebridge_exporters.hosting.describing import Model, is_list_of
from acebridge_exporters.hosting.exporting import Template
from acebridge_exporters.hosting.mirror import Report
from acebridge_exporters.hosting.posting import enforceable, postable
from acebridge_exporters.hosting.runs import (
    Tally,
    check_options,
    for_options,
    own_model,
    plain_run,
    prepare,
    require,
)
from acebridge_problems import InputError, Problem, Table

NAME = "choco"
_TEMPLATE = Template(
    """A learned search for Choco.

    apply(variables)
    model.get_solver().solve()""",
    learned='''
from acebridge_exporters.choco.search import Variables, set_learned_search
from acebridge_exporters.hosting.mirror import Report

def apply(variables, description=None, *, seed=0):
    """`description` is a `Problem` of this module. Without one, the constraints are probed."""
    host, report = Variables(variables), Report("learned")
    set_learned_search(host, learned_heuristic(), description or described_problem(), report, seed)
    return report
''',
    native="""
from acebridge_exporters.choco.search import Variables, set_native_search

def apply(variables, description=None, *, seed=0):
    set_native_search(Variables(variables), NAME)
""",
)


class Choco:
    name = NAME
    abilities = Abilities(restarts=True, nogoods=True)
    natives: tuple[str, ...] = (
        *("default", "dom", "dom/wdeg", "cacd", "chs", "frba", "pick/dom", "lex"),
        *("dom/wdeg+restarts", "chs+restarts"),
    )
    room: float = 10**6
    """pychoco never frees a model. After this many numbers, about 100 MB, we build in forks."""

    def require(self) -> None:
        require("pychoco", "Choco is missing; run: pip install pychoco")

    def version(self) -> str:
        self.require()
        return version("pychoco")

    def read(self, model: Any) -> Problem | None:
        module = sys.modules.get("pychoco.variables.intvar")
        if module is None:
            return None
        from acebridge_exporters.choco import describe  # even for no model: see `choco.hooks`

        return describe(model) if is_list_of(model, module, "IntVar") else None

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        self.require()
        from acebridge_exporters.choco.model import build, on_a_copy

        model: Model | None = own_model(problem, NAME)
        check_options(options, NAME, ["arc"] if model else ["arc", "global"])
        search, report = prepare(for_options(search, options), NAME)
        if isinstance(search, Heuristic):
            load_kernel()
        if model:
            own = partial(_run, model.variables, False, model.description, search, options, report)
            return model.finish(_confirmed(own, model.variables, options))
        problem = enforceable(problem, NAME)
        posted = postable(problem)
        if posted is None or not posted.names:
            return plain_run(posted, options, report)

        def fresh() -> Run:
            variables = build(posted, options.propagation == "global")
            return _run(variables, True, problem, search, options, report)

        sizes = (
            c.tuples.size if isinstance(c, Table) else len(c.scope) ** 2 for c in posted.constraints
        )
        self.room -= sum(sizes) + 10 * len(posted.names)
        return fresh() if self.room > 0 else on_a_copy(fresh)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        return _TEMPLATE.fill(NAME, heuristic, request)


def _confirmed(search: Callable[[], Run], variables: list[Any], options: Options) -> Run:
    """A model that was built before our import may have variables that our search leaves out."""
    from acebridge_exporters.choco.hooks import predates_us
    from acebridge_exporters.choco.model import completion, on_a_copy

    advice = "import acebridge_exporters.choco before you build it"
    doubtful = predates_us(variables[0].model)
    if doubtful and options.count:
        raise InputError(f"to count the solutions of a Choco model, {advice}")
    run = on_a_copy(search)
    if not doubtful or run.values is None:
        return run
    status = on_a_copy(partial(completion, variables, run.values, options)).status
    if status == "unsat":
        raise InputError(f"this Choco model has variables that we cannot find; {advice}")
    return run if status == "sat" else replace(run, status=status, values=None)


def _run(
    variables: list[Any],
    are_all: bool,
    description: Problem | None,
    search: Search,
    options: Options,
    report: Report,
) -> Run:
    from acebridge_exporters.choco.model import run
    from acebridge_exporters.choco.search import Variables, set_learned_search, set_native_search

    host = Variables(variables, are_all)
    host.check_is_new()
    if isinstance(search, Native):
        set_native_search(host, search.name)
    else:
        set_learned_search(host, search, description, report, options.seed, once=True)
    return run(host, options, report, Tally(options))


SOLVER = Choco()
