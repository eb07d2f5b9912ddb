"""MiniZinc: a heuristic as a search annotation, run by Gecode."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from acebridge.engine.start import load_kernel
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.storage import build
from acebridge.solver import Abilities, Export, Native, Options, Run, Search
from acebridge.solving import check_search, search_for
from acebridge_exporters.minizinc.writing import Annotation, model_text, named_output
from acebridge_exporters.static_order import (
    CONNECTED,
    Order,
    Validated,
    order_variants,
    static_order,
)
from acebridge_problems import InputError, Linear, Problem, Table
from acebridge_problems.domains import magnitude
from acebridge_problems.limits import Limit

NAME = "minizinc"
GECODE_VALUES = Limit(2**31 - 2, "in absolute value, which Gecode sets")
_NATIVES = {
    "default": Annotation(),
    "dom": Annotation(select="first_fail"),
    "dom/wdeg": Annotation(select="dom_w_deg"),
    "dom/wdeg+restarts": Annotation(select="dom_w_deg", restarts=True),
}
_EXACT = {"dom": "first_fail", "lex": "input_order"}
"""Classics that an annotation can follow at every node."""


@dataclass(frozen=True)
class Plan:
    """The keys of `Heuristic.settings["minizinc"]`."""

    select: Literal["input_order", "first_fail", "dom_w_deg"] = "dom_w_deg"
    """The solver's rule. The order breaks its ties."""
    values: Literal["ranks", "hint"] | None = None
    """Search on the ranks of the values, or try all the first choices once. None is by problem."""
    restarts: bool = False
    dive: bool = True
    rest: str = CONNECTED
    validated: Validated | None = None


def _plan(heuristic: Heuristic) -> Plan:
    plan: Plan = build(Plan, dict(heuristic.settings.get(NAME, {})), f"settings.{NAME}")
    return plan


def annotate(problem: Problem, search: Search, seed: int) -> tuple[Annotation, Order, list[str]]:
    """The annotation, the order behind it, and what had to be adapted."""
    decisions = [x for x in range(len(problem.names)) if x not in problem.auxiliary]
    if isinstance(search, Native):
        return replace(_NATIVES[search.name], variables=decisions), Order(), []
    for name, select in _EXACT.items():
        if search == parse_heuristic(name):
            return Annotation(decisions, select), Order(), []
    plan, adapted = _plan(search), []
    if (
        plan.select != "dom_w_deg"
        and plan.validated
        and len(problem.names) > plan.validated.variables
    ):
        adapted.append(f"beyond {plan.validated.variables} variables, dom_w_deg leads the order")
        plan = replace(plan, select="dom_w_deg", values=None)
    order = static_order(problem, search, seed, plan.dive, plan.rest)
    if plan.validated and plan.validated.rules_out(len(problem.names), order.dived):
        return Annotation(decisions), order, ["the order is not used, since its dive ended early"]
    annotation = Annotation([x for x, _ in order.choices], plan.select, restarts=plan.restarts)
    # Only tables can be moved to the ranks, and dom_w_deg is blind to the other constraints.
    ranks_serve = plan.select != "dom_w_deg" or all(type(c) is Table for c in problem.constraints)
    for x, values in order.choices:
        ranked = values and list(dict.fromkeys([*values, *problem.domains[x]]))
        if values and (plan.values or ("ranks" if ranks_serve else "hint")) == "hint":
            annotation.hint[x] = values[0]
        elif ranked != sorted(ranked):
            annotation.ranked[x] = ranked
    return annotation, order, adapted


