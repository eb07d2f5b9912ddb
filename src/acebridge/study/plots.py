"""The figures of a study. Counters of different solvers never share an axis."""

import io
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from acebridge.quality import gap
from acebridge.study.cases import Point
from acebridge.study.optimisation import horizon, improvements
from acebridge.study.summary import Measures
from acebridge.study.tables import printable

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs stays text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "acebridge",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
}
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_DASHES = ("-", "--", ":", "-.")
_MOST_MARKS = 2000
"""With more points than this, a figure holds them as a picture, or thins a curve."""
_MOST_SCATTERS = 12
_FLOORS = {"failures": 1, "seconds": 1e-4, "primal_integral": 1e-4}
"""Where smaller values are drawn on a logarithmic axis."""


@dataclass(frozen=True)
class Plot:
    name: str
    """Safe as a file's name."""
    section: str
    svg: bytes
    pdf: bytes


def plots(measures: Measures) -> list[Plot]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return [
            Plot(
                name, section, _saved(figure, "svg", "Date"), _saved(figure, "pdf", "CreationDate")
            )
            for name, section, figure in _figures(measures)
        ]


def _saved(figure: Figure, kind: str, date: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=150, bbox_inches="tight", metadata={date: None})
    return content.getvalue()


def _figures(measures: Measures) -> Iterator[tuple[str, str, Figure]]:
    plan = measures.plan
    everyone = list(range(len(plan.entrants)))
    # Time puts all entrants on one axis, and failures those of one solver.
    views = []
    if not measures.optimises.all():
        for base in dict.fromkeys(plan.baselines):
            if own := [e for e in everyone if plan.baselines[e] == base and measures.counted[e]]:
                views.append((f"failures-{plan.entrants[base].solver}", "failures", own))
    if measures.solved.any() or not measures.optimises.all():
        views.append(("seconds", "seconds", everyone))
    if measures.optimises.any():
        yield "gap", "gap", _gap_over_time(measures)
    for name, measure, entrants in views:
        yield f"cactus-{name}", "cactus", _cactus(measures, measure, entrants)
    for entrant in [e for e in everyone if plan.baselines[e] != e][:_MOST_SCATTERS]:
        for optimises, cases in measures.kinds().items():
            name = f"scatter-{'integral-' if optimises else ''}{entrant + 1}"
            yield name, "scatter", _scatter(measures, entrant, cases)
    for place, points in enumerate(_series(measures), 1):
        for name, measure, entrants in views:
            figure = _scaling(measures, measure, entrants, points)
            yield f"scaling-{place}-{name}", "scaling", figure
        yield f"scaling-{place}-satisfiable", "scaling", _transition(measures, points)
    for label, entrant in {plan.entrants[e].label: e for e in reversed(everyone)}.items():
        if curve := _curve(plan.entrants[entrant].provenance.get("curve")):
            yield f"learning-{entrant + 1}", f"heuristic {label}", _learning(curve)


def _axes(
    title: str, x: str, y: str, size: tuple[float, float] = (4.8, 3.2)
) -> tuple[Figure, Axes]:
    figure = Figure(size)
    axes = figure.add_subplot(xlabel=_short(x), ylabel=_short(y))
    axes.set_title(_short(title), loc="left")
    return figure, axes


def _short(text: str, most: int = 56) -> str:
    return printable(text if len(text) <= most else f"{text[: most - 21]}…{text[-20:]}")


