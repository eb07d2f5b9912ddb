"""Learn search heuristics on small constraint problems and export them to your solver."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from acebridge.builders import Builder
    from acebridge.exporting import export
    from acebridge.heuristic import (
        Advisor,
        Dives,
        Heuristic,
        Lns,
        Neighbourhood,
        Phase,
        Restarts,
        Stage,
        parse_heuristic,
    )
    from acebridge.learning.api import Interrupted, learn
    from acebridge.learning.parameters import LearnerParameters
    from acebridge.learning.result import Learned
    from acebridge.solver import Options, Run
    from acebridge.solving import WrongAnswer, solve
    from acebridge.study.comparing import compare
    from acebridge.study.results import Study
    from acebridge_problems import InputError, Problem, parse_class

# Imported on first use, so that `ace --help` does not wait for numpy.
_HOMES = {
    "Advisor": "acebridge.heuristic",
    "Builder": "acebridge.builders",
    "Dives": "acebridge.heuristic",
    "Heuristic": "acebridge.heuristic",
    "InputError": "acebridge_problems",
    "Interrupted": "acebridge.learning.api",
    "Learned": "acebridge.learning.result",
    "LearnerParameters": "acebridge.learning.parameters",
    "Lns": "acebridge.heuristic",
    "Neighbourhood": "acebridge.heuristic",
    "Options": "acebridge.solver",
    "Phase": "acebridge.heuristic",
    "Problem": "acebridge_problems",
    "Restarts": "acebridge.heuristic",
    "Run": "acebridge.solver",
    "Stage": "acebridge.heuristic",
    "Study": "acebridge.study.results",
    "WrongAnswer": "acebridge.solving",
    "compare": "acebridge.study.comparing",
    "export": "acebridge.exporting",
    "learn": "acebridge.learning.api",
    "parse_class": "acebridge_problems",
    "parse_heuristic": "acebridge.heuristic",
    "solve": "acebridge.solving",
}
__all__ = [
    "Advisor",
    "Builder",
    "Dives",
    "Heuristic",
    "InputError",
    "Interrupted",
    "Learned",
    "LearnerParameters",
    "Lns",
    "Neighbourhood",
    "Options",
    "Phase",
    "Problem",
    "Restarts",
    "Run",
    "Stage",
    "Study",
    "WrongAnswer",
    "compare",
    "export",
    "learn",
    "parse_class",
    "parse_heuristic",
    "solve",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
