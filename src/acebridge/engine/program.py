"""A Heuristic as the kernel's Program."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from acebridge.engine.arrays import starts
from acebridge.heuristic import Advisor, Group, Heuristic, Rule, Stage
from acebridge.heuristic.expression import NEIGHBOUR_SUMS, VALUE_FOLDS, Apply, Expression, parse
from acebridge.heuristic.model import SUBJECTS
from acebridge.kernel.metrics import METRICS, Metric, Subject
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
HISTORY = {"weights", "cacd", "chs", "outcomes", "picks", "activity", "impacts"}


class _Assembler:
    def __init__(self, deliberates: bool) -> None:
        self.deliberates = deliberates
        self.instructions: list[tuple[Op, int, int, float, On]] = []
        self.advisors: list[tuple[int, float, float]] = []
        self.roles: list[tuple[Role, int]] = []
        self.instruction_start, self.advisor_start = [0], [0]
        self.needs: set[str] = set()
        self.sums = self.reach = 0
        self.ages = False
        self._emitted: dict[tuple[Expression, On], int] = {}

    def add_stage(self, heuristic: Heuristic, stage: Stage, subject: Subject) -> None:
        for rule in (*heuristic.rules, *stage.promoted):
            if rule.subject == subject:
                self._add_rule(rule)
        for planner in heuristic.planners if subject == "variable" else ():
            self.needs.add("plans")
            advisor = Advisor(planner.direction, planner.expression, limit=planner.limit)
            self.add_group((advisor,), subject, Role.PLANNER, planner.steps or _LASTING)
        for group in stage.groups(subject):
            if heuristic.recognition:
                group = tuple(sorted(group, key=lambda advisor: -abs(advisor.weight)))
            self.add_group(group, subject)

    def _add_rule(self, rule: Rule) -> None:
        role = {"mandate": Role.MANDATE, "veto": Role.VETO}.get(rule.action, Role.PROMOTED)
        advisor = Advisor("min" if rule.action == "min" else "max", rule.expression, 1, rule.limit)
        self.add_group((advisor,), rule.subject, role)

    def add_group(
        self, group: Group, subject: Subject, role: Role = Role.VOTE, steps: int = 0
    ) -> None:
        self.roles.append((role, steps))
        if not self.deliberates:  # then registers have no date, and options change between groups
            self._emitted = {}
        for advisor in group:
            if advisor.weight:
                expression = parse(advisor.expression, subject)
                sign = 1 if advisor.direction == "max" else -1
                step, limit = self._emit(expression, On.OPTIONS), advisor.limit or math.inf
                self.advisors.append((step, sign * advisor.weight, limit))
                self.reach = max(self.reach, _reach(expression))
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
            self.ages |= expression.ages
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
            earlier = (needed[each] for each in operands if operation >= Op.ADD)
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
def program_fields(heuristic: Heuristic, panel: Panel = ((), ())) -> dict[str, Any]:
    assembler, stage_groups = _Assembler(heuristic.deliberates or any(panel)), [0]
    for stage in heuristic.all_stages:
        for subject in SUBJECTS:
            assembler.add_stage(heuristic, stage, subject)
            stage_groups.append(len(assembler.advisor_start) - 1)
    for group, subject in zip(panel, SUBJECTS, strict=True):
        assembler.add_group(group, subject)
    operation, left, right, number, runs_on = np.array(assembler.instructions).reshape(-1, 5).T
    advisor_instruction, advisor_weight, limit = np.array(assembler.advisors).reshape(-1, 3).T
    role, plan_steps = np.array(assembler.roles).T
    needed = assembler.steps_needed()
    steps = [needed[step] for step, _, _ in assembler.advisors]
    return {
        "stage_count": len(heuristic.all_stages),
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
        "reach": assembler.reach,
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
        **{f"needs_{need}": True for need in assembler.needs},
    }
