"""A heuristic as data: Advisors, their expressions, the classic orderings and the file format."""

from acebridge.heuristic.heuristic import Heuristic
from acebridge.heuristic.model import (
    Advisor,
    Beliefs,
    Dives,
    Group,
    Lns,
    Neighbourhood,
    Phase,
    Planner,
    Restarts,
    Rule,
    Shortcut,
    Stage,
)
from acebridge.heuristic.notation import CLASSICS, parse_heuristic

__all__ = [
    "CLASSICS",
    "Advisor",
    "Beliefs",
    "Dives",
    "Group",
    "Heuristic",
    "Lns",
    "Neighbourhood",
    "Phase",
    "Planner",
    "Restarts",
    "Rule",
    "Shortcut",
    "Stage",
    "parse_heuristic",
]
