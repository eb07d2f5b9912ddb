"""A heuristic in words, one line for each part."""

from collections.abc import Iterator

from acebridge.heuristic.catalogue import name_of
from acebridge.heuristic.data import HeuristicData
from acebridge.heuristic.model import SUBJECTS, Group, Planner, Rule, Stage


def titled_stages(heuristic: HeuristicData) -> Iterator[tuple[str, Stage]]:
    """Its phases and then its stages, each with the variables that it decides."""
    for phase in heuristic.phases:
        decisions = "" if phase.decisions == "assign" else f" ({phase.decisions})"
        yield f"for {', '.join(phase.roles)}{decisions}", phase.stage()
    rest, begin = "for the rest, " if heuristic.phases else "", 0.0
    for stage in heuristic.stages:
        if heuristic.phases and len(heuristic.stages) == 1:
            yield "for the rest", stage
        else:
            yield f"{rest}from {begin:.0%} to {stage.end:.0%} assigned", stage
        begin = stage.end


def describe(heuristic: HeuristicData) -> str:
    """One line for each priority group and each setting that is not the default."""
    tiers: list[Rule | Planner] = [*heuristic.rules, *heuristic.planners]
    lines = [name_of(part) or formula(part) for part in tiers]
    stages = list(titled_stages(heuristic))
    for title, stage in stages:
        own = [f"promoted {name_of(rule) or formula(rule)}" for rule in stage.promoted]
        for subject in SUBJECTS:
            own += [_prefix(subject) + _describe_group(group) for group in stage.groups(subject)]
        if len(stages) == 1:
            lines += own
        elif own or title != "for the rest":
            lines += [title, *(f"  {line}" for line in own)]
    return "\n".join([*lines, *describe_settings(heuristic)]) or "min: index"


def describe_settings(heuristic: HeuristicData) -> Iterator[str]:
    if any("beliefs" in metric.needs for metric in heuristic.metrics()):
        yield f"beliefs: {heuristic.beliefs.rounds} rounds, damping {heuristic.beliefs.damping:g}"
    if cheap := heuristic.shortcut:
        uses = []
        if cheap.share:
            uses.append(f"at {cheap.share:g} of the nodes, after about {cheap.warm_up}")
        if cheap.shortlist:
            uses.append(f"to shortlist {cheap.shortlist} variables")
        yield f"shortcut: {cheap.direction} {cheap.expression} {', and '.join(uses)}"
    if restarts := heuristic.restarts:
        nogoods = ", with nogoods" if restarts.nogoods else ""
        yield f"restarts: after {restarts.first} failures, growing {restarts.growth:g}x{nogoods}"
    plain = HeuristicData()
    for name in ("comments", "recognition", "ties", "branching", "decisions"):
        if getattr(heuristic, name) != getattr(plain, name):
            yield f"{name}: {getattr(heuristic, name)}"
    if heuristic.guided:
        yield "guided: by the best solution"
    if dives := heuristic.dives:
        yield f"dives: {dives.count}, noise {dives.noise:g}"
    if lns := heuristic.lns:
        yield f"neighbourhoods: {lns.share:g} of the work, {lns.failures} failures each"
        for each in lns.neighbourhoods:
            roles = f"{', '.join(each.roles)} " if each.roles else ""
            yield f"free {roles}{each.direction}: {each.expression}"
    for solver, settings in heuristic.settings.items():
        yield from (f"{solver}: {key} = {value}" for key, value in settings.items())


def formula(part: Rule | Planner) -> str:
    if isinstance(part, Planner):
        return f"plan {part.direction}: {part.expression}"
    return f"{_prefix(part.subject)}{part.action}: {part.expression}"


def _prefix(subject: str) -> str:
    return "value " if subject == "value" else ""


def _describe_group(group: Group) -> str:
    if len(group) == 1 and group[0].weight > 0:
        return f"{group[0].direction}: {group[0].expression}"
    return "vote: " + ", ".join(f"{a.weight:.3g} {a}" for a in group)
