"""From weights and a Structure to a Heuristic."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from acebridge.heuristic import Advisor, Group, Heuristic, Planner, Rule, Stage
from acebridge.heuristic.catalogue import RULES
from acebridge.learning.forr.metaknowledge import POOL, Ledger, Standing
from acebridge.learning.forr.settings import Structure, parts_named
from acebridge.learning.forr.stages import stages_together
from acebridge.learning.forr.trace import Array

LEAST_WEIGHT = 0.001
"""An Advisor that has earned nothing, or less, is still consulted until it is dropped."""


@dataclass
class Electorate:
    """One subject's tier 3. Arrays are by stage and Advisor."""

    ledger: Ledger
    structure: Structure
    subset: Array | None = None
    """While learning, the Advisors that vote. Then only stable ones are restructured."""

    @cached_property
    def together(self) -> Array:
        return stages_together(self.ledger, self.structure.boundaries)

    @cached_property
    def settled(self) -> Array:
        shape = self.ledger.standing.shape
        return np.ones(shape, bool) if self.subset is None else self.ledger.stable()

    @cached_property
    def weights(self) -> Array:
        """Those of the vote: 0 for an Advisor that is not consulted."""
        ledger, structure = self.ledger, self.structure
        weights = ledger.weights(self.together) * ledger.discount(self.together)
        weights = np.maximum(weights, 1 if structure.equal_weights else LEAST_WEIGHT)
        if structure.drop:
            weights *= ledger.above_benchmark(self.together) | ~self.settled
        if self.subset is not None:
            weights *= self.subset
        pooled = ledger.standing == Standing.CONTRIBUTOR
        shares = weights[:, POOL, None] / np.maximum(pooled.sum(axis=1, keepdims=True), 1)
        return np.where(pooled, shares, weights * (ledger.standing != Standing.MONITORED))

    @cached_property
    def merit(self) -> Array:
        if self.structure.merit == "accuracy":
            return self.weights
        # The mean rank over all eight kinds, in which accuracy counts as much as the rest.
        emphasis = {"accuracy": 7, "stability": -1, "risk": -1}
        kinds = self.ledger.metaknowledge(self.together)
        ranks = {name: (own[:, None] < own[:, :, None]).sum(axis=2) for name, own in kinds.items()}
        return np.sum([emphasis.get(name, 1) * rank for name, rank in ranks.items()], axis=0)

    def ranked(self, stage: int) -> Array:
        order = np.argsort(-self.merit[stage], kind="stable")
        return order[self.weights[stage, order] > 0]

    def best(self, stage: int) -> Advisor | None:
        """The heaviest of those that comment on most decisions, and so can decide alone."""
        involved = self.ledger.ratio("comments", "heard", self.together)[stage] >= 0.5
        weights = self.weights[stage] * involved * self.settled[stage]
        return self.ledger.advisors[weights.argmax()] if weights.any() else None

    def groups(self, stage: int) -> tuple[Group, ...]:
        """Priority classes of equal size. Advisors that are not yet stable stay in the first."""
        ranked, weights = self.ranked(stage), self.weights[stage].tolist()
        classes = [ranked]
        if self.structure.classes > 1:
            settled = self.settled[stage, ranked]
            count = max(min(self.structure.classes, settled.sum()), 1)
            classes = np.array_split(ranked[settled], count)
            classes[0] = np.append(classes[0], ranked[~settled])
        advisors = self.ledger.advisors
        return tuple(
            tuple(
                Advisor(
                    advisors[i].direction, advisors[i].expression, weights[i], advisors[i].limit
                )
                for i in own.tolist()
            )
            for own in classes
            if len(own)
        )

    def promoted(self, stage: int) -> tuple[Rule, ...]:
        if stage + 1 not in (self.structure.promote_stages or (stage + 1,)):
            return ()
        parts = [
            part for name in self.structure.promote if name != "best" for part in parts_named(name)
        ]
        if "best" in self.structure.promote and (best := self.best(stage)):
            parts.append(("variable", best))
        return tuple(
            part
            if isinstance(part, Rule)
            else Rule(part.direction, part.expression, subject, part.limit)
            for subject, part in parts
        )


def assemble(variables: Electorate, values: Electorate, break_point: float) -> Heuristic:
    settings, structure = variables.ledger.settings, variables.structure
    stages = [
        Stage(variables.groups(stage), values.groups(stage), end, variables.promoted(stage))
        for stage, end in enumerate(settings.ends)
    ]
    if structure.final_stage:
        stages = _with_final_stage(stages, structure.break_point or break_point, variables)
    chosen = [part for name in structure.planners for _, part in parts_named(name)]
    planners = (*settings.planners, *(part for part in chosen if isinstance(part, Planner)))
    return Heuristic(
        _joined(stages),
        settings.ties,
        settings.branching,
        rules=tuple(rule for rule in settings.rules if planners or rule != RULES["enforcer"]),
        planners=planners,
        comments=settings.comments,
        recognition=structure.recognition,
    )


def _with_final_stage(stages: list[Stage], break_point: float, voters: Electorate) -> list[Stage]:
    """After the break, the best Advisor on variables is heard before the others, or none is."""
    split = [stage for stage in stages if stage.end < break_point]
    split.append(replace(stages[len(split)], end=break_point))
    for index, stage in enumerate(stages):
        groups: tuple[Group, ...] = ()
        if voters.structure.final_stage == "best":
            best = voters.best(index)
            groups = ((best,), *stage.variables) if best else stage.variables
        if stage.end > break_point:
            split.append(replace(stage, variables=groups))
    return split


def _joined(stages: list[Stage]) -> tuple[Stage, ...]:
    kept = stages[:1]
    for stage in stages[1:]:
        if (stage.variables, stage.values, stage.promoted) == (
            kept[-1].variables,
            kept[-1].values,
            kept[-1].promoted,
        ):
            kept.pop()
        kept.append(stage)
    return tuple(kept)
