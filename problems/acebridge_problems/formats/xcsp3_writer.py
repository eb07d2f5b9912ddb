"""Writing a Problem as XCSP3."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.sax.saxutils import quoteattr

from acebridge_problems.constraints import (
    ANY,
    AllDifferent,
    Clause,
    Constraint,
    Element,
    Linear,
    Opaque,
    Table,
)
from acebridge_problems.constraints.base import listed, tag
from acebridge_problems.constraints.linear import OPERATORS
from acebridge_problems.domains import Domain
from acebridge_problems.errors import InputError
from acebridge_problems.files import FileKind, PathLike, compressed, write_atomically
from acebridge_problems.formats.xcsp3_variables import COLUMNS
from acebridge_problems.lowering import lower
from acebridge_problems.model import Objective
from acebridge_problems.problem import Problem

_IDENTIFIER = re.compile(r"[A-Za-z]\w*", re.ASCII)
_CELL = re.compile(r"([A-Za-z]\w*)((?:\[(?:0|[1-9]\d{0,5})\])+)", re.ASCII)
XCSP3_FILE = FileKind(
    "an XCSP3 instance",
    re.compile(
        rb"""(?s)[^<\w]*(?:<!--.*?-->\s*|<[?!][^>]*>\s*)*+<instance\s[^>]*format=["']XCSP3"""
    ).match,
)


def write_xcsp3(problem: Problem, path: PathLike) -> None:
    """Write the file, compressed if `path` ends in .xz, .lzma, .gz or .bz2."""
    problem = lower(problem, set(map(type, problem.constraints)), _has_form)
    text = "\n".join(_Writer(problem).lines()) + "\n"
    write_atomically(path, compressed(text.encode(), Path(path)), XCSP3_FILE)


def _has_form(constraint: Constraint, domains: Sequence[Domain]) -> bool:
    return constraint.xcsp3(dict.fromkeys(constraint.scope, ""), domains) is not None


