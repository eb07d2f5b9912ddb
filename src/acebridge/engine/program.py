"""A Heuristic as the instructions that the kernel interprets."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from acebridge.heuristic import Advisor, Group, Heuristic, Lns, Rule, Stage
from acebridge.heuristic.expression import NEIGHBOUR_SUMS, VALUE_FOLDS, Apply, Expression, parse
from acebridge.heuristic.model import SUBJECTS
from acebridge.kernel.arrays import starts
from acebridge.kernel.choice import Decisions
from acebridge.kernel.metrics import METRICS, Metric, Subject
from acebridge.kernel.registry import on_outcome, part_of
from acebridge.kernel.scoring import On, Op
from acebridge.kernel.tiers import Recognition, Role
from acebridge.kernel.voting import Comments

Panel: TypeAlias = tuple[Group, Group]
"""The Advisors on variables and on values whose comments are traced, for learning."""

_OPERATIONS = {
    "+": Op.ADD,
    "-": Op.SUBTRACT,
    "*": Op.MULTIPLY,
    "/": Op.DIVIDE,
    "**": Op.POWER,
    "log": Op.LOG,
    "exp": Op.EXP,
    "nsum": Op.NSUM,
    "tsum": Op.TSUM,
    "wsum": Op.WSUM,
    "squeeze": Op.SQUEEZE,
    "vsum": Op.VSUM,
    "vmax": Op.VMAX,
}
_SUM_NEEDS = {
    "nsum": (),
    "tsum": ("tightness", "densities"),
    "wsum": ("weights",),
    "squeeze": ("densities",),
}
_LASTING = 2**60
HISTORY = {part_of(function).need for function in on_outcome.functions}
"""The needs of the metrics that learn from the search."""


@dataclass(frozen=True)
class Program:
    fields: dict[str, Any]
    """Of the kernel's record."""
    needs: frozenset[str | None]
    columns: tuple[str, ...]

    @property
    def is_local(self) -> bool:
        """Whether a change alters only the scores near it."""
        return self.needs.isdisjoint({"deliberation", "components", "everything"})


