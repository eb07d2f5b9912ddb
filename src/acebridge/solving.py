"""One checked run of any solver."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import TypeAlias

from acebridge.adapt import adapt
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.solver import (
    Native,
    Options,
    Propagation,
    Run,
    Search,
    Solver,
    find_solver,
    tuning_of,
)
from acebridge.sources import ProblemLike, as_problem
from acebridge_problems import InputError, Objective, Problem, lower

HeuristicLike: TypeAlias = Search | str | PathLike[str]


class WrongAnswer(RuntimeError):
    """A solver's answer is wrong. That is a fault of ours or of the solver, never of the input."""


def solve(
    problem: ProblemLike,
    heuristic: HeuristicLike = "default",
    solver: str | None = None,
    *,
    timeout: float | None = None,
    node_limit: int | None = None,
    failure_limit: int | None = None,
    work_limit: float | None = None,
    count: bool = False,
    solution_limit: int | None = None,
    seed: int = 0,
    colours: int | None = None,
    propagation: Propagation | None = None,
    parameters: Mapping[str, object] | None = None,
) -> Run:
    """Solve one problem, and check the solution.

    Args:
        problem: A Problem, an instance file or a solver's own model.
        heuristic: A Heuristic, its file, its name or expression, "default" for the solver
            untouched, or "native:NAME" for one of the solver's own searches.
        solver: Its name. By default ours, or the solver whose model this is.
        timeout: Seconds of search.
        node_limit: Decisions.
        failure_limit: Dead ends.
        work_limit: The solver's deterministic time, in about seconds.
        count: Whether to count all the solutions.
        solution_limit: Stop a count, or our solver's optimisation, at this many solutions.
        seed: For random choices in the search.
        colours: The number of colours, if `problem` is a DIMACS graph.
        propagation: "forward", "arc" or "global". By default the solver's usual strength.
        parameters: The solver's own settings. A heuristic never overrides them.

    Raises:
        InputError: For bad input.
        WrongAnswer: If the solver's solution or objective fails the checker.
    """
    limits = Options(
        timeout=timeout,
        node_limit=node_limit,
        failure_limit=failure_limit,
        work_limit=work_limit,
        count=count,
        solution_limit=solution_limit,
        seed=seed,
        propagation=propagation,
        parameters=parameters or {},
    )
    search = as_search(heuristic)
    described = as_problem(problem, colours)
    run = checked_run(find_solver(solver or usual_solver(described)), described, search, limits)
    run.heuristic = label_of(heuristic)
    return run


def usual_solver(problem: Problem) -> str:
    return problem.origin.solver if problem.origin else "ace"


def as_search(heuristic: HeuristicLike) -> Search:
    if isinstance(heuristic, Heuristic | Native):
        return heuristic
    if not isinstance(heuristic, str | PathLike):
        raise InputError(f"a heuristic cannot be a {type(heuristic).__name__}")
    text = os.fspath(heuristic)
    if text == "default" or text.startswith("native:"):
        return Native(text.removeprefix("native:"))
    if isinstance(heuristic, PathLike) or text.endswith(".json") or os.path.isfile(text):
        return Heuristic.load(text)
    return parse_heuristic(text)


def as_heuristic(heuristic: HeuristicLike) -> Heuristic:
    search = as_search(heuristic)
    if isinstance(search, Native):
        raise InputError(f"{label_of(search)} is a solver's own search, not a heuristic of ours")
    return search


def label_of(heuristic: HeuristicLike) -> str:
    if isinstance(heuristic, Native):
        return "default" if heuristic.name == "default" else f"native:{heuristic.name}"
    if isinstance(heuristic, Heuristic):
        return heuristic.name or "; ".join(str(heuristic).splitlines())
    return os.fspath(heuristic)


def check_search(solver: Solver, search: Search) -> None:
    if isinstance(search, Native) and search.name not in ("default", *solver.natives):
        known = ", ".join(f"native:{name}" for name in solver.natives if name != "default")
        raise InputError(f"{solver.name} has no search native:{search.name}; it has {known}")


def own_search(solver: str, name: str) -> Heuristic:
    """It stands for one of that solver's own searches, and is a safe classic in any other."""
    classic = parse_heuristic("dom/wdeg+nogoods")
    return replace(classic, settings={solver: {"native": name}}, name=label_of(Native(name)))


