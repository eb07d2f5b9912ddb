"""DIMACS graphs, read as colouring problems."""

import io
import re

from acebridge_problems import limits
from acebridge_problems.constraints import AllDifferent
from acebridge_problems.errors import InputError
from acebridge_problems.formats.notation import notice
from acebridge_problems.problem import Problem

# The generator's notes of the DIMACS challenge format: coordinates, dimension and parameters.
_IGNORED = {"v", "d", "x"}
_WEIGHT = re.compile(r"[+-]?[0-9.]+(e[+-]?[0-9]+)?")
_COMMENTS = ("c", "#", "%")


def read_dimacs(content: bytes, source: str, colours: int | None) -> Problem:
    """Vertex i is the variable `vi`, with the values 0 to `colours` - 1."""
    vertices, edges = _graph(content, source)
    if colours is None:
        raise InputError("a graph needs a number of colours (--colours K)")
    if colours < 1:
        raise InputError(f"the number of colours must be at least 1, not {colours}")
    limits.DOMAIN_SIZE.check(colours, "the number of colours")
    names = [f"v{vertex + 1}" for vertex in range(vertices)]
    return Problem("", names, [range(colours)] * vertices, list(map(AllDifferent, edges)))


def _graph(content: bytes, source: str) -> tuple[int, list[tuple[int, int]]]:
    vertices: list[int] | None = None
    edges: dict[tuple[int, int], None] = {}
    loops: list[int] = []
    declared = listed = weighted = 0
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(lines, 1):
        kind, *fields = line.lower().split() or ["c"]
        try:
            if kind == "e" and vertices is not None:
                u, v = _edge(fields, vertices)
                listed += 1
                weighted += _weights(fields[2:])
                if u == v:
                    loops.append(u + 1)
                else:
                    edges[u, v] = None
            elif kind == "n" and vertices is not None:
                weighted += _weights(fields[1:])
            elif kind == "p" and vertices is None:
                count, declared = _header(fields)
                vertices = list(range(count))
            elif not kind.startswith(_COMMENTS) and (vertices is None or kind not in _IGNORED):
                if "\0" in line:
                    raise InputError("this is not UTF-8 text; save the graph as that")
                expected = "`p edge VERTICES EDGES`" if vertices is None else "`e U V`"
                raise InputError(f"expected {expected} of a DIMACS graph")
        except InputError as error:
            raise InputError(f"line {number}, {line.strip()[:40]!r}: {error}") from None
    if vertices is None:
        raise InputError("not a DIMACS graph: it has no line `p edge VERTICES EDGES`")
    limits.CONSTRAINTS.check(len(edges), "the graph")
    _check_count(declared, listed, len(edges) + len(set(loops)), content, source)
    if weighted:
        notice(source, f"ignored the weights on {weighted} edges or vertices")
    if loops:
        more = f" and {len(set(loops)) - 1} more" if len(set(loops)) > 1 else ""
        notice(source, f"ignored the self-loop on vertex {loops[0]}{more}")
    return len(vertices), list(edges)


def _header(fields: list[str]) -> tuple[int, int]:
    if len(fields) != 3 or fields[0] not in ("edge", "edges", "col"):
        raise InputError("expected `p edge VERTICES EDGES` or `p col VERTICES EDGES`")
    vertices, edges = map(_natural, fields[1:])
    limits.VARIABLES.check(vertices, "the graph")
    return vertices, edges


def _edge(fields: list[str], vertices: list[int]) -> tuple[int, int]:
    if len(fields) < 2:
        raise InputError("an edge has two vertices")
    u, v = sorted(map(_natural, fields[:2]))
    if u < 1 or v > len(vertices):
        raise InputError(f"vertices are numbered from 1 to {len(vertices)}")
    return vertices[u - 1], vertices[v - 1]


def _weights(fields: list[str]) -> int:
    """How many weights end the line, which is at most one."""
    if len(fields) > 1 or not all(map(_WEIGHT.fullmatch, fields)):
        raise InputError("only one number, a weight, may follow the vertices")
    return len(fields)


def _natural(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise InputError(f"{text[:20]!r} is not a whole number")
    return int(text)


def _check_count(declared: int, listed: int, distinct: int, content: bytes, source: str) -> None:
    """Published counts are often wrong, so only a file that also ends abruptly is refused."""
    if declared in (listed, distinct):
        return
    counts = f"it lists {listed} edges and declares {declared}"
    if listed < declared and not content.endswith((b"\n", b"\r")):
        raise InputError(f"the file seems truncated: {counts}, and its last line has no end")
    notice(source, f"{counts}; check that the file is whole")
