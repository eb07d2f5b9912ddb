"""Python modules that follow a heuristic without acebridge.

Such a module is our own source, cut down to what the heuristic uses, so it decides as we do.
"""

from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from textwrap import indent
from typing import Any, get_type_hints

import numpy as np

from acebridge.engine.program import program_fields
from acebridge.heuristic import Heuristic
from acebridge.kernel.metrics import METRICS
from acebridge.kernel.scoring import Op
from acebridge.kernel.state import State
from acebridge_exporters.standalone import plain
from acebridge_exporters.standalone.bundle import Bundle, Name
from acebridge_exporters.standalone.syntax import Specialiser, literal
from acebridge_problems import Problem

_INSTRUCTIONS = [f"acebridge.kernel.compiler.{name}" for name in ("words", "blocks", "record")]
_REPLACED = [f"acebridge.kernel.{name}" for name in ("struct", "loader", "powers")]
_SWITCHES = (
    "deliberates",
    "recognition",
    "has_history",
    "panel_size",
    "shortcut_share",
    "shortlist",
)
_COSTLY = ("needs_tightness", "needs_beliefs", "needs_components", "has_history")
_DATA = """
import numpy as np
from acebridge.heuristic.model import Advisor, Beliefs, Heuristic, Planner, Restarts, Rule
from acebridge.heuristic.model import Shortcut, Stage
from acebridge_problems import AllDifferent, Clause, Element, Linear, Opaque, Problem, Table
"""


def python_module(
    about: str,
    entry: str,
    heuristic: Heuristic,
    numba: bool | None = None,
    problem: Problem | None = None,
    also: Iterable[Heuristic] = (),
    propagates: bool = False,
) -> str:
    """The module's text. `about` is its docstring, and `entry` the source of its functions.

    `entry` may import from us, and call `learned_heuristic()` and `described_problem()`.
    `also` names any other heuristics that it scores with, and `propagates` says whether it calls
    `Scorer.propagate`. The heuristic's settings must be plain data.
    """
    heuristics = [heuristic, *also]
    programs = list(map(program_fields, heuristics))
    compiled = any(map(_is_costly, heuristics)) if numba is None else numba
    specialiser = Specialiser(
        _known(programs, propagates),
        () if compiled else ("compiled", "inline", "state_at"),
        () if heuristic.deliberates else ("s.work", "s.checks"),
    )
    data = _function("learned_heuristic", replace(heuristic, name="", provenance={}))
    if "described_problem" in entry:
        plain_problem = problem and replace(problem, symbols=[], symbolic=set(), origin=None)
        data += _function("described_problem", plain_problem)
    bundle = Bundle(_DATA + entry + data, specialiser.visit, (lambda n: n) if compiled else _plain)
    used = set().union(*(each.metrics() for each in heuristics))
    metrics = [metric for metric in METRICS if metric in used]
    glossary = "\n".join(f"{metric.name}: {metric.about}" for metric in metrics)
    for metric in metrics:
        bundle.add(Name(metric.function.__module__, metric.function.__name__))
    for module in _INSTRUCTIONS if compiled else ():
        bundle.add_module(module)
    needs = "numpy 2" + f" and numba {version('numba').rpartition('.')[0]}" * compiled
    return f'''"""{about}

It needs {needs}. acebridge {version("acebridge")} wrote it from its own source (MIT licence).
The heuristic comes first, and then the parts of the scorer that it uses.
"""

{commented(str(heuristic))}
#
{commented(glossary)}

{bundle.source()}'''


def commented(text: str) -> str:
    """Whatever the text holds, it stays a comment."""
    lines = ("".join(filter(str.isprintable, line)) for line in text.splitlines())
    return "\n".join(f"# {line}" for line in lines)


def _function(name: str, value: object) -> str:
    return f"\n\ndef {name}():\n{indent(f'return {literal(value)}', '    ')}\n"


def _is_costly(heuristic: Heuristic) -> bool:
    """Whether each node counts supports all over the problem, or each failure is replayed."""
    program = program_fields(heuristic)
    counts = any(m.subject == "variable" and "densities" in m.needs for m in heuristic.metrics())
    folds = bool(np.isin(program["operation"], [Op.VSUM, Op.VMAX]).any())
    return counts or folds or any(program.get(need) for need in _COSTLY)


def _known(programs: list[dict[str, Any]], propagates: bool) -> dict[str, str]:
    switches = [name for name in get_type_hints(State) if name.startswith("needs_")]
    off = [
        f"s.{name}" for name in (*switches, *_SWITCHES) if not any(p.get(name) for p in programs)
    ]
    for op in Op:
        if not any(op in program["operation"] for program in programs):
            off += [f"operation == Op.{op.name}", f"s.operation[step] == Op.{op.name}"]
    off += ["s.lane_bits", "command == Command.SEARCH"]
    off += [] if propagates else ["command == Command.PROPAGATE"]
    return dict.fromkeys(off, "False") | {
        "RULES": "{}",  # the catalogue would need every metric
        "PLANNERS": "{}",
        "layout == 'per-arc'": "True",  # both layouts give one tree
        "Path(__file__).parent.rglob('*.py')": "[Path(__file__)]",  # the kernel's source
    }


def _plain(name: Name) -> Name:
    if name.module in _REPLACED and hasattr(plain, name.name):
        return Name(plain.__name__, name.name)
    if name.module == "math" and name.name in ("exp", "log", "sqrt"):  # which raise, unlike numba's
        return Name("numpy", name.name)
    return name
