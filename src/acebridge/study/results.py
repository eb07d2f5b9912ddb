"""A finished study."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from acebridge.frames import data_frame
from acebridge.study import report
from acebridge.study.analysis import Analysis
from acebridge.study.summary import Row
from acebridge.study.tables import html_text, printable
from acebridge_problems import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


class Study(Analysis):
    """What `compare` returns. Printing it gives its tables and verdict.

    Attributes:
        runs: Each run as a dictionary, by instance, then seed, then solver and heuristic.
        summary: A `Row` for each solver and heuristic, over all instances.
        by_answer: The same for satisfiable, unsatisfiable and undecided instances apart.
        by_set: The same for each class, folder or point of a sweep.
        verdict: One sentence for each comparison.
        notes: What a reader of the figures must know.
    """

    def row(self, heuristic: str, solver: str | None = None) -> Row:
        """One row of the summary. Raises KeyError if there is none.

        Args:
            heuristic: Its name, as the tables show it.
            solver: The solver's name; by default the first that ran the heuristic.
        """
        for row in self.summary:
            if row.heuristic == heuristic and solver in (None, row.solver):
                return row
        raise KeyError(heuristic if solver is None else (heuristic, solver))

    def to_frame(
        self, part: Literal["runs", "summary", "by_answer", "by_set"] = "runs"
    ) -> "DataFrame":
        """A pandas DataFrame.

        Args:
            part: The attribute whose items become the rows.
        """
        if part not in ("runs", "summary", "by_answer", "by_set"):
            raise InputError(f"choose runs, summary, by_answer or by_set, not {part!r}")
        return data_frame(self.runs if part == "runs" else map(asdict, getattr(self, part)))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report, the tables and the figures.

        Args:
            folder: It is made if need be. Only an earlier study's files in it are replaced.
        """
        report.save(self, Path(folder))

    def __repr__(self) -> str:
        sentences = ["\n".join(map(printable, lines)) for lines in (self.verdict, self.notes)]
        return "\n\n".join([*(table.text() for table in self.tables()), *sentences]).rstrip()

    def _repr_html_(self) -> str:
        first, last = (
            [f"<p>{html_text(s)}</p>" for s in each] for each in (self.verdict, self.notes)
        )
        parts = [*first, *(table.html() for table in self.tables()), *last]
        # The classes keep a notebook from reading a name with dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
