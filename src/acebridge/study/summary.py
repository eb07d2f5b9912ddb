"""From runs to totals, ratios and tests."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from acebridge.evaluation.store import Record
from acebridge.study import statistics
from acebridge.study.optimisation import bound_gap
from acebridge.study.plan import Plan
from acebridge.study.running import answer, finished

Bound: TypeAlias = Literal["exact", "lower", "upper", "unknown"]

EFFORTS = ("failures", "nodes", "seconds")
QUALITIES = ("primal_integral", "gap", "first_solution")
"""The measures of a run that optimises."""
SHIFTS = {"failures": 1.0, "nodes": 1.0, "seconds": 0.001, "first_solution": 0.001}
"""What is added to a measure before taking a logarithm. Gaps are tested without one."""
FEWEST_FOR_INTERVAL = 5


@dataclass
class Gain:
    """The baseline's total over the entrant's: above 1, the entrant is better."""

    ratio: float
    low: float | None
    high: float | None
    bound: Bound
    """What the ratio is to the true one, given the runs that were cut off on either side."""
    p: float
    """Corrected for the other comparisons of this measure in the same table."""
    wins: int
    losses: int


@dataclass
class Row:
    """One solver and heuristic on some of the instances. `failures` includes those of probes.

    The fields from `optimised` on are of the runs on models with an objective, or else None.
    """

    solver: str
    heuristic: str
    part: str
    runs: int
    solved: int
    timeouts: int
    errors: int
    learned_on: int
    failures: int
    nodes: int
    seconds: float
    probes: int
    par2: float | None
    median: dict[str, float]
    geometric_mean: dict[str, float]
    baseline: str
    gain: dict[str, Gain] = field(default_factory=dict)
    processor_seconds: float | None = None
    optimised: int | None = None
    """How many such runs there are."""
    with_solution: int | None = None
    proofs: int | None = None
    objective: float | None = None
    """The mean over the runs with a solution."""
    gap: float | None = None
    """The mean gap to the best known objective, with 1 for a run without a solution."""
    bound_gap: float | None = None
    """The mean gap to the run's own bound, over the runs that have both."""
    primal_integral: float | None = None
    first_solution: float | None = None
    """The median seconds until then. None if half of the runs or more found no solution."""


