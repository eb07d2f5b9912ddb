"""The tables and sentences of a finished study."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from acebridge.evaluation.store import Record
from acebridge.study import verdict
from acebridge.study.optimisation import judged
from acebridge.study.plan import Plan
from acebridge.study.summary import Measures, Row
from acebridge.study.tables import Table, details_table, objectives_table, totals_table

_MOST_LISTED = 40
"""With more instances than this, their objectives are only in the runs."""
_TITLES = {
    False: ("Totals, and the gain in failures", "A typical run, and the gains in nodes and time"),
    True: (
        "Optimisation, and the gain in the primal integral",
        "Seconds to the first solution and in all, and the gain in the final gap",
    ),
}


@dataclass(repr=False)
class Analysis:
    plan: Plan
    runs: list[Record]
    """By instance, then seed, then solver and heuristic."""

    def __post_init__(self) -> None:
        self.runs = judged(self.plan, self.runs)

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.plan, self.runs)

    @cached_property
    def summary(self) -> list[Row]:
        """One row for each solver and heuristic, over all instances."""
        return self.measures.rows({"all": list(range(len(self.plan.cases)))})

    @cached_property
    def by_answer(self) -> list[Row]:
        """The same for satisfiable, unsatisfiable and undecided instances apart."""
        return self.measures.rows(self.measures.by_answer(range(len(self.plan.cases))))

    @cached_property
    def by_set(self) -> list[Row]:
        """The same for each class, folder or point of a sweep."""
        return self.measures.rows(self.measures.by_set(range(len(self.plan.cases))))

    @cached_property
    def _by_kind(self) -> dict[bool, list[Row]]:
        """Satisfaction and optimisation have different measures, so they are shown apart."""
        kinds = self.measures.kinds()
        if len(kinds) == 1:
            return dict.fromkeys(kinds, self.summary)
        return {kind: self.measures.rows({"all": cases}) for kind, cases in kinds.items()}

    @cached_property
    def verdict(self) -> list[str]:
        """One sentence for each comparison."""
        return [
            line for rows in self._by_kind.values() for line in verdict.verdict(self.measures, rows)
        ]

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of the figures must know."""
        return verdict.notes(self.plan, self.summary, self.runs)

    def tables(self) -> list[Table]:
        """The first holds the totals."""
        measures, tables = self.measures, []
        alone = len(self._by_kind) == 1
        for optimises, cases in measures.kinds().items():
            rows, (totals, details) = self._by_kind[optimises], _TITLES[optimises]
            tables += [totals_table(totals, rows), details_table(details, rows)]
            if not optimises and len(parts := measures.by_answer(cases)) > 1:
                rows = self.by_answer if alone else measures.rows(parts)
                tables.append(totals_table("By answer", rows))
            if len(parts := measures.by_set(cases)) > 1:
                tables.append(
                    totals_table("By set", self.by_set if alone else measures.rows(parts))
                )
            if optimises and len(cases) <= _MOST_LISTED:
                tables.append(objectives_table("Objectives; * is proved optimal", measures, cases))
        return tables

    def as_json(self) -> dict[str, Any]:
        """What `--json` prints. An infinite ratio is null."""
        parts = {"summary": self.summary, "by_answer": self.by_answer, "by_set": self.by_set}
        return {
            "runs": self.runs,
            **{k: [asdict(row, dict_factory=_finite) for row in v] for k, v in parts.items()},
            "verdict": self.verdict,
            "notes": self.notes,
            "settings": self.settings(),
        }

    def settings(self) -> dict[str, Any]:
        """The sizes, limits and versions that it ran with."""
        plan = self.plan
        given = {k: v for k, v in asdict(plan.options).items() if v or k == "seed"}
        versions = {k: v for entrant in plan.entrants for k, v in entrant.versions.items()}
        sizes = {"instances": len(plan.cases), "seeds": plan.seeds}
        memory = {"memory": plan.memory} if plan.memory else {}
        return sizes | given | memory | {"versions": versions}


def _finite(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: None if value == math.inf else value for key, value in items}
