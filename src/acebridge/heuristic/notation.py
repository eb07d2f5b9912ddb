"""Heuristics as people type them: `dom/wdeg+restarts+promise`, or `min: dom; max: ddeg`."""

import re
from dataclasses import replace
from typing import Any, get_args

from acebridge.heuristic.catalogue import PLANNERS, RULES
from acebridge.heuristic.heuristic import Heuristic
from acebridge.heuristic.model import (
    Advisor,
    Dives,
    Group,
    Lns,
    Neighbourhood,
    Phase,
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
_DECISIONS = ("split", "earliest")
SWITCHES = ("restarts", "nogoods", "k-way", "random-ties", "guided", "lns", *_DECISIONS)
RECOGNITIONS = {f"recognise-{standard}": standard for standard in get_args(Recognition)}
MODIFIERS = (*SWITCHES, *VALUE_ORDERS, *PRIORITIES, *RULES, *PLANNERS, *RECOGNITIONS)

_CLAUSE = re.compile(
    r"\s*(?:(variable|value|plan)\s+)?(min|max|mandate|veto)\s*:(.*)", re.DOTALL | re.IGNORECASE
)
_PHASE = re.compile(r"for\s+([^:]+):(.*)", re.DOTALL | re.IGNORECASE)
_FREE = re.compile(r"free\s+(?:([^:]+?)\s+)?(min|max|near)\s*:(.*)", re.DOTALL | re.IGNORECASE)
_DIVES = re.compile(r"dives\s*:\s*(\d{1,15})(?:\s*,\s*noise\s+(\d*\.?\d+(?:e-?\d+)?))?", re.I)


def parse_heuristic(text: str) -> Heuristic:
    """A named order with modifiers; or priority groups and modifiers, separated by `;`."""
    if ":" in text:
        parts = [part.strip() for part in text.split(";") if part.strip()]
        modifiers = [_word(part) for part in parts if _word(part) in MODIFIERS]
        modifiers = [word for word in modifiers if word not in _DECISIONS]
        clauses = [part for part in parts if _word(part) not in modifiers]
    else:
        order, *modifiers = "".join(text.lower().split()).split("+")
        if order not in ORDERS:
            raise InputError(
                f"unknown heuristic {text!r}: give a file that exists, an expression such as "
                f"'min: dom/ddeg', or one of {', '.join(ORDERS)}"
            )
        clauses = ORDERS[order].split(";")
    heuristic = replace(_of_sections(clauses), name=text)
    for modifier in sorted(modifiers, key=lambda name: name in PRIORITIES):
        heuristic = modified(heuristic, modifier)
    return heuristic


def _word(part: str) -> str:
    return part.lstrip("+ ").lower()


def _roles(listed: str | None) -> tuple[str, ...]:
    return tuple(role.strip() for role in listed.split(",")) if listed else ()


def _of_sections(clauses: list[str]) -> Heuristic:
    """`for ROLES:` opens a phase, which lasts until the next. Earlier clauses are for the rest."""
    sections: list[tuple[tuple[str, ...], list[str]]] = [((), [])]
    neighbourhoods, dives = [], None
    for clause in clauses:
        if match := _PHASE.fullmatch(clause):
            sections.append((_roles(match[1]), [match[2]] if match[2].strip() else []))
        elif match := _FREE.fullmatch(clause):
            direction: Any = match[2].lower()
            neighbourhoods.append(Neighbourhood(direction, match[3].strip(), _roles(match[1])))
        elif match := _DIVES.fullmatch(clause):
            dives = Dives(int(match[1]), float(match[2] or 0))
        else:
            sections[-1][1].append(clause)
    rest, *phased = (_of_clauses(own) for _, own in sections)
    if any(each.rules for each in phased):
        raise InputError("vetoes, mandates and plans hold in every phase; put them before `for`")
    phases = tuple(
        Phase(roles, own.stages[0].variables, own.stages[0].values, own.decisions)
        for (roles, _), own in zip(sections[1:], phased, strict=True)
    )
    lns = Lns(tuple(neighbourhoods)) if neighbourhoods else None
    return replace(rest, phases=phases, dives=dives, lns=lns)


def parse_clause(clause: str) -> tuple[Subject, Advisor | Rule | Planner]:
    match = _CLAUSE.fullmatch(clause)
    if not match:
        raise InputError(
            f"cannot read {clause.strip()!r}: it must start with 'min:', 'max:', "
            "'value min:' or 'value max:' (or 'mandate:', 'veto:', 'plan min:', 'for ROLE:', "
            "'free near:' or 'dives: 100, noise 2')"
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
    for clause in clauses:
        if _word(clause) in _DECISIONS:
            heuristic = modified(heuristic, _word(clause))
            continue
        subject, part = parse_clause(clause)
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
        case "guided":
            return replace(heuristic, guided=True)
        case "lns":
            return replace(heuristic, lns=heuristic.lns or Lns())
        case "split" | "earliest":
            return replace(heuristic, decisions=modifier)
    if modifier in RULES:
        return _with_tiers(heuristic, RULES[modifier])
    if modifier in PLANNERS:
        return _with_tiers(heuristic, PLANNERS[modifier])
    if modifier in RECOGNITIONS:
        return replace(heuristic, recognition=RECOGNITIONS[modifier])
    if modifier not in (*VALUE_ORDERS, *PRIORITIES):
        raise InputError(f"unknown modifier {modifier!r}; choose from {', '.join(MODIFIERS)}")
    added = _of_clauses([(VALUE_ORDERS | PRIORITIES)[modifier]]).stages[0]

    def changed(part: Any) -> Any:
        if modifier in VALUE_ORDERS:
            return replace(part, values=added.values)
        variables, values = added.variables + part.variables, added.values + part.values
        return replace(part, variables=variables, values=values)

    stages, phases = map(changed, heuristic.stages), map(changed, heuristic.phases)
    return replace(heuristic, stages=tuple(stages), phases=tuple(phases))