def _look(entrant: int) -> dict[str, Any]:
    turn, colour = divmod(entrant, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def _logarithmic(axes: Axes, side: str, values: Any, measure: str) -> None:
    """At least a decade around the values, labelled in plain numbers."""
    shown = _floored(values, measure)
    low = 10.0 ** math.floor(math.log10(shown.min()))
    axes.set(
        **{f"{side}scale": "log", f"{side}lim": (0.85 * low, 1.3 * max(shown.max(), 10 * low))}
    )
    axis = getattr(axes, f"{side}axis")
    axis.set_major_formatter(
        FuncFormatter(_percent_tick if measure == "primal_integral" else _tick)
    )
    axis.set_minor_formatter(NullFormatter())


def _tick(value: float, _: object) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"


def _floored(values: Any, measure: str) -> Any:
    return np.maximum(values, _FLOORS[measure])


def _legend(axes: Axes, marks: list[Any], labels: list[str]) -> None:
    columns = min(max(56 // (max(map(len, labels)) + 6), 1), 3)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (-0.02, -0.17)}
    legend = axes.legend(marks, ["-"] * len(marks), frameon=False, ncols=columns, **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(_short(label))  # matplotlib would leave out a name that starts with `_`


def _cactus(measures: Measures, measure: str, entrants: list[int]) -> Figure:
    plan, values = measures.plan, measures.values[measure]
    figure, axes = _axes(_heading(measures, measure, entrants), "runs solved", f"{measure} a run")
    lines = []
    for entrant in entrants:
        costs = np.sort(_floored(values[..., entrant][measures.solved[..., entrant]], measure))
        kept = np.linspace(0, len(costs) - 1, min(len(costs), _MOST_MARKS)).round().astype(int)
        marker = "." if len(costs) <= 60 else None
        lines += axes.plot(kept + 1, costs[kept], marker=marker, markersize=5, **_look(entrant))
    axes.set_xlim(0, values[..., 0].size * 1.02)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6, steps=[1, 2, 5, 10]))
    _logarithmic(axes, "y", values[..., entrants], measure)
    _legend(axes, lines, [plan.title(entrant) for entrant in entrants])
    return figure


def _heading(measures: Measures, measure: str, entrants: list[int]) -> str:
    solver = measures.plan.entrants[entrants[0]].solver
    if measure == "seconds":
        return "Time"
    return f"{measure.replace('_', ' ').capitalize()} in {solver}"


def _gap_over_time(measures: Measures) -> Figure:
    plan, records = measures.plan, measures.records[measures.optimises]
    end, unit = horizon(plan, list(measures.records.flat))
    figure, axes = _axes("Gap over time", unit, "mean gap", size=(6.0, 3.6))
    end = max(end, 10 * _FLOORS["seconds"])
    lines, start = [], end / 10
    for entrant in range(len(plan.entrants)):
        changes = [(0.0, 0.0), (end, 0.0)]
        for run in records[..., entrant].flat:
            steps = [(time, gap(value, run["best"])) for time, value in improvements(run, unit)]
            changes += [(time, new - old) for (_, old), (time, new) in pairwise([(0, 1), *steps])]
        times, drops = np.transpose(sorted(change for change in changes if change[0] <= end))
        gaps = np.maximum(1 + np.cumsum(drops) / records[..., entrant].size, 0)
        start = min(start, max(times[1] / 2, _FLOORS["seconds"]))
        kept = np.linspace(0, len(times) - 1, min(len(times), _MOST_MARKS)).round().astype(int)
        shown = np.maximum(times[kept], _FLOORS["seconds"] / 2)
        lines += axes.step(shown, gaps[kept], where="post", **_look(entrant))
    axes.set(xscale="log", xlim=(start, end))
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    axes.set_ylim(-0.001, 1.2)
    axes.set_yticks([0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1])
    axes.xaxis.set_major_formatter(FuncFormatter(_tick))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(FuncFormatter(_percent_tick))
    _legend(axes, lines, [plan.title(entrant) for entrant in range(len(lines))])
    return figure


def _percent_tick(value: float, _: object) -> str:
    return f"{100 * value:g}%"


def _scatter(measures: Measures, entrant: int, cases: list[int]) -> Figure:
    plan, pair = measures.plan, [measures.plan.baselines[entrant], entrant]
    whole = measures.solved[cases][..., pair].all(axis=2)
    if measures.optimises[cases[0]]:
        measure = "primal_integral"
        kinds = {"both proved": (whole, "o", _COLOURS[0]), "others": (~whole, "s", _COLOURS[1])}
    else:
        measure = "failures" if measures.counted[pair].all() else "seconds"
        answers = measures.answers[cases][:, None]
        kinds = {
            "satisfiable": (whole & (answers == "satisfiable"), "o", _COLOURS[0]),
            "unsatisfiable": (whole & (answers == "unsatisfiable"), "s", _COLOURS[1]),
            "cut off": (~whole, "x", _COLOURS[3]),
        }
    x, y = (_short(plan.entrants[each].label, 40) for each in pair)
    figure, axes = _axes(_heading(measures, measure, pair), x, y, size=(3.2, 3.2))
    values = _floored(measures.values[measure][cases][..., pair], measure)
    marks, many = {}, whole.size > _MOST_MARKS
    for kind, (chosen, marker, colour) in kinds.items():
        if chosen.any():
            look: dict[str, Any] = {"color": colour, "markersize": 2 if many else 4, "alpha": 0.6}
            (marks[kind],) = axes.plot(*values[chosen].T, marker, rasterized=many, **look)
    for side in "xy":
        _logarithmic(axes, side, values, measure)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color="#888888", linewidth=0.8, zorder=1)
    _legend(axes, list(marks.values()), list(marks))
    return figure


def _series(measures: Measures) -> list[dict[Point, list[int]]]:
    """For each swept class, the instances at each of its points."""
    series: dict[str, dict[Point, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, case in enumerate(measures.plan.cases):
        if case.point:
            series[case.point.series][case.point].append(index)
    return list(series.values())


def _sweep_axes(title: str, y: str, points: dict[Point, list[int]]) -> tuple[Figure, Axes, Any]:
    first = next(iter(points))
    figure, axes = _axes(title, f"{first.parameter}, from {first.series}", y)
    return figure, axes, np.array([point.value for point in points])


def _scaling(
    measures: Measures, measure: str, entrants: list[int], points: dict[Point, list[int]]
) -> Figure:
    figure, axes, x = _sweep_axes(
        _heading(measures, measure, entrants), f"median {measure}", points
    )
    lines, drawn = [], []
    for entrant in entrants:
        values = _floored(measures.values[measure][..., entrant], measure)
        quartiles = [np.quantile(values[cases], [0.25, 0.5, 0.75]) for cases in points.values()]
        low, median, high = np.transpose(quartiles)
        cut = np.array([not measures.solved[cases, :, entrant].all() for cases in points.values()])
        look = _look(entrant)
        axes.fill_between(x, low, high, color=look["color"], alpha=0.12, linewidth=0)
        lines += axes.plot(x, median, marker=".", **look)
        axes.plot(x[cut], median[cut], "^", color=look["color"], markerfacecolor="white")
        drawn += quartiles
    _logarithmic(axes, "y", drawn, measure)
    _legend(axes, lines, [measures.plan.title(entrant) for entrant in entrants])
    return figure


def _transition(measures: Measures, points: dict[Point, list[int]]) -> Figure:
    figure, axes, x = _sweep_axes("Phase transition", "satisfiable", points)
    answers = [measures.answers[cases] for cases in points.values()]
    known = [np.mean(each == "satisfiable") for each in answers]
    possible = [np.mean(each != "unsatisfiable") for each in answers]
    axes.fill_between(x, known, possible, color="#888888", alpha=0.25, linewidth=0)
    axes.plot(x, known, marker=".", color="#000000")
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _learning(curve: list[tuple[float, float]]) -> Figure:
    """Each step meets other problems, so a long curve is drawn as a running mean."""
    figure, axes = _axes("Learning curve", "step", "cost")
    points, width = np.transpose(curve), 1 + len(curve) // 10
    axes.plot(*points, ".", color=_COLOURS[0], alpha=0.3, rasterized=len(curve) > _MOST_MARKS)
    axes.plot(*(np.convolve(p, np.ones(width) / width, "valid") for p in points), color=_COLOURS[0])
    return figure


def _curve(stored: Any) -> list[tuple[float, float]]:
    """A heuristic's file may hold anything here."""
    try:
        points = [(float(step), float(cost)) for step, cost in stored]
    except (TypeError, ValueError, OverflowError):
        return []
    return [point for point in points if all(abs(value) < 1e100 for value in point)]
