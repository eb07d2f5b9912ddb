"""Additions to pychoco's classes, without which a search of ours could change the answer."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from pychoco.model import Model
from pychoco.solver import Solver
from pychoco.variables.variable import Variable

ALL_OPTIMAL = "find_all_optimal_solutions"
_STARTS = ("solve", "find_solution", "find_all_solutions", "find_optimal_solution", ALL_OPTIMAL)


def before_search(model: Any, prepare: Callable[[str], None]) -> None:
    """Call `prepare` once, with the name of the method that starts the model's search."""
    vars(model)["_before_search"] = prepare


def predates_us(model: Any) -> bool:
    """Whether it was made before these additions, and so may have variables that we cannot find."""
    return "_lcg" not in vars(model)


def learns_clauses(model: Any) -> bool:
    return bool(vars(model).get("_lcg"))


def _noting_lcg(make: Callable[..., None]) -> Callable[..., None]:
    @wraps(make)
    def method(model: Any, *arguments: Any, **keywords: Any) -> None:
        make(model, *arguments, **keywords)
        vars(model)["_lcg"] = (
            signature(make).bind(model, *arguments, **keywords).arguments.get("lcg")
        )

    return method


def _preparing(start: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(start)
    def method(solver: Any, *arguments: Any, **keywords: Any) -> Any:
        if prepare := vars(solver.model).get("_before_search"):
            prepare(start.__name__)
            del solver.model._before_search
        return start(solver, *arguments, **keywords)

    return method


def _overriding(choose: Callable[..., None]) -> Callable[..., None]:
    """A search that the user sets after ours takes its place."""

    @wraps(choose)
    def method(solver: Any, *arguments: Any, **keywords: Any) -> None:
        vars(solver.model).pop("_before_search", None)
        choose(solver, *arguments, **keywords)

    return method


def _keeping(make: Callable[..., None]) -> Callable[..., None]:
    """Choco cannot list a model's variables, so we only find those that Python still holds."""

    @wraps(make)
    def method(variable: Any, handle: Any, model: Any) -> None:
        make(variable, handle, model)
        vars(model).setdefault("_variables_made", []).append(variable)

    return method


def _extend_pychoco() -> None:
    Model.__init__ = _noting_lcg(Model.__init__)  # type: ignore[method-assign]
    Variable.__init__ = _keeping(Variable.__init__)  # type: ignore[method-assign]
    for name in _STARTS:
        setattr(Solver, name, _preparing(getattr(Solver, name)))
    for name in dir(Solver):
        if name.startswith("set_") and name.endswith("_search"):
            setattr(Solver, name, _overriding(getattr(Solver, name)))


_extend_pychoco()
