"""Summaries as tables of text, for a terminal, Markdown, LaTeX, HTML or a spreadsheet."""

import csv
import html
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from acebridge.frames import flat
from acebridge.study.summary import Gain, Measures, Row

_MARKS = {"exact": "", "lower": ">=", "upper": "<=", "unknown": "~"}
_LATEX = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: "{" + character + "}" for character in "[]*-"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    ">=": r"$\geq$",
    "<=": r"$\leq$",
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    body: list[list[str]]
    names: int
    """This many columns, on the left, hold names and not numbers."""

    def _lines(self, escape: Callable[[str], str] = str) -> list[list[str]]:
        return [[escape(printable(cell)) for cell in line] for line in (self.header, *self.body)]

    def text(self) -> str:
        lines = self._lines()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        sides = "<" * self.names + ">" * len(widths)
        padded = [[f"{c:{sides[i]}{widths[i]}}" for i, c in enumerate(line)] for line in lines]
        return "\n".join([self.title, *("  ".join(line).rstrip() for line in padded)])

    def markdown(self) -> str:
        header, *body = self._lines(markdown_text)
        rule = ["---"] * self.names + ["---:"] * (len(header) - self.names)
        lines = [f"| {' | '.join(line)} |" for line in (header, rule, *body)]
        return "\n".join([f"## {self.title}", "", *lines])

    def latex(self) -> str:
        header, *body = (" & ".join(line) + r" \\" for line in self._lines(_latex_text))
        sides = "l" * self.names + "r" * (len(self.header) - self.names)
        lines = [f"% {self.title}", rf"\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline"]
        return "\n".join([*lines, *body, r"\hline", r"\end{tabular}"])

    def html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            sides = ["left"] * self.names + ["right"] * len(cells)
            parts = (
                f'<{tag} style="text-align:{sides[i]}">{c}</{tag}>' for i, c in enumerate(cells)
            )
            return f"<tr>{''.join(parts)}</tr>"

        header, *body = self._lines(html_text)
        for cells in body:
            figures = (c.replace("&gt;=", "≥").replace("&lt;=", "≤") for c in cells[self.names :])
            cells[self.names :] = figures
        rows = "\n".join(line("td", cells) for cells in body)
        head = f"<caption>{self.title}</caption><thead>{line('th', header)}</thead>"
        return f"<table>{head}<tbody>{rows}</tbody></table>"


def printable(text: str) -> str:
    """A name with its control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def html_text(text: str) -> str:
    return html.escape(printable(text))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]", r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return re.sub(r"[<>]=|.", lambda match: _LATEX.get(match[0], match[0]), text)


def number(value: float) -> str:
    """Three significant digits, and all of a whole number's."""
    if value >= 99.95 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(float(f'{value:.3g}')))}f}"


def interval(gain: Gain) -> str:
    if gain.low is None or gain.high is None or not math.isfinite(gain.ratio):
        return ""
    return f"{number(gain.low)} to {number(gain.high)}"


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _censored(row: Row, value: float) -> str:
    return f">={number(value)}" if row.solved < row.runs else number(value)


def _of_gain(measure: str, show: Callable[[Gain], str]) -> Callable[[Row], str]:
    return lambda row: show(row.gain[measure]) if measure in row.gain else ""


def _ratio(gain: Gain) -> str:
    return _MARKS[gain.bound] + (f"{number(gain.ratio)}x" if math.isfinite(gain.ratio) else "inf")


def _optional(value: float | None, show: Callable[[float], str] = number) -> str:
    return "" if value is None else show(value)


def percent(share: float) -> str:
    return f"{number(round(100 * share, 9))}%"