class MiniZinc:
    name = NAME
    abilities = Abilities(callback=False)
    natives = tuple(_NATIVES)

    def version(self) -> str:
        listing = subprocess.run([_program(), "--solvers-json"], capture_output=True, check=True)
        for solver in json.loads(listing.stdout):
            if solver["id"] == "org.gecode.gecode":
                own = subprocess.run([_program(), "--version"], capture_output=True, text=True)
                number = own.stdout.split("version")[1].split()[0].rstrip(",")
                return f"{number} with Gecode {solver['version']}"
        raise InputError("MiniZinc has no Gecode; install it, as with `apt install minizinc`")

    def read(self, model: object) -> Problem | None:
        return None

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        if options.propagation == "forward" or options.parameters:
            raise InputError(f"{NAME} takes neither forward checking nor parameters")
        _check_range(problem)
        if isinstance(search, Heuristic):
            load_kernel()
        began = time.perf_counter()
        annotation, order, adapted = annotate(problem, search, options.seed)
        text = model_text(problem, annotation, " :: domain" * (options.propagation == "global"))
        text += f"output [show([{','.join(f'x{x}' for x in range(len(problem.names)))}])];\n"
        if annotation.restarts and not options.count and all(problem.domains):
            text += "restarts = true;\n"
        start_work, node_work = _works(problem, len(text))
        start_work += order.work
        flags = _flags(options, time.perf_counter() - began, start_work, node_work)
        run = _execute(text, flags, options, problem.name)
        run.seconds, run.work = time.perf_counter() - began, start_work + node_work * run.nodes
        run.probes, run.probe_failures = order.probes, order.probe_failures
        run.setup_work, run.adapted = start_work, tuple(adapted)
        return run

    def variants(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        if isinstance(search_for(heuristic, NAME), Native):
            return
        settings, plan = heuristic.settings.get(NAME, {}), _plan(heuristic)
        changes: list[dict[str, object]] = [
            {"select": select}
            for select in ("input_order", "first_fail", "dom_w_deg")
            if select != plan.select
        ]
        changes += [{"restarts": not plan.restarts}] * (plan.select == "dom_w_deg")
        for change in changes:
            yield replace(heuristic, settings={**heuristic.settings, NAME: {**settings, **change}})
        yield from order_variants(heuristic, NAME)

    def export(self, heuristic: Heuristic, request: Export) -> str:
        if (problem := request.problem) is None:
            raise InputError("a MiniZinc order is made for one problem; name it with --problem")
        _check_range(problem)
        search = search_for(heuristic, NAME)
        check_search(self, search)
        return model_text(problem, annotate(problem, search, 0)[0]) + named_output(problem)


SOLVER = MiniZinc()


def _check_range(problem: Problem) -> None:
    GECODE_VALUES.check(max(map(magnitude, problem.domains), default=0), problem.name)
    for c in problem.constraints:
        if isinstance(c, Linear):
            GECODE_VALUES.check(max(map(abs, [c.bound, *c.coefficients])), f"{problem.name}: a sum")


def _program() -> str:
    if (path := shutil.which("minizinc")) is None:
        raise InputError("minizinc is not on the PATH; install it, as with `apt install minizinc`")
    return path


def _works(problem: Problem, characters: int) -> tuple[float, float]:
    """Estimates of the work to start and of that for a node, since Gecode counts none."""
    places = sum(len(c.scope) * (8 if type(c) is Table else 1) for c in problem.constraints)
    return 0.04 + 5e-7 * characters, 2e-6 + 8e-9 * places


def _flags(options: Options, spent: float, start_work: float, node_work: float) -> list[str]:
    """Gecode takes a limit of 0 as none."""
    nodes: list[float | None] = [options.node_limit]
    if options.work_limit is not None:
        nodes.append(max(options.work_limit - start_work, start_work) / node_work)
    limits = {
        "-node": min((limit for limit in nodes if limit is not None), default=None),
        "-fail": options.failure_limit,
    }
    flags = ["--random-seed", str(options.seed % 2**31)]
    for name, limit in limits.items():
        if limit is not None and limit < 2**31:
            flags += ["--fzn-flags", f"{name} {max(int(limit), 1)}"]
    if options.timeout is not None and options.timeout < 2**31 / 1000:
        flags += ["--time-limit", str(max(int(1000 * (options.timeout - spent)), 1))]
    if options.count:
        limit = options.solution_limit
        flags += ["--non-unique", *(["-a"] if limit is None else ["-n", str(max(limit, 1))])]
    return flags


def _execute(text: str, flags: list[str], options: Options, name: str) -> Run:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        (model := Path(folder, "model.mzn")).write_text(text)
        command = [_program(), "--solver", "org.gecode.gecode", "--statistics", *flags, str(model)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            try:
                run = _parsed(process.stdout or (), options)
            except BaseException:
                process.terminate()  # not kill: MiniZinc must pass it on to Gecode
                raise
        if process.returncode:
            errors.seek(0)
            raise InputError(f"{name}: MiniZinc failed: {' '.join(errors.read().split())[-300:]}")
    return run


def _parsed(lines: Iterable[str], options: Options) -> Run:
    run, solutions, exhausted = Run("unknown"), 0, False
    for line in lines:
        if line.startswith("[") and run.values is None:
            run.values = json.loads(line)
        elif line.startswith("%%%mzn-stat: nodes="):
            run.nodes = max(int(line.split("=")[1]) - 1, 0)  # the root is no decision
        elif line.startswith("%%%mzn-stat: failures="):
            run.failures = int(line.split("=")[1])
        solutions += line.startswith("----------")
        exhausted |= line.startswith(("==========", "=====UNSATISFIABLE"))
    wanted = options.solution_limit if options.count else 1
    if exhausted or (wanted is not None and solutions >= max(wanted, 1)):
        run.status = "sat" if solutions else "unsat"
    run.failures = max(run.failures, int(run.status == "unsat"))  # flattening can find it out
    run.solutions = solutions if options.count else None
    return run
