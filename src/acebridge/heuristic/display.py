"""A heuristic and the catalogue as tables for people."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from acebridge.heuristic import catalogue
from acebridge.heuristic.description import describe_settings, formula, titled_stages
from acebridge.heuristic.heuristic import Heuristic
from acebridge.heuristic.model import SUBJECTS, Advisor, Planner, Rule, Stage
from acebridge.kernel.metrics import METRICS

_SHORT = {
    "accuracy": "accur",
    "stability": "stab",
    "utility": "util",
    "influence": "infl",
    "novelty": "novel",
    "acuity": "acute",
    "involvement": "invol",
    "risk": "risk",
}


def _table(
    title: str, headers: Iterable[str], rows: Iterable[Iterable[Any]]
) -> Iterator[RenderableType]:
    """Nothing if there are no rows. Cells are Text, so that brackets in them are never markup."""
    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    if table.row_count:
        yield from (Text(f"\n{_cell(title)}", "bold"), table)


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return "\n".join(f"{_cell(key)}: {_cell(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        words = any(isinstance(item, str) for item in value)
        return ("\n" if words else "  ").join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) < 10 else f"{value:.0f}"
    return "".join(letter if letter.isprintable() else " " for letter in str(value))


def _formula(part: Rule | Planner) -> str:
    steps = f" (steps: {part.steps})" if isinstance(part, Planner) and part.steps else ""
    return f"{formula(part)}{steps}{_limit(part)}"


def _limit(part: Rule | Planner | Advisor) -> str:
    return f" (limit: {part.limit:g})" if part.limit else ""


def catalogue_tables() -> Iterator[RenderableType]:
    for title, parts in (
        ("Tier 1: rules", catalogue.RULES),
        ("Tier 2: planners", catalogue.PLANNERS),
    ):
        rows = [(name, _formula(part), catalogue.PURPOSES[name]) for name, part in parts.items()]
        yield from _table(title, ("name", "as an expression", "what it does"), rows)
    for subject in SUBJECTS:
        duals = [dual for dual in catalogue.DUALS if dual.subject == subject]
        rows = [(f"min {d.expression}", f"max {d.expression}", d.about) for d in duals]
        rows.append(("benchmark", "", catalogue.BENCHMARK))
        title = f"Tier 3: {2 * len(duals)} Advisors on {subject}s"
        yield from _table(title, ("Advisor", "its dual", "the metric"), rows)
    advised = {dual[:2] for dual in catalogue.DUALS}
    rows = [(m.name, m.subject, m.about) for m in METRICS if (m.subject, m.name) not in advised]
    yield from _table("Further metrics for expressions", ("name", "of a", "what it is"), rows)


def heuristic_tables(heuristic: Heuristic) -> Iterator[RenderableType]:
    yield Text(_cell(heuristic.name or "heuristic"), "bold")
    if own_search := heuristic.provenance.get("own search"):  # its order only stands in
        yield Text(f"No order: {_cell(own_search)}")
        yield from _provenance_tables(dict(heuristic.provenance))
        return
    for title, parts in (("Tier 1", heuristic.rules), ("Tier 2", heuristic.planners)):
        rows = [(_formula(part), catalogue.name_of(part) or "") for part in parts]
        yield from _table(title, ("in order", "name"), rows)
    for title, stage in titled_stages(heuristic):
        headers = ("chooses", "priority", "weight", "Advisor")
        yield from _table(f"Tier 3, {title}", headers, _stage_rows(stage))
    settings = [*describe_settings(replace(heuristic, ties="lexical", branching="binary"))]
    settings += [f"ties: {heuristic.ties}", f"branching: {heuristic.branching}"]
    yield from _table("Search", ("setting", "value"), (line.split(": ", 1) for line in settings))
    yield from _provenance_tables(dict(heuristic.provenance))


def _stage_rows(stage: Stage) -> Iterator[tuple[Any, ...]]:
    for subject in SUBJECTS:
        for rule in stage.promoted:
            if rule.subject == subject:
                yield subject, "tier 1", "", _formula(rule)
        for priority, group in enumerate(stage.groups(subject), 1):
            for advisor in sorted(group, key=lambda advisor: -advisor.weight):
                yield subject, priority, f"{advisor.weight:.3g}", f"{advisor}{_limit(advisor)}"
        if not any(stage.groups(subject)):
            yield subject, "", "", "arbitrary" if subject == "variable" else "the smallest"


def _provenance_tables(provenance: dict[str, Any]) -> Iterator[RenderableType]:
    """A file can hold any JSON here, so whatever has another shape is printed as it is."""
    records = provenance.get("metaknowledge")
    if isinstance(records, list) and all(isinstance(record, dict) for record in records):
        del provenance["metaknowledge"]
        by_stage: dict[str, list[list[Any]]] = {}
        for record in records:
            title = f"Metaknowledge on {record.get('subject')}s, {record.get('stage')} assigned"
            row = [record.get(key, "") for key in ("advisor", *_SHORT)]
            by_stage.setdefault(title, []).append(row)
        for title, rows in by_stage.items():
            yield from _table(title, ("Advisor", *_SHORT.values()), rows)
        if records:
            yield Text("Columns: " + ", ".join(_SHORT))
    for key, unit in (("curve", "points"), ("fingerprints", "problems")):
        if isinstance(provenance.get(key), list) and provenance[key]:
            provenance[key] = f"{len(provenance[key])} {unit}"
    provenance.pop("start", None)  # a whole heuristic, from which learning can go on
    stated = [(key, value) for key, value in provenance.items() if value not in (None, [], {})]
    yield from _table("Provenance", ("item", "value"), stated)