def _objective(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1e5 else f"{value:,.6g}"


def _of_solutions(row: Row, value: float | None, show: Callable[[float], str]) -> str:
    """A mean over the runs with a solution, in brackets if those are not all."""
    if value is None:
        return ""
    return show(value) if row.with_solution == row.runs else f"({show(value)})"


def _tested(measure: str, heading: str) -> dict[str, Callable[[Row], str]]:
    return {
        heading: _of_gain(measure, _ratio),
        "95% interval": _of_gain(measure, interval),
        "p": _of_gain(measure, lambda gain: p_text(gain.p)),
    }


_TOTALS: dict[str, Callable[[Row], str]] = {
    "solved": lambda row: f"{row.solved}/{row.runs}",
    "time-outs": lambda row: str(row.timeouts),
    "errors": lambda row: str(row.errors or ""),
    "nodes": lambda row: _censored(row, row.nodes),
    "failures": lambda row: _censored(row, row.failures),
    "probes": lambda row: _censored(row, row.probes) if row.probes else "",
    "seconds": lambda row: _censored(row, row.seconds),
    **_tested("failures", "gain"),
}
_DETAILS: dict[str, Callable[[Row], str]] = {
    "median failures": lambda row: _censored(row, row.median["failures"]),
    "geo. mean": lambda row: _censored(row, row.geometric_mean["failures"]),
    "PAR2": lambda row: _optional(row.par2),
    "CPU seconds": lambda row: _optional(row.processor_seconds),
    "node gain": _of_gain("nodes", _ratio),
    **_tested("seconds", "time gain"),
}
_QUALITY: dict[str, Callable[[Row], str]] = {
    "solutions": lambda row: f"{row.with_solution}/{row.runs}",
    "proofs": lambda row: str(row.proofs),
    "errors": _TOTALS["errors"],
    "objective": lambda row: _of_solutions(row, row.objective, _objective) or "none",
    "gap": lambda row: _optional(row.gap, percent),
    "primal integral": lambda row: _optional(row.primal_integral, percent),
    **_tested("primal_integral", "gain"),
}
_QUALITY_DETAILS: dict[str, Callable[[Row], str]] = {
    "first solution": lambda row: _optional(row.first_solution) or "none",
    "its gain": _of_gain("first_solution", _ratio),
    "seconds": lambda row: number(row.seconds),
    "CPU seconds": _DETAILS["CPU seconds"],
    "gap to bound": lambda row: _of_solutions(row, row.bound_gap, percent),
    **_tested("gap", "gap gain"),
}


def totals_table(title: str, rows: list[Row]) -> Table:
    figures = dict(_QUALITY if rows[0].optimised == rows[0].runs else _TOTALS)
    if any(row.gain for row in rows):
        gain = figures["gain"]
        figures["gain"] = lambda row: "baseline" if row.heuristic == row.baseline else gain(row)
    return _table(title, rows, figures)


def details_table(title: str, rows: list[Row]) -> Table:
    return _table(title, rows, _QUALITY_DETAILS if rows[0].optimised == rows[0].runs else _DETAILS)


def objectives_table(title: str, measures: Measures, cases: list[int]) -> Table:
    """A row for each instance. A mean over several instances hides what each one reached."""
    plan, body = measures.plan, []
    for case in cases:
        line = [
            plan.cases[case].name,
            _optional(measures.records[case, 0, 0].get("best"), _objective),
        ]
        for runs, proved in zip(measures.records[case].T, measures.solved[case].T, strict=True):
            found = [run["objective"] for run in runs if "objective" in run]
            text = _objective(sum(found) / len(found)) if found else "none"
            if 0 < len(found) < len(runs):
                text = f"({text})"
            line.append(f"*{text}" if proved.all() else text)
        body.append(line)
    return Table(title, ["instance", "best", *map(plan.title, range(len(plan.entrants)))], body, 1)


def _table(title: str, rows: list[Row], figures: Mapping[str, Callable[[Row], str]]) -> Table:
    names = {
        "instances": ["" if row.part == "all" else row.part for row in rows],
        "solver": [row.solver for row in rows],
        "heuristic": [f"{row.heuristic} (!)" if row.learned_on else row.heuristic for row in rows],
    }
    columns = names | {heading: [show(row) for row in rows] for heading, show in figures.items()}
    kept = {heading: cells for heading, cells in columns.items() if any(cells)}
    body = [list(line) for line in zip(*kept.values(), strict=True)]
    return Table(title, list(kept), body, len(kept.keys() & names.keys()))


def csv_text(records: Iterable[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    rows = [
        {
            key: f"'{value}" if type(value) is str and _FORMULA.match(value) else value
            for key, value in flat(record)
        }
        for record in records
    ]
    output = io.StringIO()
    writer = csv.DictWriter(output, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
