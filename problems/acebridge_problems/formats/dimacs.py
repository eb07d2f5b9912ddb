"""DIMACS graphs, read as colouring problems."""

import io
import logging

from acebridge_problems import limits
from acebridge_problems.constraints import AllDifferent
from acebridge_problems.errors import InputError
from acebridge_problems.problem import Problem

# Comments, and the vertex weights and generator's notes of the DIMACS challenge format.
_IGNORED = {"n", "v", "d", "x"}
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
                weighted += len(fields) > 2
                if u == v:
                    loops.append(u + 1)
                else:
                    edges[u, v] = None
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
    _check_count(declared, listed, content, source)
    if weighted:
        _notice(f"{source}: ignored the weights on {weighted} edges")
    if loops:
        more = f" and {len(set(loops)) - 1} more" if len(set(loops)) > 1 else ""
        _notice(f"{source}: ignored the self-loop on vertex {loops[0]}{more}")
    return len(vertices), list(edges)


def _header(fields: list[str]) -> tuple[int, int]:
    if len(fields) != 3 or fields[0] not in ("edge", "edges", "col"):
        raise InputError("expected `p edge VERTICES EDGES` or `p col VERTICES EDGES`")
    vertices, edges = map(_natural, fields[1:])
    limits.VARIABLES.check(vertices, "the graph")
    return vertices, edges


def _edge(fields: list[str], vertices: list[int]) -> tuple[int, int]:
    if len(fields) not in (2, 3):
        raise InputError("an edge has two vertices, and at most a weight")
    u, v = sorted(map(_natural, fields[:2]))
    if u < 1 or v > len(vertices):
        raise InputError(f"vertices are numbered from 1 to {len(vertices)}")
    return vertices[u - 1], vertices[v - 1]


def _natural(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise InputError(f"{text[:20]!r} is not a whole number")
    return int(text)


def _check_count(declared: int, listed: int, content: bytes, source: str) -> None:
    """Published counts are often wrong, and some count each edge twice, so few are refused."""
    if listed >= declared or 2 * listed == declared:
        return
    counts = f"it lists {listed} of the {declared} edges that it declares"
    if not content.endswith((b"\n", b"\r")):
        raise InputError(f"the file seems truncated: {counts}, and its last line has no end")
    _notice(f"{source}: {counts}; check that the file is whole")


def _notice(message: str) -> None:
    logging.getLogger("acebridge").warning(message)