class _Assembler:
    def __init__(self, deliberates: bool) -> None:
        self.deliberates = deliberates
        self.instructions: list[tuple[Op, int, int, float, On]] = []
        self.advisors: list[tuple[int, float, float]] = []
        self.roles: list[tuple[Role, int]] = []
        self.instruction_start, self.advisor_start = [0], [0]
        self.needs: set[str | None] = {"deliberation"} if deliberates else set()
        self.columns: dict[str, int] = {}
        self.sums = self.reach = 0
        self.ages, self.by_liveness = False, True
        self._emitted: dict[tuple[Expression, On], int] = {}

    def add_stage(self, heuristic: Heuristic, stage: Stage, subject: Subject) -> None:
        for rule in (*heuristic.rules, *stage.promoted):
            if rule.subject == subject:
                self._add_rule(rule)
        for planner in heuristic.planners if subject == "variable" else ():
            self.needs.add("plans")
            advisor = Advisor(planner.direction, planner.expression, limit=planner.limit)
            self.add_group((advisor,), subject, Role.PLANNER, planner.steps or _LASTING)
        groups = stage.groups(subject)
        if subject == "variable" and heuristic.dives and heuristic.dives.noise:
            noise = Advisor("max", "jitter", heuristic.dives.noise)
            groups = ((*groups[0], noise), *groups[1:]) if groups else ((noise,),)
        for group in groups:
            if heuristic.recognition:
                group = tuple(sorted(group, key=lambda advisor: -abs(advisor.weight)))
            self.add_group(group, subject)

    def add_neighbourhoods(self, lns: Lns) -> None:
        """They are scored at the root, all at once, so they do not bear on the scores' reach."""
        reach, ages, needs = self.reach, self.ages, self.needs & {"everything"}
        for each in lns.neighbourhoods:
            self._emitted = {}
            direction: Any = "min" if each.direction == "min" else "max"
            self.add_group((Advisor(direction, each.expression),), "variable")
        self.reach, self.ages = reach, ages
        self.needs = self.needs - {"everything"} | needs | {"neighbourhood", "bounds"}

    def _add_rule(self, rule: Rule) -> None:
        role = {"mandate": Role.MANDATE, "veto": Role.VETO}.get(rule.action, Role.PROMOTED)
        advisor = Advisor("min" if rule.action == "min" else "max", rule.expression, 1, rule.limit)
        self.add_group((advisor,), rule.subject, role)

    def add_group(
        self, group: Group, subject: Subject, role: Role = Role.VOTE, steps: int = 0
    ) -> None:
        self.roles.append((role, steps))
        reads_everything = "everything" in self.needs
        if not self.deliberates:  # then registers have no date, and options change between groups
            self._emitted = {}
        for advisor in group:
            if advisor.weight:
                expression = parse(advisor.expression, subject)
                sign = 1 if advisor.direction == "max" else -1
                step, limit = self._emit(expression, On.OPTIONS), advisor.limit or math.inf
                self.advisors.append((step, sign * advisor.weight, limit))
                self.reach = max(self.reach, _reach(expression))
        if subject == "value" and not reads_everything:  # values are scored afresh at each choice
            self.needs.discard("everything")
        self.instruction_start.append(len(self.instructions))
        self.advisor_start.append(len(self.advisors))

    def _emit(self, expression: Expression, on: On) -> int:
        expression = _without_simple_power(expression)
        if (expression, on) not in self._emitted:
            self.instructions.append((*self._instruction(expression, on), on))
            self._emitted[expression, on] = len(self.instructions) - 1
        return self._emitted[expression, on]

    def _instruction(self, expression: Expression, on: On) -> tuple[Op, int, int, float]:
        if isinstance(expression, float):
            return Op.NUMBER, 0, 0, expression
        if isinstance(expression, Metric):
            self.needs.update(expression.needs)
            self.by_liveness &= expression.by_liveness or not expression.reach
            self.ages |= expression.ages
            if not expression.function:
                operation = Op.COLUMN if expression.subject == "variable" else Op.OWNERS_COLUMN
                return operation, self.columns.setdefault(expression.name, len(self.columns)), 0, 0
            return Op.METRIC, METRICS.index(expression), 0, 0
        operation, operand = _OPERATIONS[expression.name], expression.operands[0]
        if expression.name in NEIGHBOUR_SUMS:
            self.needs.update(_SUM_NEEDS[expression.name])
            self.instructions.append((Op.SPREAD, self._emit(operand, On.ALL), self.sums, 0, On.ALL))
            self.sums += 1
            return operation, len(self.instructions) - 1, 0, 0
        if expression.name in VALUE_FOLDS:
            # A fold reruns its own run of instructions, so it shares none on values with another.
            self._forget_values()
            begin = len(self.instructions)
            result = self._emit(operand, On.VALUES)
            self._forget_values()
            return operation, result, begin, 0
        operands = [self._emit(each, on) for each in expression.operands]
        return operation, operands[0], operands[-1], 0

    def steps_needed(self) -> list[list[int]]:
        """For each instruction, all that must run to fill its register, in order."""
        needed: list[list[int]] = []
        for step, (operation, left, right, _, _) in enumerate(self.instructions):
            operands = (left, right) if Op.ADD <= operation <= Op.POWER else (left,)
            earlier = (needed[each] for each in operands if Op.ADD <= operation < Op.COLUMN)
            needed.append(sorted({step}.union(*earlier)))
        return needed

    def _forget_values(self) -> None:
        self._emitted = {key: step for key, step in self._emitted.items() if key[1] != On.VALUES}


def _without_simple_power(expression: Expression) -> Expression:
    """A power costs ten times what a product or a quotient does."""
    match expression:
        case Apply("**", (base, 1.0)):
            return _without_simple_power(base)
        case Apply("**", (base, 2.0)):
            return Apply("*", (base, base))
        case Apply("**", (base, -1.0 | -2.0 as power)):
            return Apply("/", (1.0, Apply("**", (base, -power))))
    return expression


