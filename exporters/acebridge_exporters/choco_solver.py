"""Choco as one of our solvers. It is apart from `choco`, whose import loads pychoco."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from acebridge.engine.start import load_kernel
from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Native, Options, Run, Search
from acebridge_exporters.hosting.describing import Model, is_list_of
from acebridge_exporters.hosting.domain_sync import Report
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
from acebridge_exporters.modules.writing import learned_module, plain_module, warn_of
from acebridge_problems import InputError, Problem, Table

NAME = "choco"
_SEARCHES = {
    "dom": "set_min_dom_lb_search",
    "dom/wdeg": "set_dom_over_w_deg_search",
    "cacd": "set_dom_over_w_deg_ref_search",
    "chs": "set_conflict_history_search",
    "frba": "set_failure_rate_based_search",
    "pick/dom": "set_pick_on_dom_search",
    "lex": "set_input_order_lb_search",
}
_ABOUT = "A search for Choco. Import it before you build the model, then call `apply(variables)`."
_LEARNED = '''
def apply(variables, description=None, *, seed=0):
    """`description` is an `acebridge.Problem`. Without one, the constraints are probed."""
    return choco.apply(HEURISTIC, variables, description or DESCRIPTION, seed=seed)
'''
_NATIVE = '''

def apply(variables, description=None, *, seed=0):
    """Learning chose one of Choco's own searches."""
'''
_SET_SEARCH = """\
    def install(solver, array, _):
        java.{}(solver, array)

    set_search(list(variables), install, restarts={})"""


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
            own = partial(_run, model.variables, model.description, search, options, report)
            return model.finish(_confirmed(own, model.variables, options))
        problem = enforceable(problem, NAME)
        posted = postable(problem)
        if posted is None or not posted.names:
            return plain_run(posted, options, report)

        def fresh() -> Run:
            variables = build(posted, options.propagation == "global")
            return _run(variables, problem, search, options, report)

        sizes = (
            c.tuples.size if isinstance(c, Table) else len(c.scope) ** 2 for c in posted.constraints
        )
        self.room -= sum(sizes) + 10 * len(posted.names)
        return fresh() if self.room > 0 or not hasattr(os, "fork") else on_a_copy(fresh)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        search, report = prepare(heuristic, NAME)
        if isinstance(search, Heuristic):
            warn_of(NAME, report.adapted)
            imports = "from acebridge_exporters import choco"
            return learned_module(_ABOUT, imports, _LEARNED, search, NAME, request)
        if search.name == "default":
            return plain_module(_ABOUT, _NATIVE)
        hooks = Path(__file__).with_name("choco").joinpath("hooks.py").read_text("utf-8")
        code = hooks.split('"""', 2)[2]  # all but its docstring
        return plain_module(_ABOUT, code + _NATIVE + _SET_SEARCH.format(*native(search.name)))


def native(name: str) -> tuple[str, tuple[int, float, bool] | None]:
    """The function of pychoco that sets one of its own searches, and the restarts to go with it."""
    order = name.removesuffix("+restarts")
    return _SEARCHES[order], None if order == name else (10, 1.5, True)


def _confirmed(search: Callable[[], Run], variables: list[Any], options: Options) -> Run:
    """A model that was built before our import may have variables that our search leaves out."""
    from acebridge_exporters.choco.model import completion, on_a_copy

    advice = "import acebridge_exporters.choco before you build it"
    doubtful = "_variables" not in vars(variables[0].model)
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
    description: Problem | None,
    search: Search,
    options: Options,
    report: Report,
) -> Run:
    from acebridge_exporters.choco.model import run
    from acebridge_exporters.choco.search import Variables, set_learned_search, set_native_search

    host = Variables(variables)
    host.adopt_model()
    host.check_is_new()
    if isinstance(search, Native):
        set_native_search(host, search.name)
    else:
        set_learned_search(host, search, description, report, options.seed, once=True)
    return run(host, options, report, Tally(options))


SOLVER = Choco()
