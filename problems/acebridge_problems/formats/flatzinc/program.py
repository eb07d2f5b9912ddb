"""The `minizinc` program, which flattens a model and its data."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from acebridge_problems import limits
from acebridge_problems.errors import InputError
from acebridge_problems.files import read_bytes, write_errors
from acebridge_problems.formats.flatzinc.model import FlatModel, MiniZincModel
from acebridge_problems.formats.flatzinc.reader import read_flatzinc

_LIBRARY = Path(__file__).with_name("library.mzn")
_FILE_MARK = "%%% "


def program() -> str:
    if (path := shutil.which("minizinc")) is None:
        raise InputError("minizinc is not on the PATH; install it, as with `apt install minizinc`")
    return path


def run_minizinc(arguments: Sequence[str]) -> str:
    """What the program prints, as a JSON message on each line. Its error is raised in one line."""
    try:
        done = subprocess.run(
            [program(), "--json-stream", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limits.FLATTENING_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"MiniZinc is past the limit of {limits.FLATTENING_SECONDS} s") from None
    if done.returncode:
        raise InputError(f"MiniZinc: {' '.join(_error(done).split())[:400]}")
    return done.stdout


def _error(done: subprocess.CompletedProcess[str]) -> str:
    """MiniZinc reports an error in a model as JSON, and any other on its standard error."""
    start = done.stdout.find('{"type": "error"')
    try:
        error = json.JSONDecoder(strict=False).raw_decode(done.stdout, max(start, 0))[0]
    except ValueError:
        return done.stderr.strip() or f"it ended with status {done.returncode}"
    text = f"{error.get('what', 'error')}: {error.get('message', '')}"
    # An error inside the library is best told by the line of the model that led there.
    place = next((step.get("location") for step in error.get("stack", ())), error.get("location"))
    if place and place.get("filename"):
        return f"{Path(place['filename']).name}, line {place.get('firstLine')}: {text}"
    return text


def flatten(source: MiniZincModel, solver: str | None = None) -> bytes:
    """The FlatZinc for that solver, or by default with the globals that a Problem keeps whole."""
    files = [Path(file) for file in (source.model, *source.data)]
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} is not a file")
    with write_errors(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
        flat = Path(folder, "flat.fzn")
        options = ["--compile", "--no-output-ozn", "--output-mode", "dzn", "--fzn", str(flat)]
        options += ["--solver", solver or str(_configuration(Path(folder)))]
        run_minizinc([*options, *(str(file.absolute()) for file in files)])
        return read_bytes(flat)


def _configuration(folder: Path) -> Path:
    """MiniZinc wants a solver's library as a folder with a file for each predicate."""
    library = folder / "library"
    library.mkdir()
    for part in _LIBRARY.read_text("utf-8").split(_FILE_MARK)[1:]:
        name, _, text = part.partition("\n")
        (library / name).write_text(text, "utf-8")
    solver = {"id": "acebridge", "name": "acebridge", "version": "1", "mznlib": str(library)}
    solver["executable"] = program()  # it is never run, but a solver without one is not listed
    (path := folder / "acebridge.msc").write_text(json.dumps(solver), "utf-8")
    return path


def read_minizinc(source: MiniZincModel, solver: str | None = None) -> FlatModel:
    """A model with its data. For `solver`, see `flatten`."""
    try:
        problem = read_flatzinc(flatten(source, solver))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    problem.name, problem.source = str(source), source
    return problem
