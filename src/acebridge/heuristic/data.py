"""The fields of a heuristic, which the modules that print and store one work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self, TypeVar, get_args

from acebridge.heuristic.expression import parse, walk
from acebridge.heuristic.model import (
    Beliefs,
    Comments,
    Decisions,
    Dives,
    Lns,
    Phase,
    Planner,
    Recognition,
    Restarts,
    Rule,
    Shortcut,
    Stage,
    check_decisions,
    require,
)
from acebridge.kernel.metrics import Metric


@dataclass(frozen=True)
class HeuristicData:
    stages: tuple[Stage, ...] = (Stage(),)
    ties: Literal["lexical", "random"] = "lexical"
    branching: Literal["binary", "k-way"] = "binary"
    restarts: Restarts | None = None
    beliefs: Beliefs = field(default_factory=Beliefs)
    rules: tuple[Rule, ...] = ()
    planners: tuple[Planner, ...] = ()
    comments: Comments = "scores"
    """What a vote weighs: raw scores, or strengths from 0 to 10 by rank or in proportion."""
    recognition: Recognition | None = None
    """Prefer options chosen earlier in the search, and choose among several in this way."""
    shortcut: Shortcut | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    """By solver name, what was chosen for that solver alone. Its exporter defines the keys."""
    name: str = field(default="", compare=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What it was learned on, with which seed and what result. It has no effect on search."""
    phases: tuple[Phase, ...] = ()
    """They come first, in order. The stages decide the variables that are in none."""
    decisions: Decisions = "assign"
    guided: bool = False
    """The complete search tries the values of the best solution first, or those of a hint."""
    dives: Dives | None = None
    lns: Lns | None = None

    def __post_init__(self) -> None:
        require(not isinstance(self.stages, str), "to read a heuristic's text, use parse_heuristic")
        ends = [0.0, *(stage.end for stage in self.stages)]
        rising = all(earlier < later for earlier, later in pairwise(ends))
        require(rising and ends[-1] == 1, "the ends of the stages must rise from above 0 to 1")
        check_decisions(self.decisions)
        require(self.ties in ("lexical", "random"), "ties must be lexical or random")
        require(self.branching in ("binary", "k-way"), "branching must be binary or k-way")
        require(self.comments in get_args(Comments), "comments must be scores, ranks or scaled")
        shortlists = self.shortcut and self.shortcut.shortlist
        require(not (shortlists and self.deliberates), "FORR's tiers cannot follow a shortlist")
        standards = get_args(Recognition)
        require(
            self.recognition in (None, *standards),
            f"recognition must be one of {', '.join(standards)}",
        )

    @property
    def all_stages(self) -> tuple[Stage, ...]:
        """Then the shortcut's, and then one for each phase."""
        cheap = (self.shortcut.stage(),) if self.shortcut else ()
        return (*self.stages, *cheap, *(phase.stage() for phase in self.phases))

    def as_order(self) -> Self:
        """Without what only our own search can do, as another solver follows it."""
        phases = tuple(_assigning(phase) for phase in self.phases)
        stages = self.stages
        if self.decisions == "earliest":
            stages = tuple(replace(stage, values=()) for stage in stages)
        plain = replace(self, decisions="assign", guided=False, dives=None, lns=None)
        return replace(plain, stages=stages, phases=phases)

    @property
    def deliberates(self) -> bool:
        """Whether it needs more of FORR than sums of raw scores."""
        return bool(
            self.rules
            or self.planners
            or self.recognition
            or self.comments != "scores"
            or any(stage.promoted for stage in self.all_stages)
            or any(advisor.limit for stage in self.all_stages for _, advisor in stage.advisors())
        )

    def metrics(self) -> set[Metric]:
        rules = [*self.rules, *(rule for stage in self.all_stages for rule in stage.promoted)]
        expressions = [
            *(parse(rule.expression, rule.subject) for rule in rules),
            *(parse(planner.expression, "variable") for planner in self.planners),
            *(
                parse(n.expression, "variable")
                for n in (self.lns.neighbourhoods if self.lns else ())
            ),
            *(parse(a.expression, subject) for s in self.all_stages for subject, a in s.advisors()),
        ]
        return {node for each in expressions for node in walk(each) if isinstance(node, Metric)}


def _assigning(phase: Phase) -> Phase:
    return replace(
        phase, values=() if phase.decisions == "earliest" else phase.values, decisions="assign"
    )


AnyHeuristic = TypeVar("AnyHeuristic", bound=HeuristicData)
