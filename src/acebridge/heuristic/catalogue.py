"""The Advisors that come with acebridge, tier by tier."""

from typing import NamedTuple

from acebridge.heuristic.expression import features_for
from acebridge.heuristic.model import SUBJECTS, Advisor, Planner, Rule
from acebridge.kernel.metrics import METRICS, Subject

RULES = {
    "victory": Rule("mandate", "2 - unassigned", "value"),
    "enforcer": Rule("veto", "1 - planned"),
    "degree-zero": Rule("veto", "1 - ddeg"),
    "later": Rule("veto", "dom - ddeg"),
    "later-static": Rule("veto", "dom - deg"),
}
PLANNERS = {
    "disconnect": Planner("max", "cut"),
    "one-component": Planner("max", "component + 1/(root + 2)"),
    "no-tree": Planner("min", "acyclic", steps=1),  # any assignment can make another tree
    "maximally-restricted": Planner("max", "kappa"),
}
PURPOSES = {
    "victory": "Gives the last unassigned variable any value.",
    "enforcer": "Vetoes variables outside the current plan.",
    "degree-zero": "Vetoes variables with no unassigned neighbour.",
    "later": "Vetoes variables with more values than unassigned neighbours.",
    "later-static": "Vetoes variables with more values than neighbours.",
    "disconnect": "Assigns the variable that best splits its component.",
    "one-component": "Finishes the largest component before any other.",
    "no-tree": "Postpones components without cycles.",
    "maximally-restricted": "Finishes the most constrained component first.",
}


class Dual(NamedTuple):
    """Two tier-3 Advisors: one minimises the expression, and one maximises it."""

    subject: Subject
    expression: str
    about: str
    structural: bool = False
    """It says nothing on a problem without an objective, tasks or arrays."""


BENCHMARK = "Never votes. Gives n random options random strengths, with probability 0.5**n."
_NO_ADVISORS = ("random", "planned", "root", "unassigned", "index", "jitter", "distance")
DUALS = (
    *(
        Dual(m.subject, m.name, m.about, m.structural)
        for m in (*METRICS, *features_for("variable"))
        if m.name not in _NO_ADVISORS
    ),
    Dual("value", "cost*value", "What it adds to the objective.", True),
    Dual("variable", "dom/deg", "Values for each constraint."),
    Dual("variable", "dom/ddeg", "Values for each live constraint."),
    Dual("variable", "dom/wdeg", "Values for each unit of weighted degree."),
    Dual("variable", "dom/tdeg", "Values for each unit of tightness."),
    Dual("variable", "deg - ddeg", "Backward degree: constraints with no other variable left."),
    Dual("variable", "sdom - dom", "Values that it has lost."),
    Dual("variable", "dom - ddeg", "Values beyond its live constraints: Later, in tier 3."),
    Dual("variable", "nsum(dom)", "Values of its unassigned neighbours."),
    Dual("variable", "nsum(ddeg)", "Live constraints of its unassigned neighbours."),
    Dual("variable", "tsum(dom)*dom", "Forbidden pairs among the current values."),
    Dual("variable", "tsum(1/dom)/dom", "Tightness towards small domains, for each value."),
    Dual("variable", "vsum(promise)", "Sum of the promise of its values."),
    Dual("value", "squeeze(1)", "Sum over neighbours of values removed for each one kept."),
)
PAPERS = {
    "variable": (
        *("dom", "deg", "ddeg", "dom/deg", "dom/ddeg", "deg - ddeg", "spairs", "tdeg"),
        *("nsum(dom)", "nsum(ddeg)", "tsum(dom)*dom", "component"),
    ),
    "value": ("common", "conflicts", "sconflicts", "promise", "smallest", "forces", "touches"),
}
"""The papers count 38 Advisors and name few. These 19 pairs use only what was known in 2004."""


def tier_three(
    papers_only: bool = False, structural: bool = False
) -> list[tuple[Subject, Advisor]]:
    return [
        (subject, Advisor(direction, dual.expression))
        for subject in SUBJECTS
        for dual in DUALS
        if dual.subject == subject and (dual.expression in PAPERS[subject] or not papers_only)
        if structural or not dual.structural
        for direction in ("min", "max")
    ]


def name_of(part: Rule | Planner) -> str | None:
    return next((name for name, known in (RULES | PLANNERS).items() if known == part), None)
