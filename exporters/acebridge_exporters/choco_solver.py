"""Choco as one of our solvers. It is apart from `choco`, whose import loads pychoco."""

import os
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from acebridge.heuristic import Heuristic
from acebridge.solver import Abilities, Export, Native, Options, Run, Search, Tuning
from acebridge_exporters.hosting import runs
from acebridge_exporters.hosting.describing import Model, is_list_of
from acebridge_exporters.hosting.posting import GLOBALS, lowered_for, postable
from acebridge_exporters.hosting.runs import Progress, prepare, require
from acebridge_exporters.modules.writing import learned_module, plain_module, warn_of
from acebridge_problems import Constraint, Problem, Table

NAME = "choco"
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
    abilities = Abilities(restarts=True, nogoods=True, constraints=GLOBALS, optimises=True)
    tuning = Tuning()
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
        from acebridge_exporters.choco.building import build
        from acebridge_exporters.choco.running import on_a_copy, run, run_own_model

        if model := runs.own_model(problem, NAME):
            runs.check_options(options, NAME, ["arc"])
            own = partial(run_own_model, problem, model)
            return cast(Model, model).finish(runs.timed_run(NAME, problem, search, options, own))
        runs.check_options(options, NAME, ["arc", "global"])
        strength = runs.strength_of(problem, options.propagation)

        def build_and_run(search: Search, progress: Progress) -> Run:
            lowered = lowered_for(NAME, problem, GLOBALS)
            posted = postable(lowered)
            if posted is None or not posted.names:
                return progress.trivial_result(posted)

            def fresh() -> Run:
                variables = build(posted, strength == "global", progress.check_time)
                return run(variables, lowered, search, progress, strength)

            self.room -= 10 * len(posted.names) + sum(map(_numbers_in, posted.constraints))
            # Choco's own optimisation does not return to Python, so only a parent sees Ctrl-C.
            is_deaf = progress.objective and isinstance(search, Native)
            forks = self.room <= 0 or (is_deaf and runs.limit(options.timeout) > 1)
            return on_a_copy(fresh) if forks and hasattr(os, "fork") else fresh()

        result = runs.timed_run(NAME, problem, search, options, build_and_run)
        result.propagation = strength
        return result

    def export(self, heuristic: Heuristic, request: Export) -> str:
        search, report = prepare(heuristic, NAME)
        if isinstance(search, Heuristic):
            warn_of(NAME, report.adapted)
            imports = "from acebridge_exporters import choco"
            return learned_module(_ABOUT, imports, _LEARNED, search, NAME, request)
        if search.name == "default":
            return plain_module(_ABOUT, _NATIVE)
        self.require()
        from acebridge_exporters.choco.search import native

        hooks = Path(__file__).with_name("choco").joinpath("hooks.py").read_text("utf-8")
        code = hooks.split('"""', 2)[2]  # all but its docstring
        return plain_module(_ABOUT, code + _NATIVE + _SET_SEARCH.format(*native(search.name)))


def _numbers_in(c: Constraint) -> int:
    return c.tuples.size if isinstance(c, Table) else len(c.scope) ** 2


SOLVER = Choco()
