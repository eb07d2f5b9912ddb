"""Heuristics as people type them: `dom/wdeg+restarts+promise`, or `min: dom; max: ddeg`."""

import re
from dataclasses import replace
from typing import Any, get_args

from acebridge.heuristic.catalogue import PLANNERS, RULES, name_of
from acebridge.heuristic.model import (
    SUBJECTS,
    Advisor,
    Group,
    Heuristic,
    Planner,
    Recognition,
    Restarts,
    Rule,
    Stage,
)
from acebridge.kernel.metrics import Subject
from acebridge_problems import InputError

CLASSICS = {
    "dom": "min: dom",
    "dom/deg": "min: dom/deg",
    "dom/ddeg": "min: dom/ddeg",
    "dom/wdeg": "min: dom/wdeg",
    "dom/tdeg": "min: dom/tdeg",
    "brelaz": "min: dom; max: ddeg",
    "cacd": "max: cacd/dom",
    "chs": "max: chs/dom",
    "frba": "max: (failrate + recency)/dom",
}
"""Variable orders with the smallest value first."""

ORDERS = CLASSICS | {
    "lex": "min: index",
    "pick/dom": "max: picks/dom",
    "activity": "max: activity/dom",
    "impact": "min: space; value min: impact",
    "maxsd": "max: maxsd; value max: density",
    "max-marginal": "max: confidence; value max: belief",
    "min-entropy": "min: entropy; value max: belief",
}
VALUE_ORDERS = {
    "promise": "value max: promise",
    "min-conflicts": "value min: conflicts",
    "density": "value max: density",
    "bp": "value max: belief",
    "min-impact": "value min: impact",
    "largest": "value max: value",
    "smallest": "value min: value",
}
"""Each replaces the value order."""
PRIORITIES = {"lc": "max: lastconflict", "cos": "max: lastmiss", "phase": "value max: saved"}
"""Each is heard before the rest."""
SWITCHES = ("restarts", "nogoods", "k-way", "random-ties")
RECOGNITIONS = {f"recognise-{standard}": standard for standard in get_args(Recognition)}
MODIFIERS = (*SWITCHES, *VALUE_ORDERS, *PRIORITIES, *RULES, *PLANNERS, *RECOGNITIONS)

_CLAUSE = re.compile(
    r"\s*(?:(variable|value|plan)\s+)?(min|max|mandate|veto)\s*:(.*)", re.DOTALL | re.IGNORECASE
)


def parse_heuristic(text: str) -> Heuristic:
    """A named order with modifiers; or priority groups and modifiers, separated by `;`."""
    if ":" in text:
        parts = [part.strip() for part in text.split(";") if part.strip()]
        clauses = [part for part in parts if part.lstrip("+ ").lower() not in MODIFIERS]
        modifiers = [part.lstrip("+ ").lower() for part in parts if part not in clauses]
    else:
        order, *modifiers = "".join(text.lower().split()).split("+")
        if order not in ORDERS:
            raise InputError(
                f"unknown heuristic {text!r}: give a file that exists, an expression such as "
                f"'min: dom/ddeg', or one of {', '.join(ORDERS)}"
            )
        clauses = ORDERS[order].split(";")
    heuristic = replace(_of_clauses(clauses), name=text)
    for modifier in sorted(modifiers, key=lambda name: name in PRIORITIES):
        heuristic = modified(heuristic, modifier)
    return heuristic


def parse_clause(clause: str) -> tuple[Subject, Advisor | Rule | Planner]:
    match = _CLAUSE.fullmatch(clause)
    if not match:
        raise InputError(
            f"cannot read {clause.strip()!r}: it must start with 'min:', 'max:', "
            "'value min:' or 'value max:' (or 'mandate:', 'veto:', 'plan min:' or 'plan max:')"
        )
    prefix, expression = (match[1] or "").lower(), match[3].strip()
    action: Any = match[2].lower()
    subject: Subject = "value" if prefix == "value" else "variable"
    if prefix == "plan":
        return subject, Planner(action, expression)
    if action in ("mandate", "veto"):
        return subject, Rule(action, expression, subject)
    return subject, Advisor(action, expression)


def _of_clauses(clauses: list[str]) -> Heuristic:
    groups: dict[str, list[Group]] = {"variable": [], "value": []}
    heuristic = Heuristic()
    for subject, part in map(parse_clause, clauses):
        if isinstance(part, Advisor):
            groups[subject].append((part,))
        else:
            heuristic = _with_tiers(heuristic, part)
    return replace(heuristic, stages=(Stage(tuple(groups["variable"]), tuple(groups["value"])),))


