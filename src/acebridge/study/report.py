"""A study as files: one HTML page, tables and figures."""

import base64
import json
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acebridge.heuristic import Heuristic
from acebridge.heuristic.notebook import as_html, in_words
from acebridge.study.analysis import Analysis
from acebridge.study.folder import FIGURES, claim
from acebridge.study.tables import csv_text, html_text, markdown_text
from acebridge_problems import make_folder, write_atomically

if TYPE_CHECKING:
    from acebridge.study.plots import Plot

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 76em; margin: 2em auto; padding: 0 1.2em; overflow-wrap: anywhere }
h1 { font-size: 1.6em; margin-bottom: .4em } h2 { font-size: 1.25em; margin: 1.8em 0 .3em }
h3 { font-size: 1.05em; margin: 1.4em 0 .3em }
.verdict { background: #eef5fa; border-left: 4px solid #0072b2; padding: .3em 1.1em }
.verdict p:first-child { font-size: 1.1em; font-weight: 600 }
.note { color: #555; font-size: .92em; margin: .3em 0 }
.wide { overflow-x: auto }
table { border-collapse: collapse; margin: .8em 0; font-size: .92em; overflow-wrap: normal;
        font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding: .3em 0 }
th, td { padding: .25em .7em; border-bottom: 1px solid #e4e4e4 }
th { border-bottom-color: #888 } td:first-child, td[style*=right] { white-space: nowrap }
img { max-width: 100%; vertical-align: top; margin: .6em 1.2em .6em 0 }
mfrac > * { math-style: normal }
pre { background: #f6f6f6; padding: .7em 1em; font-size: .88em }
dl { display: grid; grid-template-columns: max-content auto; gap: .1em 1.2em }
dt { color: #555 } dd { margin: 0 }
"""
_SECTIONS = {
    "gap": (
        "Gap over time",
        "The mean gap to the best known objective, which is 100% until a run has a solution. "
        "Lower and further left is better.",
    ),
    "cactus": (
        "Cactus plots",
        "Each heuristic's finished runs, from the cheapest. Lower and further right is better.",
    ),
    "scatter": (
        "Against the baseline",
        "One mark a run; below the diagonal, the heuristic beat the baseline. "
        "A count of 0 is drawn at 1, and a primal integral at 0.01% or more.",
    ),
    "scaling": (
        "Scaling",
        "Medians, with quartiles as a band. A triangle marks a point with unfinished runs, whose "
        "true median may be higher. In the phase transition, undecided instances are grey.",
    ),
}
_METHODS = {
    False: "Failures include those of probes. Intervals are percentile bootstraps over instances. "
    "p is from Wilcoxon's signed-rank test on each instance's log ratio, with Holm's correction "
    "within each column. PAR2 is the mean time, with an unfinished run at twice the limit.",
    True: "The gap is |objective - best| / max(|objective|, |best|). For gaps and primal "
    "integrals, intervals are percentile bootstraps over instances, and p is from Wilcoxon's "
    "signed-rank test on each instance's difference, with Holm's correction within each column. "
    "The time to the first solution is a median.",
}
"""For satisfaction and for optimisation."""


def save(study: Analysis, folder: Path) -> None:
    claim(folder)
    tables, figures = study.tables(), _plots(study)
    parts = (study.summary, study.by_answer, study.by_set)
    prose = ["\n\n".join(map(markdown_text, lines)) for lines in (study.verdict, study.notes)]
    files = {
        "results.json": json.dumps(study.as_json(), default=str) + "\n",
        "runs.csv": csv_text(study.runs),
        "summary.csv": csv_text(asdict(row) for rows in parts for row in rows),
        "summary.md": "\n\n".join([prose[0], *(t.markdown() for t in tables), prose[1]]) + "\n",
        "summary.tex": "\n\n".join(table.latex() for table in tables) + "\n",
        "report.html": page(study, figures),
    }
    for name, content in files.items():
        write_atomically(folder / name, content)
    if figures:
        _save_figures(figures, folder / FIGURES)


def _save_figures(figures: list["Plot"], folder: Path) -> None:
    make_folder(folder)
    files = {f"{p.name}.{kind}": getattr(p, kind) for p in figures for kind in ("svg", "pdf")}
    # Figures of an earlier study here would pass for this one's. Only those that we wrote go.
    listing = folder / ".written"
    earlier = listing.read_text().splitlines() if listing.exists() else []
    for path in folder.iterdir():
        if path.name in earlier and path.name not in files:
            path.unlink()
    write_atomically(listing, "\n".join(files))
    for name, content in files.items():
        write_atomically(folder / name, content)


def _plots(study: Analysis) -> list["Plot"]:
    if not find_spec("matplotlib"):
        return []
    from acebridge.study.plots import plots

    return plots(study.measures)


def page(study: Analysis, figures: list["Plot"]) -> str:
    """Self-contained: it has no script, and loads nothing."""
    sets = list({case.point.series if case.point else case.set for case in study.plan.cases})
    title = html_text(f"Heuristics on {sets[0] if len(sets) == 1 else f'{len(sets)} sets'}")
    verdict = "".join(f"<p>{html_text(sentence)}</p>" for sentence in study.verdict)
    body = [f"<h1>{title}</h1>", f'<div class="verdict">{verdict}</div>', "<h2>Results</h2>"]
    body += [f'<div class="wide">{table.html()}</div>' for table in study.tables()]
    body += map(_note, [*study.notes, *(_METHODS[kind] for kind in study.measures.kinds())])
    if not figures:
        body.append(_note("For plots: pip install 'acebridge[reports]', and run the study again."))
    for section, (heading, about) in _SECTIONS.items():
        if images := _images(figures, section):
            body += [f"<h2>{heading}</h2>", _note(about), images]
    searches = {entrant.label: entrant.search for entrant in study.plan.entrants}
    heuristics = [(label, h) for label, h in searches.items() if isinstance(h, Heuristic)]
    if heuristics:
        body.append("<h2>Heuristics</h2>")
    for label, heuristic in sorted(heuristics, key=lambda pair: not pair[1].provenance):
        facts = {
            k: v for k, v in heuristic.provenance.items() if k in ("sources", "seed", "result")
        }
        if isinstance(facts.get("result"), dict):
            facts |= {f"result: {key}": value for key, value in facts.pop("result").items()}
        body += [f"<h3>{html_text(label)}</h3>", _facts(facts)]
        shown = as_html(heuristic) if heuristic.provenance else in_words(heuristic)
        body += [f'<div class="wide">{shown}</div>']
        body += [_images(figures, f"heuristic {label}")]
    body += ["<h2>Settings</h2>", _facts(study.settings())]
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{_STYLE}</style>"
    )
    return "\n".join(['<!doctype html><html lang="en">', head, *body, "</html>\n"])


def _note(text: str) -> str:
    return f'<p class="note">{html_text(text)}</p>'


def _images(figures: list["Plot"], section: str) -> str:
    return "".join(
        f'<img alt="{html_text(plot.name)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(plot.svg).decode()}">'
        for plot in figures
        if plot.section == section
    )


def _facts(facts: dict[str, Any]) -> str:
    items = "".join(
        f"<dt>{html_text(key)}</dt><dd>{html_text(_plain(value))}</dd>"
        for key, value in facts.items()
    )
    return items and f"<dl>{items}</dl>"


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
