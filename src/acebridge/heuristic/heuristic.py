"""A heuristic. Every learner makes one, and every solver takes one."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from acebridge.frames import data_frame
from acebridge.heuristic.data import HeuristicData
from acebridge.heuristic.description import describe
from acebridge.heuristic.notebook import advisor_rows, as_html
from acebridge.heuristic.storage import from_document, load, save

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Heuristic(HeuristicData):
    """Advisors in order, with the settings of the search. `parse_heuristic` reads one from text."""

    def __str__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        return as_html(self)

    def to_frame(self) -> "DataFrame":
        """A pandas DataFrame with one row for each tier-3 Advisor of each stage."""
        return data_frame(advisor_rows(self))

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as JSON. Of existing files, only a heuristic file is replaced."""
        save(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a heuristic file. That never runs code."""
        return load(cls, path)

    @classmethod
    def from_document(cls, document: Any) -> Self:
        """The heuristic of a file's parsed JSON."""
        return from_document(cls, document)
