"""The variables of an XCSP3 instance, and the lists that name them."""

import itertools
import json
import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from acebridge_problems import limits
from acebridge_problems.decompose import Decomposer, Term, Var
from acebridge_problems.errors import InputError
from acebridge_problems.formats import notation
from acebridge_problems.formats.notation import INTEGER, Symbol, quoted
from acebridge_problems.model import Array, cell_names

_IDENTIFIER = re.compile(r"[^\W\d][^\s()\[\]{},%]*")
_DECLARATIONS = ("var", "array", "domain")
_INDEXED = re.compile(r"([^\[\]()]+)((?:\[[^\[\]]*\])+)")
_REPEATED = re.compile(r"([+-]?[0-9]+|\*)x([0-9]+)")
COLUMNS = "acebridge columns: "


class Variables:
    def __init__(self, decomposer: Decomposer, root: Element) -> None:
        self.problem = decomposer.problem
        self._declarations = notation.Declarations(decomposer)
        self._by_id: dict[str, list[Element]] = {}
        for node in root.iterfind(".//*[@id]"):
            self._by_id.setdefault(node.attrib["id"], []).append(node)
        self._symbols: set[str] = set()
        self._leaves: dict[str, Term] = {}
        self._sizes: dict[str, list[int]] = {}
        self._listed = 0

    def content(self, node: Element) -> Element:
        """The element that holds the content of `node`: itself, or the one that `as` names."""
        for _ in range(limits.NESTING.most):
            if (alias := node.get("as")) is None:
                return node
            named = self._by_id.get(alias, [])
            if len(named) != 1 or len(node) or (node.text or "").strip():
                raise InputError(f"as={alias!r} must name one other element, in place of content")
            if (node.tag in _DECLARATIONS) != (named[0].tag in _DECLARATIONS):
                raise InputError(f"as={alias!r} names a <{named[0].tag}> from a <{node.tag}>")
            node = named[0]
        raise InputError("the attributes `as` run in a circle")

    def declare(self, node: Element) -> None:
        if node.tag not in ("var", "array"):
            raise InputError(f"<{node.tag}> among the variables is not supported")
        name = notation.attribute(node, "id")
        if not _IDENTIFIER.fullmatch(name):
            raise InputError(f"{quoted(name)} is not an identifier")
        if name in self._sizes or isinstance(self._leaves.get(name), Var):
            raise InputError(f"variable {name} is declared twice")
        try:
            self._declare(name, node, self.content(node))
        except InputError as error:
            raise InputError(f"variable {name}: {error}") from None
        if sizes := self._sizes.get(name):
            cells = map(self._leaves.get, cell_names(name, list(map(range, sizes))))
            members = tuple(cell.x if isinstance(cell, Var) else -1 for cell in cells)
            self.problem.arrays[name] = Array(tuple(sizes), members)

    def read_columns(self, section: Element) -> None:
        """XCSP3 has no place for a user's data, so `write_xcsp3` keeps it in a note."""
        note = section.get("note", "")
        if note.startswith(COLUMNS):
            try:
                for name, column in json.loads(note.removeprefix(COLUMNS)).items():
                    self.problem.column(name, column.keys(), column.values())
            except (ValueError, AttributeError, RecursionError) as error:
                raise InputError(f"the columns in the note of <variables>: {error}") from None

    def _declare(self, name: str, node: Element, content: Element) -> None:
        kind = node.get("type", content.get("type", "integer"))
        if kind not in ("integer", "symbolic"):
            raise InputError(f"the type {kind!r} is not supported")
        if node.tag == "array":
            notation.check_attributes(node, "type", "as", "size", "startIndex")
            cells = self._cells(name, node, content)
        else:
            notation.check_attributes(node, "type", "as")
            cells = {name: notation.text_of(content)}
        for cell, text in cells.items():
            if kind == "integer":
                self._leaves[cell] = self._declarations.declare(cell, text)
                continue
            self.spend(len(symbols := text.split()))
            self._leaves[cell] = Var(self.problem.variable(cell, symbols))
            for symbol in set(symbols) - self._symbols:
                if INTEGER.fullmatch(notation.word(symbol)):
                    raise InputError(f"{symbol} is an integer, so it cannot be a symbol")
                self._symbols.add(symbol)
                self._leaves.setdefault(symbol, Symbol(self.problem.code(symbol)))

    def _cells(self, name: str, node: Element, content: Element) -> dict[str, str]:
        """The domain of each cell of an array, in order. A cell without one does not exist."""
        size = "".join(notation.attribute(node, "size").split())
        if not re.fullmatch(r"(\[[0-9]+\])+", size):
            raise InputError(f"the size {quoted(size)} is not like [3][4]")
        if node.get("startIndex", "0") != "0":
            raise InputError("the attribute startIndex of an array is not supported")
        sizes = self._sizes[name] = [notation.integer(n) for n in re.findall("[0-9]+", size)]
        limits.NESTING.check(len(sizes), "the array")
        cell_count = math.prod(max(n, 1) for n in sizes)
        limits.VARIABLES.check(len(self.problem.names) + cell_count, "the problem")
        cells = self._names(name + "[]" * len(sizes))
        if not len(content):
            return dict.fromkeys(cells, content.text or "")
        given: dict[str, str] = {}
        for part in notation.children(content):
            if part.tag != "domain":
                raise InputError(f"<{part.tag}> in an array is not supported")
            notation.check_attributes(part, "for", "as")
            for token in notation.attribute(part, "for").split():
                if token != "others" and not token.startswith(f"{name}["):
                    raise InputError(f"{quoted(token)} is not a part of this array")
                for cell in [token] if token == "others" else self._names(token):
                    if cell in given:
                        raise InputError(f"{cell} is given two domains")
                    given[cell] = notation.text_of(self.content(part))
        texts = ((cell, given.get(cell, given.get("others"))) for cell in cells)
        return {cell: text for cell, text in texts if text is not None}

    def spend(self, items: int) -> None:
        self._listed += items
        limits.LISTED.check(self._listed, "the file")

    def _axes(self, token: str) -> tuple[str, list[range], list[bool]]:
        """For `x[2][]`: the array, the indices on each axis, and which are not one number."""
        found = _INDEXED.fullmatch(token)
        if not found or found[1] not in self._sizes:
            raise InputError(f"undeclared variable {quoted(token)}")
        sizes, indices = self._sizes[found[1]], found[2][1:-1].split("][")
        if len(indices) != len(sizes):
            raise InputError(f"{quoted(token)} needs {len(sizes)} indices")
        axes = [notation.span(i) if i else range(n) for i, n in zip(indices, sizes, strict=True)]
        if any(axis.start < 0 or axis.stop > n for axis, n in zip(axes, sizes, strict=True)):
            raise InputError(f"undeclared variable {quoted(token)}, outside its array")
        return found[1], axes, [not INTEGER.fullmatch(index) for index in indices]

    def _names(self, token: str) -> list[str]:
        array, axes, _ = self._axes(token)
        self.spend(math.prod(map(len, axes)))
        return cell_names(array, axes)

    def tokens(self, text: str, gaps: bool = True) -> list[str]:
        """The items of a list, with `x[]` and `0x3` written out.

        `gaps` lets a compact form pass over the cells of an array that do not exist.
        """
        listed = notation.split(text)
        self.spend(len(listed))
        return [item for token in listed for item in self._written_out(token, gaps)]

    def _written_out(self, token: str, gaps: bool) -> list[str]:
        if token in self._leaves:
            return [token]
        if token[-1] == "]" and "(" not in token:
            names = self._names(token)
            compact = gaps and len(names) > 1
            return [name for name in names if name in self._leaves] if compact else names
        if repeated := _REPEATED.fullmatch(token):
            self.spend(times := notation.integer(repeated[2]))
            return [repeated[1]] * times
        return [token]

    def matrix(self, text: str) -> list[list[str]]:
        """The rows of `(a,b)(c,d)` or of `x[][]`, all of one length."""
        text = text.strip()
        if text.startswith("("):
            rows = [self.tokens(" ".join(row), gaps=False) for row in notation.rows(text)]
        else:
            rows = list(self._compact_rows(text))
        if len(set(map(len, rows))) != 1 or not rows[0]:
            raise InputError(f"the rows of {quoted(text)} are empty or differ in length")
        return rows

    def _compact_rows(self, text: str) -> Iterator[list[str]]:
        _, axes, spanning = self._axes(text)
        if sum(spanning) != 2:
            raise InputError(f"{quoted(text)} is not a matrix")
        width = len(list(itertools.compress(axes, spanning))[1])
        names = self._names(text)
        return (names[start : start + width] for start in range(0, len(names), width or 1))

    def term(self, text: str) -> Term:
        """A variable, a symbol, an integer or an expression."""
        if text in self._leaves:
            return self._leaves[text]
        if INTEGER.fullmatch(text):
            return notation.integer(text)
        return notation.parse_expression(text, self._operands, self.is_symbolic)

    def _operands(self, token: str) -> list[Term]:
        if token in self._symbols and isinstance(self._leaves[token], Var):
            raise InputError(f"{token} is both a variable and a symbol")
        if token in self._leaves:
            return [self._leaves[token]]
        if token[0] in "+-.0123456789":
            return [notation.integer(token)]
        if token in ("true", "false"):
            return [int(token == "true")]
        names = self._names(token)
        if missing := [name for name in names if name not in self._leaves]:
            raise InputError(f"undeclared variable {missing[0]}, which has no domain")
        return [self._leaves[name] for name in names]

    def is_symbolic(self, term: Term) -> bool:
        return term.x in self.problem.symbolic if isinstance(term, Var) else type(term) is Symbol