def search_for(search: Search, solver: str) -> Search:
    """The solver's own search, if learning found nothing better for it; otherwise `search`."""
    name = isinstance(search, Heuristic) and search.settings.get(solver, {}).get("native")
    return Native(str(name)) if name else search


def checked_run(solver: Solver, problem: Problem, search: Search, options: Options) -> Run:
    """Fit the heuristic and the problem to the solver, run it, and check what it reports."""
    if (origin := problem.origin) and not origin.complete and origin.solver != solver.name:
        raise InputError(f"{problem.name}: only {origin.solver} knows all of its constraints")
    own_model = origin is not None and origin.solver == solver.name
    if problem.objective and not solver.abilities.optimises:
        raise InputError(f"{problem.name} has an objective, and {solver.name} cannot optimise")
    meant = search_for(search, solver.name)
    check_search(solver, meant)
    followed, lost = (meant, ()) if isinstance(meant, Native) else adapt(meant, solver.abilities)
    if isinstance(meant, Heuristic) and tuning_of(solver).own_search(meant):
        lost = ()  # its order is not used, so nothing of that is lost
    began = processor_time()
    # Our engine lowers for itself, since it takes roles and features from the whole constraints.
    if own_model or solver.name == "ace":
        run = solver.solve(problem, followed, options)
    else:
        run = _solve_lowered(solver, problem, followed, options)
    if run.processor_seconds is None:
        run.processor_seconds = processor_time() - began
    # MiniZinc flattens a user's model in its own way, and tells only the output variables.
    if not (own_model and run.values is None and run.solution is not None):
        _check_solution(run, problem, solver.name)
        if problem.objective:
            _check_objective(run, problem, problem.objective, solver.name)
    run.instance, run.solver, run.heuristic = problem.name, solver.name, label_of(search)
    run.propagation = run.propagation or options.propagation or _usual_propagation(solver, problem)
    run.adapted = lost + run.adapted
    return run


def _usual_propagation(solver: Solver, problem: Problem) -> str:
    if solver.abilities.constraints and not problem.pairwise:
        return "global"
    return solver.abilities.propagation


def _solve_lowered(solver: Solver, problem: Problem, search: Search, options: Options) -> Run:
    """The time that lowering takes is part of the run."""
    began = time.perf_counter()
    pairwise = options.propagation in ("arc", "forward")
    lowered = lower(problem, () if pairwise else solver.abilities.constraints)
    if lowered is problem:
        return solver.solve(problem, search, options)
    spent = time.perf_counter() - began
    if options.timeout is not None:
        options = replace(options, timeout=max(options.timeout - spent, 0))
    run = solver.solve(lowered, search, options)
    run.seconds += spent
    run.improvements = tuple((seconds + spent, value) for seconds, value in run.improvements)
    return run


def processor_time() -> float:
    """Seconds used by all threads of this process, and by its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _check_solution(run: Run, problem: Problem, solver: str) -> None:
    if run.values is None:
        if run.status == "sat":
            raise WrongAnswer(f"{solver} called {problem.name} satisfiable without a solution")
        return
    run.values = run.values[: len(problem.names)]
    if violation := problem.violation(run.values):
        raise WrongAnswer(f"{solver} gave a wrong solution of {problem.name}: {violation}")
    run.solution = problem.named(run.values)


def _check_objective(run: Run, problem: Problem, objective: Objective, solver: str) -> None:
    """Compute the objective from the checked solution, and hold the solver's figures to it."""
    if run.solutions is not None and run.objective is None:  # a count does not optimise
        return
    run.optimal = run.status == "sat"
    if run.values is None:
        if run.objective is not None:
            raise WrongAnswer(f"{solver} gave an objective of {problem.name} without a solution")
        return
    value = objective.value(run.values)
    # A solver may hold the figure as a float, and scale it in another order.
    tolerance = 1e-9 * max(abs(value), abs(objective.offset), objective.scale)
    if run.objective is not None and abs(run.objective - value) > tolerance:
        raise WrongAnswer(
            f"{solver} gave {run.objective} as the objective of {problem.name}, "
            f"but its solution has {value}"
        )
    if run.bound is not None:
        excess = value - run.bound if objective.maximise else run.bound - value
        if excess > tolerance:
            raise WrongAnswer(
                f"{solver} gave {run.bound} as a bound of {problem.name}, "
                f"but its solution has {value}"
            )
    run.objective = value
    if run.optimal:
        run.bound = value
