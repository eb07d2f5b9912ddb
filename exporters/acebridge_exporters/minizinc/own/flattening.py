"""Flattening a model once, with every array that a search may name, so that trying a search only
takes a new solve item."""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from acebridge_exporters.hosting.runs import Stopped, limit
from acebridge_exporters.minizinc.own.search import ModelSearch, written_part
from acebridge_exporters.minizinc.own.source import Source, call_of, spans, split
from acebridge_exporters.minizinc.running import milliseconds
from acebridge_problems import InputError
from acebridge_problems.files import read_bytes
from acebridge_problems.formats.flatzinc.program import program, run_minizinc

_PART = "acebridge_part"
"""An annotation of ours, by which we find a part again in the FlatZinc."""


@dataclass(frozen=True)
class Backend:
    """One of MiniZinc's solvers."""

    id: str
    command: tuple[str, ...]
    flags: frozenset[str]
    tags: frozenset[str]
    library: str

    @property
    def is_gecode(self) -> bool:
        return "gecode" in self.id


def backend_of(parameters: Any) -> Backend:
    if unknown := parameters.keys() - {"solver"}:
        raise InputError(f"minizinc takes only the parameter solver, not {min(unknown)}")
    return _backend(str(parameters.get("solver", "gecode")), program())


@cache
def _backend(name: str, minizinc: str) -> Backend:
    solvers = json.loads(run_minizinc(["--solvers-json"]))
    for solver in solvers:
        if name.lower() in (solver["id"].lower(), solver["id"].lower().rpartition(".")[2]):
            extra = solver.get("extraInfo", {})
            # The solver's own program starts far sooner than MiniZinc, which reads the file too.
            own = extra.get("executable") if solver.get("supportsFzn") else None
            command = (own,) if own else (minizinc, "--solver", solver["id"])
            flags, tags = frozenset(solver.get("stdFlags", ())), frozenset(solver.get("tags", ()))
            return Backend(solver["id"], command, flags, tags, extra.get("mznlib", ""))
    known = ", ".join(solver["id"] for solver in solvers)
    raise InputError(f"MiniZinc has no solver {name!r}; choose from {known}")


def solver_option(backend: Backend, folder: Path) -> str:
    """What follows `--solver`. Debian's Gecode 6.2 redefines two globals in a way that its MiniZinc
    rejects in any model that includes "globals.mzn", so it gets a mended copy in `folder`."""
    if backend.library != "-Ggecode" or not (_standard_folder() / "gecode/inverse.mzn").is_file():
        return backend.id
    library = shutil.copytree(_standard_folder() / "gecode", folder / "library")
    inverse = (library / "inverse.mzn").rename(library / "fzn_inverse.mzn")
    inverse.write_text(inverse.read_text().replace("predicate inverse(", "predicate fzn_inverse("))
    (library / "nvalue.mzn").unlink(missing_ok=True)  # MiniZinc then decomposes it
    solver = {"id": "mended", "name": "Gecode", "version": "6", "mznlib": str(library)}
    solver |= {"executable": backend.command[0]}
    configuration = solver | {"stdFlags": sorted(backend.flags), "tags": sorted(backend.tags)}
    (path := folder / "mended.msc").write_text(json.dumps(configuration))
    return str(path)


@cache
def _standard_folder() -> Path:
    return Path(json.loads(run_minizinc(["--config-dirs"]))["mznStdlibDir"])


@dataclass(frozen=True)
class Flat:
    """FlatZinc, with its solve item taken apart."""

    body: str
    goal: str
    own: tuple[str, ...]
    """The model's own annotations."""
    parts: dict[str, str]
    """The FlatZinc of each part that was asked for, by its MiniZinc."""

    @property
    def objective(self) -> str:
        return self.goal.partition(" ")[2]

    def array(self, kind: str, variables: str) -> str:
        return call_of(self.parts[array_part(kind, variables)])[1][0]

    def members(self, kind: str, variables: str) -> list[str]:
        listed = self.array(kind, variables)
        if not listed.startswith("["):
            declaration = re.compile(rf": {re.escape(listed)}\b[^;]*?= *(\[[^;]*\]);")
            listed = next(declaration.finditer(self.body))[1]
        return listed[1:-1].split(",")

    def text(self, source: Source, search: ModelSearch | None) -> str:
        """With that search, or else as written."""
        annotations = list(self.own)
        if search and self.parts:  # a model that flattening has refuted has none
            annotations = search.annotations(
                lambda number: self.parts[written_part(source, number)],
                self.array,
                lambda variables: len(self.members("int", variables)),
            )
        elif search:
            annotations = []
        return f"{self.body}solve {''.join(f':: {each} ' for each in annotations)}{self.goal};\n"


def array_part(kind: str, variables: str) -> str:
    return f"{kind}_search({variables}, input_order, indomain_min, complete)"


def flattened(
    source: Source,
    data: tuple[Path, ...],
    backend: Backend,
    parts: tuple[str, ...],
    seconds: float | None = None,
) -> Flat:
    """`parts` are annotations. Without a limit in `seconds`, the result is cached."""
    marks = [f"{_PART}({number}, {part})" for number, part in enumerate(parts)]
    annotation = "".join(f" :: {each} " for each in [*source.annotations, *marks]) + " "
    text = source.with_annotation(annotation, {path: path.resolve() for _, path in source.includes})
    text = f"annotation {_PART}(int: number, ann: part); " + text.removeprefix("\ufeff")
    stamps = tuple(file.stat().st_mtime_ns for file in data)
    flatten = _flatten if seconds is None else _flatten.__wrapped__
    return flatten(source.path, text, data, stamps, backend, parts, seconds)


@lru_cache(maxsize=16)
def _flatten(
    path: Path,
    text: str,
    data: tuple[Path, ...],
    stamps: tuple[int, ...],
    backend: Backend,
    parts: tuple[str, ...],
    seconds: float | None,
) -> Flat:
    with tempfile.TemporaryDirectory() as name:
        (model := Path(name, path.name)).write_text(text, "utf-8", "surrogateescape")
        options = ["--compile", "--no-output-ozn", "--output-mode", "dzn"]
        options += ["--solver", solver_option(backend, Path(name))]
        flat = Path(name, "flat.fzn")
        files = [str(file.absolute()) for file in (model, *data)]
        options += ["--time-limit", milliseconds(limit(seconds))]
        run_minizinc([*options, "--fzn", str(flat), *files])
        if not flat.exists():
            raise Stopped
        body, _, item = ("\n" + read_bytes(flat).decode(errors="replace")).rpartition("\nsolve ")
    item = item.strip().removesuffix(";")
    start = spans(item, r"\b(?:satisfy|minimize|maximize)\b")[0].stop
    own, found = [], {}
    for annotation in split(item[:start], "::"):
        name, arguments = call_of(annotation)
        if name == _PART:
            found[parts[int(arguments[0])]] = arguments[1]
        else:
            own.append(annotation)
    goal = " ".join(item[start:].split())
    objective = re.escape(goal.partition(" ")[2])
    if objective:  # the solver prints only the variables that are marked
        unmarked = rf"^(var .*: {objective})\b(?!.*\boutput_var\b)"
        body = re.sub(unmarked, r"\1 :: output_var ", body, count=1, flags=re.MULTILINE)
    return Flat(body + "\n", goal, tuple(own), found)