class Measures:
    """The runs as arrays: instances by seeds by entrants."""

    def __init__(self, plan: Plan, records: list[Record]) -> None:
        def column(values: list[Any]) -> NDArray[Any]:
            return np.reshape(values, plan.shape)

        def optional(key: str) -> NDArray[np.float64]:
            return column([r.get(key) for r in records]).astype(float)  # None becomes NaN

        self.plan, self.records = plan, column(records)
        self.values = {
            "failures": column([r["failures"] + r["probe_failures"] for r in records]),
            "nodes": column([r["nodes"] for r in records]),
            "seconds": column([r["seconds"] for r in records]),
            "primal_integral": optional("primal_integral"),
            "gap": optional("gap"),
            "first_solution": column([r.get("first_solution", r["seconds"]) for r in records]),
        }
        self.optimises = ~np.isnan(self.values["gap"][:, 0, 0])
        self.objectives = optional("objective")
        self.processor_seconds = optional("processor_seconds")
        self.counted: Any = column(["threads" not in r for r in records]).all(axis=(0, 1))
        self.probes = column([r["probes"] for r in records])
        self.solved = column([finished(r) for r in records])
        self.errors = column(["error" in r for r in records])
        self.learned_on = column(["learned_on" in r for r in records])
        statuses = column([answer(r) for r in records])
        said = [(statuses == status).any(axis=(1, 2)) for status in ("sat", "unsat")]
        self.answers = np.select(said, ["satisfiable", "unsatisfiable"], "undecided")
        # Copies of one problem under several names are one unit of the statistics.
        self.units = np.unique([case.identity for case in plan.cases], return_inverse=True)[1]

    def kinds(self) -> dict[bool, list[int]]:
        """The instances to satisfy (False) and those to optimise (True), where there are any."""
        kinds = np.unique(self.optimises).tolist()
        return {kind: np.flatnonzero(self.optimises == kind).tolist() for kind in kinds}

    def by_answer(self, cases: Sequence[int]) -> dict[str, list[int]]:
        kinds = ("satisfiable", "unsatisfiable", "undecided")
        parts = {kind: [case for case in cases if self.answers[case] == kind] for kind in kinds}
        return {kind: part for kind, part in parts.items() if part}

    def by_set(self, cases: Sequence[int]) -> dict[str, list[int]]:
        members = defaultdict(list)
        for case in cases:
            members[self.plan.cases[case].set].append(case)
        return members

    def rows(self, parts: Mapping[str, list[int]]) -> list[Row]:
        rows = []
        for part, cases in parts.items():
            own = [self._row(part, cases, entrant) for entrant in range(len(self.plan.entrants))]
            gains = self._gains(cases, EFFORTS, self.plan.baselines)
            if optimised := [case for case in cases if self.optimises[case]]:
                gains |= self._gains(optimised, QUALITIES, self.plan.baselines)
                for entrant, row in enumerate(own):
                    self._add_quality(row, optimised, entrant)
            for (entrant, measure), gain in gains.items():
                own[entrant].gain[measure] = gain
            rows += own
        for measure in (*EFFORTS, *QUALITIES):
            column = [row.gain[measure] for row in rows if measure in row.gain]
            for gain, p in zip(column, statistics.holm([gain.p for gain in column]), strict=True):
                gain.p = p
        return rows

    def across_solvers(self, entrant: int, rival: int) -> Gain:
        """The gain in the primal integral, which unlike a counter means the same in every solver.

        The two are picked after the runs, so p is corrected for all pairs of different solvers.
        """
        solvers = [each.solver for each in self.plan.entrants]
        gains = self._gains(self.kinds()[True], ["primal_integral"], [rival] * len(solvers))
        gain = gains[entrant, "primal_integral"]
        gain.p = min(gain.p * sum(a != b for a, b in combinations(solvers, 2)), 1.0)
        return gain

    def _row(self, part: str, cases: list[int], entrant: int) -> Row:
        plan, own = self.plan, (np.array(cases), slice(None), entrant)
        values = {measure: self.values[measure][own] for measure in EFFORTS}
        solved, errors = self.solved[own], int(self.errors[own].sum())
        processor = self.processor_seconds[own]
        penalty = np.nan if plan.options.timeout is None else 2 * plan.options.timeout
        par2 = float(np.where(solved, values["seconds"], penalty).mean())
        return Row(
            solver=plan.entrants[entrant].solver,
            heuristic=plan.entrants[entrant].label,
            part=part,
            runs=solved.size,
            solved=int(solved.sum()),
            timeouts=int((~solved).sum()) - errors,
            errors=errors,
            learned_on=int(self.learned_on[own].any(axis=1).sum()),
            **{measure: each.sum().item() for measure, each in values.items()},
            probes=int(self.probes[own].sum()),
            par2=None if np.isnan(par2) else par2,
            processor_seconds=None if np.isnan(processor).all() else float(np.nansum(processor)),
            median={measure: float(np.median(each)) for measure, each in values.items()},
            geometric_mean={m: statistics.geometric_mean(v, SHIFTS[m]) for m, v in values.items()},
            baseline=plan.entrants[plan.baselines[entrant]].label,
        )

    def _add_quality(self, row: Row, cases: list[int], entrant: int) -> None:
        own = (np.array(cases), slice(None), entrant)
        found = ~np.isnan(self.objectives[own])
        bound_gaps = [g for g in map(bound_gap, self.records[own].flat) if g is not None]
        first = float(np.median(np.where(found, self.values["first_solution"][own], np.inf)))
        row.optimised, row.with_solution = found.size, int(found.sum())
        row.proofs = int((self.solved[own] & found).sum())
        row.objective = float(self.objectives[own][found].mean()) if found.any() else None
        row.gap = float(self.values["gap"][own].mean())
        row.bound_gap = float(np.mean(bound_gaps)) if bound_gaps else None
        row.primal_integral = float(self.values["primal_integral"][own].mean())
        row.first_solution = first if np.isfinite(first) else None

    def _cut_off(self, measure: str) -> NDArray[np.bool_]:
        """The runs whose figure is only a lower bound, since a limit stopped them."""
        if measure == "first_solution":
            return np.isnan(self.objectives)
        return ~self.solved if measure in EFFORTS else np.zeros_like(self.solved)

    def _is_comparable(self, cases: list[int], entrant: int, baseline: int, measure: str) -> bool:
        if entrant == baseline:
            return False
        if measure == "first_solution":
            return not self._cut_off(measure)[cases, :, entrant].all()
        if measure not in EFFORTS:
            return True
        # An optimisation that ends without a proof may have spent little by finding little.
        unproved = ~self.solved[cases, :, entrant][self.optimises[cases]]
        counted = measure == "seconds" or self.counted[[entrant, baseline]].all()
        return counted and not unproved.any()

    def _gains(
        self, cases: list[int], measures: Sequence[str], baselines: list[int]
    ) -> dict[tuple[int, str], Gain]:
        pairs = [
            (e, m)
            for e in range(len(baselines))
            for m in measures
            if self._is_comparable(cases, e, baselines[e], m)
        ]
        if not pairs:
            return {}
        totals = {measure: self._by_unit(self.values[measure], cases) for measure in measures}
        cuts = {measure: self._by_unit(self._cut_off(measure), cases) > 0 for measure in measures}
        theirs = np.column_stack([totals[measure][:, baselines[e]] for e, measure in pairs])
        ours = np.column_stack([totals[measure][:, e] for e, measure in pairs])
        gains = {}
        for i, ratio in enumerate(statistics.paired_ratios(theirs, ours)):
            entrant, measure = pairs[i]
            cut = cuts[measure]
            their_cut, our_cut = cut[:, baselines[entrant]], cut[:, entrant]
            if measure in SHIFTS:
                leads = np.log((theirs[:, i] + SHIFTS[measure]) / (ours[:, i] + SHIFTS[measure]))
            else:
                leads = theirs[:, i] - ours[:, i]
            # A run that was cut off can be seen to lose, but never to win.
            leads[np.where(leads > 0, our_cut, their_cut)] = 0
            low, high = (ratio.low, ratio.high) if len(cut) >= FEWEST_FOR_INTERVAL else (None, None)
            gains[entrant, measure] = Gain(
                ratio.value,
                low,
                high,
                _BOUNDS[bool(their_cut.any()), bool(our_cut.any())],
                statistics.signed_rank_p(leads),
                int((leads > 0).sum()),
                int((leads < 0).sum()),
            )
        return gains

    def _by_unit(self, values: NDArray[Any], cases: list[int]) -> NDArray[np.float64]:
        """Totals over seeds: distinct problems by entrants, in the order of the study."""
        _, firsts, units = np.unique(self.units[cases], return_index=True, return_inverse=True)
        totals = np.zeros((len(firsts), values.shape[2]))
        np.add.at(totals, units, values[cases].sum(axis=1))
        return totals[np.argsort(firsts)]


_BOUNDS: dict[tuple[bool, bool], Bound] = {
    (False, False): "exact",
    (True, False): "lower",
    (False, True): "upper",
    (True, True): "unknown",
}
