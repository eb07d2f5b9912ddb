"""What a heuristic amounts to in another solver: an order, parameters, or its own search."""

from dataclasses import replace

from acebridge.heuristic import Heuristic
from acebridge.learning.task import Task
from acebridge.learning.trials import key_of
from acebridge.solver import Native, find_solver
from acebridge.solving import search_for

ANY_SIZE = 2**53


def is_own(task: Task, candidate: Heuristic) -> bool:
    return isinstance(search_for(candidate, task.solver), Native)


def has_order(task: Task, candidate: Heuristic) -> bool:
    stripped = map(key_of, without_order(task, candidate))
    return not is_own(task, candidate) and key_of(candidate) not in stripped


def without_order(task: Task, candidate: Heuristic) -> list[Heuristic]:
    return list(getattr(find_solver(task.solver), "without_order", lambda _: ())(candidate))


def validated(task: Task, heuristic: Heuristic, variables: int) -> Heuristic:
    """A static order does not adapt as search goes on, so its exporter must know where it held."""
    if find_solver(task.solver).abilities.callback:
        return heuristic
    parameters = {k: getattr(v, "name", v) for k, v in task.options.parameters.items()}
    settings = dict(heuristic.settings.get(task.solver, {}))
    settings["validated"] = {"variables": variables, "parameters": parameters}
    # The races tell a solver's own searches by their settings, so those get theirs only at the end.
    if not variables or (variables == ANY_SIZE and is_own(task, heuristic)):
        del settings["validated"]
    return replace(heuristic, settings={**heuristic.settings, task.solver: settings})