def _reach(expression: Expression) -> int:
    if isinstance(expression, Apply):
        return max(map(_reach, expression.operands)) + (expression.name in NEIGHBOUR_SUMS)
    return expression.reach if isinstance(expression, Metric) else 0


@lru_cache(maxsize=256)
def program_of(heuristic: Heuristic, panel: Panel = ((), ())) -> Program:
    """Its groups are those of each stage, then the panel's two, then one for each neighbourhood."""
    assembler, stage_groups = _Assembler(heuristic.deliberates or any(panel)), [0]
    for stage in heuristic.all_stages:
        for subject in SUBJECTS:
            assembler.add_stage(heuristic, stage, subject)
            stage_groups.append(len(assembler.advisor_start) - 1)
    for group, subject in zip(panel, SUBJECTS, strict=True):
        assembler.add_group(group, subject)
    if any(panel):
        assembler.needs.add("trace")
    if heuristic.lns:
        assembler.add_neighbourhoods(heuristic.lns)
    stage_count = len(heuristic.all_stages) - len(heuristic.phases)
    decisions = [heuristic.decisions] * stage_count + [each.decisions for each in heuristic.phases]
    if heuristic.guided or set(decisions) != {"assign"}:
        assembler.needs.add("bounds")
    operation, left, right, number, runs_on = np.array(assembler.instructions).reshape(-1, 5).T
    advisor_instruction, advisor_weight, limit = np.array(assembler.advisors).reshape(-1, 3).T
    role, plan_steps = np.array(assembler.roles).T
    needed = assembler.steps_needed()
    steps = [needed[step] for step, _, _ in assembler.advisors]
    by_liveness = assembler.by_liveness and assembler.reach == 1 and not assembler.sums
    fields = {
        "stage_count": stage_count,
        "phase_count": len(heuristic.phases),
        "stage_decisions": [Decisions[each.upper()] for each in decisions],
        "has_turns": "earliest" in decisions or heuristic.lns is not None,
        "guided": heuristic.guided,
        "panel_group": stage_groups[-1],
        "stage_end": [stage.end for stage in heuristic.all_stages],
        "shortcut_share": heuristic.shortcut.share if heuristic.shortcut else 0,
        "shortcut_pace": 1 / heuristic.shortcut.warm_up if heuristic.shortcut else 0,
        "shortlist": heuristic.shortcut.shortlist or 0 if heuristic.shortcut else 0,
        "stage_groups": stage_groups,
        "instruction_start": assembler.instruction_start,
        "operation": operation,
        "left": left,
        "right": right,
        "number": number,
        "runs_on": runs_on,
        "sum_count": assembler.sums,
        "advisor_start": assembler.advisor_start,
        "advisor_instruction": advisor_instruction,
        "advisor_weight": advisor_weight,
        "reach": 0 if by_liveness else assembler.reach,
        "by_liveness": by_liveness,
        "ages": assembler.ages,
        "random_ties": heuristic.ties == "random",
        "k_way": heuristic.branching == "k-way",
        "belief_rounds": heuristic.beliefs.rounds,
        "belief_damping": heuristic.beliefs.damping,
        "deliberates": assembler.deliberates,
        "comments": Comments[heuristic.comments.upper()],
        "recognition": Recognition[(heuristic.recognition or "off").upper().replace("-", "_")],
        "role": role,
        "plan_steps": plan_steps,
        "advisor_limit": limit,
        "step_start": starts([len(own) for own in steps]),
        "advisor_steps": np.array([step for own in steps for step in own], np.int64),
        "panel_size": max(map(len, panel)),
        "has_history": bool(assembler.needs & HISTORY),
        "has_plans": "plans" in assembler.needs,
    }
    return Program(fields, frozenset(assembler.needs), tuple(assembler.columns))