def _with_tiers(heuristic: Heuristic, part: Rule | Planner) -> Heuristic:
    """A planner brings Enforcer with it."""
    if isinstance(part, Planner):
        heuristic, part = (
            replace(heuristic, planners=(*heuristic.planners, part)),
            RULES["enforcer"],
        )
    return (
        heuristic if part in heuristic.rules else replace(heuristic, rules=(*heuristic.rules, part))
    )


def modified(heuristic: Heuristic, modifier: str) -> Heuristic:
    match modifier:
        case "restarts":
            return replace(heuristic, restarts=heuristic.restarts or Restarts(), ties="random")
        case "nogoods":
            restarts = replace(heuristic.restarts or Restarts(), nogoods=True)
            return replace(heuristic, restarts=restarts, ties="random")
        case "k-way":
            return replace(heuristic, branching="k-way")
        case "random-ties":
            return replace(heuristic, ties="random")
    if modifier in RULES:
        return _with_tiers(heuristic, RULES[modifier])
    if modifier in PLANNERS:
        return _with_tiers(heuristic, PLANNERS[modifier])
    if modifier in RECOGNITIONS:
        return replace(heuristic, recognition=RECOGNITIONS[modifier])
    if modifier in VALUE_ORDERS:
        added = _of_clauses([VALUE_ORDERS[modifier]]).stages[0]
        stages = [replace(stage, values=added.values) for stage in heuristic.stages]
    elif modifier in PRIORITIES:
        added = _of_clauses([PRIORITIES[modifier]]).stages[0]
        stages = [
            replace(
                stage,
                variables=added.variables + stage.variables,
                values=added.values + stage.values,
            )
            for stage in heuristic.stages
        ]
    else:
        raise InputError(f"unknown modifier {modifier!r}; choose from {', '.join(MODIFIERS)}")
    return replace(heuristic, stages=tuple(stages))


def describe(heuristic: Heuristic) -> str:
    """One line for each priority group and each setting that is not the default."""
    lines, begin = [_describe_rule(rule) for rule in heuristic.rules], 0.0
    lines += [_describe_planner(planner) for planner in heuristic.planners]
    for stage in heuristic.stages:
        if len(heuristic.stages) > 1:
            lines.append(f"from {begin:.0%} to {stage.end:.0%} assigned")
        indent = "  " * (len(heuristic.stages) > 1)
        lines += [f"{indent}promoted {_describe_rule(rule)}" for rule in stage.promoted]
        for subject in SUBJECTS:
            prefix = indent + "value " * (subject == "value")
            lines += [prefix + _describe_group(group) for group in stage.groups(subject)]
        begin = stage.end
    return "\n".join(lines + describe_settings(heuristic)) or "min: index"


def describe_settings(heuristic: Heuristic) -> list[str]:
    lines = []
    if any("beliefs" in metric.needs for metric in heuristic.metrics()):
        lines.append(
            f"beliefs: {heuristic.beliefs.rounds} rounds, damping {heuristic.beliefs.damping:g}"
        )
    if cheap := heuristic.shortcut:
        uses = [f"at {cheap.share:g} of the nodes, after about {cheap.warm_up}"] * bool(cheap.share)
        uses += [f"to shortlist {cheap.shortlist} variables"] * bool(cheap.shortlist)
        lines.append(f"shortcut: {cheap.direction} {cheap.expression} {', and '.join(uses)}")
    if restarts := heuristic.restarts:
        nogoods = ", with nogoods" * restarts.nogoods
        lines.append(
            f"restarts: after {restarts.first} failures, growing {restarts.growth:g}x{nogoods}"
        )
    lines += [f"comments: {heuristic.comments}"] * (heuristic.comments != "scores")
    lines += [f"recognition: {heuristic.recognition}"] * bool(heuristic.recognition)
    lines += ["ties: random"] * (heuristic.ties == "random")
    lines += ["branching: k-way"] * (heuristic.branching == "k-way")
    for solver, settings in heuristic.settings.items():
        lines += [f"{solver}: {key} = {value}" for key, value in settings.items()]
    return lines


def _describe_rule(rule: Rule) -> str:
    return (
        name_of(rule) or "value " * (rule.subject == "value") + f"{rule.action}: {rule.expression}"
    )


def _describe_planner(planner: Planner) -> str:
    return name_of(planner) or f"plan {planner.direction}: {planner.expression}"


def _describe_group(group: Group) -> str:
    if len(group) == 1 and group[0].weight > 0:
        return f"{group[0].direction}: {group[0].expression}"
    return "vote: " + ", ".join(f"{a.weight:.3g} {a}" for a in group)
