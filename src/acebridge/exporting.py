"""Writing a heuristic as a file that a team can read and commit."""

import os
import re
from os import PathLike
from pathlib import Path

from acebridge.heuristic.storage import HEURISTIC_FILE
from acebridge.solver import SIGNATURE, SIGNATURE_OF_SEARCH, Export, find_solver, solver_names
from acebridge.solving import HeuristicLike, as_heuristic
from acebridge.sources import ProblemLike, as_problem
from acebridge_problems import FileKind, InputError, check_writable, write_atomically

FORMULAS = ("text", "latex")
_HAND_WRITTEN = (".py", ".mzn", ".tex")
"""People write such files by hand, so only one that ends with `SIGNATURE` is replaced."""
_DATA_START = '{"written by": "ace export"'
_COMMENT_SIGNS = {"minizinc": "%", "latex": "%", "text": "%", "ace": ""}
"""Where it is not `#`."""
_DATA_FILE = FileKind("an earlier export", re.compile(re.escape(_DATA_START.encode())).match)
_TUNED_MODEL = FileKind(
    "an earlier export of a model", lambda old: SIGNATURE_OF_SEARCH.encode() in old
)
_OPENINGS = {
    "text": rb"([\w-]+\n)*(for .+\n)*( *(value )?(min|max|vote|veto|mandate): |plan m|from 0% )",
    "latex": rb"\\begin\{align\*\}",
    "minizinc": rb"(?s).*\nsolve\b",
}
"""What tells apart the exports that end with the same signature."""


def export(
    heuristic: HeuristicLike,
    to: str,
    out: str | PathLike[str],
    problem: ProblemLike | None = None,
    *,
    colours: int | None = None,
    numba: bool | None = None,
) -> None:
    """Write a heuristic as a file for another solver, or as a formula.

    Args:
        heuristic: A heuristic, its file, or its name or expression.
        to: The name of a solver, "text" or "latex".
        out: The file to write. A module's long data goes beside it, as `NAME.data.json`.
        problem: A Problem or an instance file, for an export that is made for one problem.
            For MiniZinc it may be your `.mzn` model, which is copied with a new solve item.
        colours: The number of colours, if `problem` is a DIMACS graph.
        numba: It has no effect, and is accepted for programs written for 0.1.0.
    """
    if to not in (targets := (*solver_names(), *FORMULAS)):
        raise InputError(f"cannot export to {to!r}; choose from {', '.join(targets)}")
    check_writable(out)
    for given in (heuristic, problem):
        if isinstance(given, str | PathLike) and _is_same_file(given, out):
            raise InputError(f"cannot write {out}: it is an input of this export")
    exported, suffix = as_heuristic(heuristic), Path(out).suffix.lower()
    sign = _COMMENT_SIGNS.get(to, "#") if is_named_as_code(out) or to == "minizinc" else ""
    if to == "minizinc" and isinstance(problem, str | PathLike) and _is_minizinc_model(problem):
        tuned = find_solver(to).export(exported, Export(model=Path(problem), out=Path(out)))
        write_atomically(out, tuned, _TUNED_MODEL)
        return
    ending = f"{sign} {SIGNATURE}" if sign else ""
    request = None
    if to == "text":
        text = f"{exported}\n"
    elif to == "latex":
        from acebridge.heuristic.algebra import as_latex

        text = as_latex(exported)
    else:
        described = None if problem is None else as_problem(problem, colours)
        request = Export(described, suffix, f"{Path(out).stem}.data.json")
        content = find_solver(to).export(exported, request)
        if isinstance(content, bytes):
            _write_model(to, Path(out), content, request)
            return
        text = content
    kind = _kind_of(to, text, ending)
    if request and request.data:
        kind.check(out)
        _write_data(Path(out), request)
    write_atomically(out, f"{text.rstrip()}\n\n\n{ending}\n" if ending else text, kind)


def _kind_of(to: str, text: str, ending: str) -> FileKind:
    """The earlier exports that this one may replace."""
    if to == "ace":
        return HEURISTIC_FILE
    first_line = re.escape(text.partition("\n")[0].encode())
    opening = _OPENINGS.get(to, b"" if ending else first_line)
    return FileKind(
        "an earlier export of this kind",
        lambda content: re.match(opening, content) and content.rstrip().endswith(ending.encode()),
    )


def _write_model(to: str, out: Path, content: bytes, request: Export) -> None:
    """A solver's model in its own format, and the files that go with it."""
    kind = FileKind("an earlier export of a model", lambda old: SIGNATURE.encode() in old)
    kind.check(out)
    if out.exists() and not out.is_file():
        raise InputError(f"cannot write {out}: this export needs other files beside a real file")
    for suffix, text in request.beside.items():
        write_atomically(out.with_name(out.stem + suffix), text, _kind_of(to, text, ""))
    write_atomically(out, content, kind)


def _write_data(out: Path, request: Export) -> None:
    path = out.with_name(request.data_name)
    if out.exists() and not out.is_file():
        raise InputError(f"cannot write {out}: this export needs a data file beside a real file")
    write_atomically(path, ",\n".join([_DATA_START, *request.data]) + "}\n", _DATA_FILE)


def is_named_as_code(path: str | PathLike[str]) -> bool:
    """Under its own name or, as a link, under its target's."""
    return any(
        Path(each).suffix.lower() in _HAND_WRITTEN for each in (path, os.path.realpath(path))
    )


def _is_minizinc_model(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".mzn"


def _is_same_file(one: str | PathLike[str], other: str | PathLike[str]) -> bool:
    return os.path.isfile(one) and os.path.isfile(other) and os.path.samefile(one, other)