class _Writer:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.names = dict(enumerate(problem.names))
        self.taken = {name.partition("[")[0] for name in problem.names}
        self.declared: set[str] = set()
        self.symbols = [self._fresh(str(symbol)) for symbol in problem.symbols]
        self.symbolic = problem.symbolic
        numeric = (c for c in problem.constraints if isinstance(c, Element) or not c.primitive)
        if any(not self.symbolic.isdisjoint(c.scope) for c in numeric):
            self.symbolic = set()  # XCSP3 has no element or global constraint on symbols

    def lines(self) -> Iterator[str]:
        objective = self.problem.objective
        yield f'<instance format="XCSP3" type="{"COP" if objective else "CSP"}">'
        runs = itertools.groupby(range(len(self.names)), self._array_of)
        declarations = [line for array, xs in runs for line in self._declarations(array, list(xs))]
        yield f"  <variables{self._columns()}>"
        yield from (f"    {line}" for line in declarations)
        yield "  </variables>\n  <constraints>"
        for _, same in itertools.groupby(self.problem.constraints, self._relation_of):
            yield from (f"    {line}" for line in self._constraints(list(same)))
        yield "  </constraints>"
        if objective:
            yield "  " + tag("objectives", self._objective(objective))
        yield "</instance>"

    def _columns(self) -> str:
        columns = {
            name: {self.names[x]: number for x, number in column.items()}
            for name, column in self.problem.columns.items()
        }
        return f" note={quoteattr(COLUMNS + json.dumps(columns))}" if columns else ""

    def _objective(self, objective: Objective) -> str:
        scale, offset = int(objective.scale), int(objective.offset)
        if (scale, offset) != (objective.scale, objective.offset):
            raise InputError(f"{self.problem.name}: XCSP3 has no objective with fractions")
        term = self.names[objective.variable]
        if (scale, offset) != (1, 0):
            term = f"add(mul({scale},{term}),{offset})"
        return tag("maximize" if objective.maximise else "minimize", term)

    def _fresh(self, wanted: str) -> str:
        """An identifier like `wanted` that nothing else has."""
        base = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_")
        name = base = base if _IDENTIFIER.fullmatch(base) else f"v{base}"
        copies = 1
        while name in self.taken:
            copies += 1
            name = f"{base}_{copies}"
        self.taken.add(name)
        return name

    def _array_of(self, x: int) -> str | None:
        cell = _CELL.fullmatch(self.names[x])
        return cell[1] if cell and x not in self.symbolic and self.problem.domains[x] else None

    def _declarations(self, array: str | None, xs: list[int]) -> Iterator[str]:
        """Cells stay in an array only if reading it back gives the variables in this order."""
        if array and array not in self.declared:
            cells = [list(map(int, re.findall(r"\[(\d+)", self.names[x]))) for x in xs]
            sizes = [max(axis) + 1 for axis in zip(*cells, strict=False)]
            if array in self.problem.arrays and len(self.problem.arrays[array].shape) == len(sizes):
                sizes = list(map(max, sizes, self.problem.arrays[array].shape))
            even = all(len(cell) == len(sizes) for cell in cells)
            if even and cells == sorted(cells) and math.prod(sizes) <= 10_000 + 10 * len(xs):
                self.declared.add(array)
                yield from self._array(array, xs, sizes)
                return
        for x in xs:
            if not _IDENTIFIER.fullmatch(self.names[x]) or self.names[x] in self.declared:
                self.names[x] = self._fresh(self.names[x])
            self.declared.add(self.names[x])
            kind = ' type="symbolic"' if x in self.symbolic else ""
            yield f'<var id="{self.names[x]}"{kind}> {self._domain(x)} </var>'

    def _array(self, array: str, xs: list[int], sizes: list[int]) -> Iterator[str]:
        members: dict[str, list[int]] = {}
        for x in xs:
            members.setdefault(self._domain(x), []).append(x)
        opening = f'<array id="{array}" size="{"".join(f"[{size}]" for size in sizes)}">'
        if len(members) == 1 and len(xs) == math.prod(sizes):
            yield f"{opening} {self._domain(xs[0])} </array>"
            return
        yield opening
        for domain, group in members.items():
            yield f'  <domain for="{listed(self.names, group)}"> {domain} </domain>'
        yield "</array>"

    def _domain(self, x: int) -> str:
        domain = self.problem.domains[x]
        if isinstance(domain, range) and len(domain) > 2 and x not in self.symbolic:
            return f"{domain[0]}..{domain[-1]}"
        return " ".join(self._value(x, value) for value in domain)

    def _value(self, x: int, value: int) -> str:
        if value == ANY:
            return "*"
        return self.symbols[value] if x in self.symbolic else str(value)

    def _relation_of(self, c: Constraint) -> object:
        """Equal for neighbours that one group can state."""
        if isinstance(c, Table) and c.scope:
            return id(c.tuples), c.supports, [x in self.symbolic for x in c.scope]
        return "ne" if isinstance(c, AllDifferent) and len(c.scope) == 2 else object()

    def _constraints(self, same: list[Constraint]) -> Iterator[str]:
        first = same[0]
        if len(same) == 1:
            yield self._constraint(first, [self.names[x] for x in first.scope])
            return
        yield "<group>"
        yield "  " + self._constraint(first, [f"%{place}" for place in range(len(first.scope))])
        yield from (f"  <args> {listed(self.names, c.scope)} </args>" for c in same)
        yield "</group>"

    def _constraint(self, c: Constraint, names: list[str]) -> str:
        scope = " ".join(names)
        match c:
            case Opaque():
                raise InputError(f"{self.problem.name}: its {c.kind} constraint has no XCSP3 form")
            case _ if not names:
                return tag("intension", f"eq(1,{int(c.allows(()))})")
            case Table():
                tuples = tag("supports" if c.supports else "conflicts", self._tuples(c))
                return tag("extension", f"{tag('list', scope)} {tuples}")
            case AllDifferent() if len(names) == 2:
                return tag("intension", f"ne({','.join(names)})")
            case AllDifferent():
                return tag("allDifferent", scope)
            case Clause():
                literals = [
                    f"{'eq' if equal else 'ne'}({name},{self._value(x, value)})"
                    for name, x, value, equal in zip(names, c.scope, c.values, c.equal, strict=True)
                ]
                either = f"or({','.join(literals)})" if len(literals) > 1 else literals[0]
                return tag("intension", either)
            case Linear():
                coefficients = tag("coeffs", " ".join(map(str, c.coefficients)))
                condition = tag("condition", f"({OPERATORS[c.relation]},{c.bound})")
                return tag("sum", f"{tag('list', scope)} {coefficients} {condition}")
            case Element():
                items = f'<list startIndex="{c.start}"> {" ".join(names[2:])} </list>'
                return tag("element", f"{items} {tag('index', names[0])} {tag('value', names[1])}")
        written = c.xcsp3(self.names, self.problem.domains)
        if written is None:
            raise InputError(f"{self.problem.name}: {type(c).__name__} has no XCSP3 form")
        return written

    def _tuples(self, table: Table) -> str:
        rows = table.tuples.tolist()
        if len(table.scope) == 1:
            x = table.scope[0]
            if [ANY] in rows:
                return self._domain(x)
            return " ".join(self._value(x, value) for value in sorted({row[0] for row in rows}))
        return "".join(f"({','.join(map(self._value, table.scope, row))})" for row in sorted(rows))
