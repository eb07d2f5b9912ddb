"""A heuristic in a notebook or a report."""

from collections.abc import Iterator
from html import escape
from typing import Any

from acebridge.heuristic.data import HeuristicData
from acebridge.heuristic.description import titled_stages
from acebridge.heuristic.expression import parse
from acebridge.heuristic.model import SUBJECTS
from acebridge.kernel.metrics import Subject


def advisor_rows(heuristic: HeuristicData) -> Iterator[dict[str, Any]]:
    for title, stage in titled_stages(heuristic):
        for subject in SUBJECTS:
            for priority, group in enumerate(stage.groups(subject), 1):
                for advisor in group:
                    yield {
                        "stage": title.removeprefix("from "),
                        "chooses": subject,
                        "priority": priority,
                        "direction": advisor.direction,
                        "expression": advisor.expression,
                        "weight": advisor.weight,
                    }


def as_html(heuristic: HeuristicData) -> str:
    """Each Advisor's formula with its weight in each stage, and then the whole in words."""
    if own_search := heuristic.provenance.get("own search"):  # its order only stands in
        return f"<p>No order: {escape(str(own_search))}</p>"
    rows = list(advisor_rows(heuristic))
    stages = list(dict.fromkeys(row["stage"] for row in rows))
    largest = max((abs(row["weight"]) for row in rows), default=0) or 1
    weights: dict[tuple[Any, ...], dict[str, float]] = {}
    for row in sorted(rows, key=lambda r: (r["chooses"] == "value", r["priority"], -r["weight"])):
        key = row["chooses"], row["priority"], row["direction"], row["expression"]
        own = weights.setdefault(key, {})
        own[row["stage"]] = own.get(row["stage"], 0) + row["weight"]
    lines = [
        _line(
            "th", ["chooses", "priority", "Advisor", *(f"weight, {s}" for s in map(escape, stages))]
        )
    ]
    for (subject, priority, direction, expression), own in weights.items():
        bars = [_bar(own[stage], largest) if stage in own else "" for stage in stages]
        formula = f"{direction}&ensp;{_formula(expression, subject)}"
        lines.append(_line("td", [subject, str(priority), formula, *bars]))
    return f"<table>{''.join(lines)}</table>{in_words(heuristic)}"


def in_words(heuristic: HeuristicData) -> str:
    return f'<pre style="white-space:pre-wrap">{escape(str(heuristic))}</pre>'


def _line(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{c}</{tag}>' for c in cells) + "</tr>"


def _bar(weight: float, largest: float) -> str:
    colour, width = "#0072b2" if weight > 0 else "#d55e00", 5 * abs(weight) / largest
    style = f"display:inline-block;height:.7em;width:{width:.2f}em;background:{colour}"
    return f'<span style="{style}"></span> {weight:.3g}'


def _formula(expression: str, subject: Subject) -> str:
    from sympy import mathml

    from acebridge.heuristic.algebra import to_sympy

    formula = to_sympy(parse(expression, subject))
    markup = mathml(formula, printer="presentation", mul_symbol="dot")
    return f'<math displaystyle="true">{markup}</math>'
