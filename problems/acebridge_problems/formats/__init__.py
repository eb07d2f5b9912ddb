"""Instance files: XCSP3, XCSP 2.1, FlatZinc and DIMACS graphs, plain or compressed."""

import re
from collections.abc import Sequence
from pathlib import Path

from acebridge_problems.errors import InputError
from acebridge_problems.files import PathLike, read_bytes, uncompressed_name
from acebridge_problems.formats.dimacs import read_dimacs
from acebridge_problems.formats.flatzinc.model import MiniZincModel
from acebridge_problems.formats.flatzinc.program import read_minizinc
from acebridge_problems.formats.flatzinc.reader import read_flatzinc
from acebridge_problems.formats.notation import parse_xml
from acebridge_problems.formats.xcsp2 import read_xcsp2
from acebridge_problems.formats.xcsp3 import read_xcsp3
from acebridge_problems.formats.xcsp3_writer import write_xcsp3
from acebridge_problems.problem import Problem

__all__ = ["instance_files", "read_problem", "write_xcsp3"]

_XML_SUFFIXES = (".xml", ".xcsp", ".xcsp3")
_GRAPH_SUFFIXES = (".col", ".dimacs")
_SUFFIXES = (*_XML_SUFFIXES, *_GRAPH_SUFFIXES, ".fzn")
DATA_SUFFIXES = (".dzn", ".json")
_XML_START = re.compile(rb"[\s\x00\xef\xbb\xbf\xfe\xff]*<")
_GRAPH_HEADER = re.compile(rb"(?:^|[\r\n\xbf])[ \t]*+p[ \t]++(?:edges?|col)\b", re.IGNORECASE)


def read_problem(path: PathLike, colours: int | None = None) -> Problem:
    """Read an instance, which is named after its file. `colours` matters only for a graph."""
    file = Path(path)
    if file.suffix.lower() == ".mzn":
        return read_minizinc(MiniZincModel(file))
    try:
        if file.suffix.lower() == ".dzn":
            raise InputError("it is data for MiniZinc; name its model, a .mzn file, before it")
        content = read_bytes(file)
        if not content or content.isspace():
            raise InputError("the file is empty")
        suffix = uncompressed_name(file).suffix.lower()
        if suffix == ".fzn":
            problem: Problem = read_flatzinc(content)
        elif _XML_START.match(content) or suffix in _XML_SUFFIXES:
            problem = _read_xml(content, str(path))
        elif suffix in _GRAPH_SUFFIXES or _GRAPH_HEADER.search(content):
            problem = read_dimacs(content, str(path), colours)
        else:
            raise InputError(
                "the file is of no known format: it is not XCSP, which is XML, its name does not "
                "end in .fzn or .mzn, and it has no line `p edge VERTICES EDGES`, which a graph "
                "starts with"
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    problem.name = file.name
    return problem


def _read_xml(content: bytes, source: str) -> Problem:
    root = parse_xml(content)
    if root.tag != "instance" or root.find("variables") is None:
        raise InputError("not an XCSP instance: it has no <instance> with <variables> inside")
    older = root.find("presentation") is not None or root.find("domains") is not None
    return read_xcsp2(root, source) if older else read_xcsp3(root)


def instance_files(folder: PathLike, more_suffixes: Sequence[str] = ()) -> list[Path]:
    """The instances that lie directly in `folder`, by name. Other files are passed over."""
    try:
        files = sorted(p for p in Path(folder).iterdir() if is_instance(p, more_suffixes))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    if not files:
        kinds = ", ".join([*_SUFFIXES, *more_suffixes])
        raise InputError(
            f"{folder}: no instance files ({kinds}, or those compressed) in the folder"
        )
    return files


def is_instance(path: Path, more_suffixes: Sequence[str] = ()) -> bool:
    known = uncompressed_name(path).name.lower().endswith((*_SUFFIXES, *more_suffixes))
    return known and not path.name.startswith(".") and not path.is_dir()
