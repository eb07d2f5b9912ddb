"""Doing the runs of a plan."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from operator import itemgetter
from pathlib import Path

from acebridge.evaluation.evaluator import Evaluator, Request
from acebridge.evaluation.store import Record, Store
from acebridge.solver import Options
from acebridge.solving import WrongAnswer
from acebridge.sources import Stream, loaded
from acebridge.study.folder import JOURNAL
from acebridge.study.plan import Cell, Plan
from acebridge.workers import Workers
from acebridge_problems import Problem, fingerprint, shuffled


def run_plan(
    plan: Plan, workers: Workers, folder: Path | None, on_progress: Callable[[str, float], None]
) -> list[Record]:
    """The records of all runs, by instance, then seed, then entrant."""

    @cache
    def seeded(entrant: int, repeat: int) -> Options:
        options = plan.entrants[entrant].options
        return replace(options, seed=options.seed + repeat)

    def request(cell: Cell) -> Request:
        entrant, options = plan.entrants[cell.entrant], seeded(cell.entrant, cell.repeat)
        key = plan.key(cell)
        return Request(key, cell.case, cell.repeat, entrant.solver, entrant.search, options)

    def entry(index: int, record: Record) -> Record:
        versions = plan.entrants[cells[index].entrant].versions
        return {"run": _labelled(plan, cells[index], record), "versions": versions}

    cells, ledger = list(plan.cells()), Ledger(plan)
    store = Store(folder / JOURNAL if folder else None)
    evaluator = Evaluator(workers, store, plan.memory and plan.memory * 1e9)
    with closing(evaluator.run(Bench(plan), list(map(request, cells)), entry=entry)) as results:
        for done, (index, record) in enumerate(results, 1):
            ledger.add(cells[index], record)
            on_progress(f"{done:,} of {len(cells):,} runs", done / len(cells))
    return [ledger.records[cell] for cell in sorted(ledger.records)]


def finished(record: Record) -> bool:
    """Whether the run came to its end. An optimisation ends when the bound meets the objective."""
    proved = "objective" not in record or _agree(record["objective"], record.get("bound"))
    return record["status"] != "unknown" and proved


def answer(record: Record) -> str:
    """A count or an optimisation that was cut off may still have shown that there is a solution."""
    return "sat" if record.get("solutions") or "objective" in record else str(record["status"])


def _agree(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9)
    return one == other


class Ledger:
    """The runs so far. It stops the study when two of them contradict each other."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.records: dict[Cell, Record] = {}
        self._first: dict[tuple[int, str], tuple[Record, object]] = {}
        self._extremes: dict[int, dict[str, Record]] = {}

    def add(self, cell: Cell, stored: Record) -> None:
        record = self.records[cell] = _labelled(self.plan, cell, stored)
        if record.get("hash") in self.plan.entrants[cell.entrant].learned_on:
            record["learned_on"] = True
        self._check_bounds(cell.case, record)
        claims: dict[str, object] = {"status": answer(record)}
        if finished(record) and self.plan.options.solution_limit is None:
            claims |= {key: record[key] for key in ("solutions", "objective") if key in record}
        for claim, said in claims.items():
            if said == "unknown":
                continue
            first, earlier = self._first.setdefault((cell.case, claim), (record, said))
            if not _agree(earlier, said):
                raise WrongAnswer(
                    f"two runs disagree on the {claim} of {record['instance']}: "
                    f"{_who(first)} says {earlier}, and {_who(record)} says {said}"
                )

    def _check_bounds(self, case: int, record: Record) -> None:
        """The best solution of any run must respect the tightest bound of any other."""
        problem = self.plan.cases[case].instance
        if not isinstance(problem, Problem) or not problem.objective:
            return
        better, worse = (max, min) if problem.objective.maximise else (min, max)
        known = self._extremes.setdefault(case, {})
        for key, choose in (("objective", better), ("bound", worse)):
            if key in record:
                known[key] = choose(known.get(key, record), record, key=itemgetter(key))
        if len(known) < 2:
            return
        found, bound = known["objective"]["objective"], known["bound"]["bound"]
        # Solvers round the weights of an objective that has fractions.
        if better(found, bound) == found and not math.isclose(
            found, bound, rel_tol=1e-6, abs_tol=1e-6
        ):
            raise WrongAnswer(
                f"two runs disagree on {record['instance']}: {_who(known['bound'])} gives the "
                f"bound {bound}, and {_who(known['objective'])} found {found}"
            )


def _who(record: Record) -> str:
    return f"{record['solver']} with {record['heuristic']} (seed {record['seed']})"


def _labelled(plan: Plan, cell: Cell, record: Record) -> Record:
    """Names may change between the run and its reuse."""
    case, entrant = plan.cases[cell.case], plan.entrants[cell.entrant]
    names = {"instance": case.name, "solver": entrant.solver, "heuristic": entrant.label}
    swept = {"sweep": case.point.value} if case.point else {}
    kept = {key: value for key, value in record.items() if key != "sweep"}
    return kept | names | {"set": case.set, "seed": plan.options.seed + cell.repeat} | swept


@dataclass
class Bench:
    """A worker's copy of the plan, with the problem that it last worked on."""

    plan: Plan
    original: tuple[int, Problem, str] | None = None
    copy: tuple[tuple[int, int], Problem] | None = None

    def load(self, case: int, repeat: int) -> tuple[Problem, Record]:
        """The problem to search, and the hash of the instance that it is a copy of."""
        if not self.original or self.original[0] != case:
            problem = loaded(self.plan.cases[case].instance)
            self.original = case, problem, fingerprint(problem)
        _, problem, digest = self.original
        if not repeat or problem.origin:  # a user's own model cannot be shuffled
            return problem, {"hash": digest}
        if not self.copy or self.copy[0] != (case, repeat):
            seed = (self.plan.options.seed, int(Stream.TEST), repeat)
            self.copy = (case, repeat), shuffled(problem, seed)
        return self.copy[1], {"hash": digest}
