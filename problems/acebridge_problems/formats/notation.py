"""The text inside XCSP files: integers, intervals, tuples and functional expressions."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from acebridge_problems import limits
from acebridge_problems.constraints import ANY
from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.domains import Domain, Integers, domain_of
from acebridge_problems.errors import InputError
from acebridge_problems.terms import ASSOCIATIVE, Term, Var, call, within

INTEGER = re.compile(r"[+-]?[0-9]+")
REMARKS = frozenset({"id", "class", "note"})
"""Attributes that any element may have, and that do not change its meaning."""
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"
_TOKEN = re.compile(r"[^\s(),]+(?:\s*\()?|\S")


class Symbol(int):
    """The code of a symbolic value."""


def parse_xml(content: bytes) -> Element:
    limits.XML_ELEMENTS.check(content.count(b"<") - content.count(b"</"), "the file")
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError("XML entity declarations are not supported")
    parser = ElementTree.XMLParser()
    content = content.lstrip()
    try:
        for start in range(0, len(content), 2**22):  # in pieces, so that Ctrl-C is heard
            parser.feed(content[start : start + 2**22])
        root: Element = parser.close()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"the XML is truncated or malformed ({error})") from None
    return root


def attribute(node: Element, name: str) -> str:
    if not (value := node.get(name, "").strip()):
        raise InputError(f"<{node.tag}> lacks its attribute {name}")
    return value


def check_attributes(node: Element, *known: str) -> None:
    """Refuse any attribute that is neither known nor a remark."""
    for name in node.attrib:
        if name not in known and name not in REMARKS and not name.startswith(_SCHEMA_HINT):
            raise InputError(f"the attribute {name} of <{node.tag}> is not supported")


def text_of(node: Element) -> str:
    if len(node):
        raise InputError(f"<{node[0].tag}> inside <{node.tag}> is not supported")
    return node.text or ""


def children(node: Element) -> list[Element]:
    """The elements inside one that has no text of its own."""
    for text in (node.text, *(child.tail for child in node)):
        if text and not text.isspace():
            raise InputError(f"stray text {quoted(text)} in <{node.tag}>")
    return list(node)


def quoted(text: str) -> str:
    shown = " ".join(text[:400].split())
    return repr(shown if len(shown) <= 60 else shown[:57] + "...")


def notice(source: str, message: str) -> None:
    logging.getLogger("acebridge").warning("%s: %s", source, message)


def word(text: str) -> str:
    """A symbol or a state. Punctuation in one is a separator that XCSP3 does not have there."""
    if not all(part and f"_{part}".isidentifier() for part in text.replace(".", "-").split("-")):
        raise InputError(
            f"{quoted(text)} is not one symbol or state; "
            "separate them by spaces in a list, and by commas in a tuple"
        )
    return text


def integer(text: str) -> int:
    if not INTEGER.fullmatch(text.strip()):
        raise InputError(f"{quoted(text)} is not an integer")
    value = int(text) if len(text.strip()) < 30 else 10**30
    limits.MAGNITUDE.check(abs(value) + 1, f"the integer {quoted(text)}")
    return value


def span(text: str) -> range:
    """An integer or an interval such as `2..5`."""
    low, dots, high = text.partition("..")
    first, last = integer(low), integer(high if dots else low)
    if first > last:
        raise InputError(f"the interval {text} runs backwards")
    return range(first, last + 1)


def spans(text: str) -> list[range]:
    return [span(token) for token in re.sub(r"\s*\.\.\s*", "..", " ".join(text.split())).split()]


@dataclass
class Declarations:
    """Declares variables from the text of their domains."""

    decomposer: Decomposer
    _parsed: dict[str, tuple[Domain, list[range]]] = field(default_factory=dict)
    _values: int = 0

    def declare(self, name: str, text: str) -> Var:
        if text not in self._parsed:
            self._parsed[text] = self._domain(spans(text))
        domain, pieces = self._parsed[text]
        problem = self.decomposer.problem
        x = problem.variable(name, ())
        problem.domains[x] = domain
        if pieces:
            self.decomposer.post(within(Var(x), pieces))
        return Var(x)

    def _domain(self, pieces: list[range]) -> tuple[Domain, list[range]]:
        """A domain too wide to list is its hull, and then a constraint keeps it to its pieces."""
        if len(pieces) == 1:
            return pieces[0], []
        if (size := sum(map(len, pieces))) > limits.DOMAIN_SIZE.most:
            return range(min(p.start for p in pieces), max(p.stop for p in pieces)), pieces
        self._values += size
        limits.LISTED.check(self._values, "the file")
        return domain_of(value for piece in pieces for value in piece), []


def split(text: str, separator: str = " ") -> list[str]:
    """The parts between separators (commas, or else white space) that no bracket encloses."""
    if "(" not in text and "{" not in text:
        return text.split() if separator == " " else [part.strip() for part in text.split(",")]
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[(){}]|\s++(?!\()" if separator == " " else r"[(){},]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth == 0 and mark[0] not in "(){}":
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    parts.append(text[start:].strip())
    return [part for part in parts if part or separator != " "]


def rows(text: str) -> Iterator[list[str]]:
    """The items of each tuple in `(a,b)(c,d)`."""
    text = text.strip()
    if text and (text[0], text[-1]) != ("(", ")"):
        raise InputError(f"expected tuples such as (a,b)(c,d), not {quoted(text)}")
    for row in re.split(r"\)\s*\(", text[1:-1]) if text else ():
        if not all(items := split(row, ",")):
            raise InputError(f"the tuple {quoted(f'({row})')} has an empty item")
        yield items


def integer_tuples(text: str, arity: int, bars: bool = False) -> Integers:
    """Tuples written `(1,2)(3,*)`, or with `bars` as `1 2|3 4`."""
    value = r"(?:[+-]?[0-9]{1,18}+|\*)"
    if bars:
        row = rf"\s*+{value}(?:\s++{value}){{{arity - 1}}}\s*+(?:\||\Z)"
    else:
        row = rf"\s*+\(\s*+{value}(?:\s*+,\s*+{value}){{{arity - 1}}}\s*+\)"
    good = re.match(rf"(?:{row})*+\s*", text, re.ASCII)
    assert good is not None
    if good.end() < len(text):
        rest = quoted(text[good.end() : good.end() + 30])
        raise InputError(f"expected a tuple of {arity} integers at {rest}")
    numbers = text.translate(str.maketrans("(),|", "    ")).replace("*", str(ANY)).strip()
    if not numbers:
        return np.empty((0, arity), dtype=np.int64)
    return np.fromstring(numbers, dtype=np.int64, sep=" ").reshape(-1, arity)


@dataclass
class _Open:
    """An operator whose closing bracket is still to come."""

    op: str
    args: list[Term] = field(default_factory=list)
    sets: int = 0


def parse_expression(
    text: str, leaves: Callable[[str], Sequence[Term]], symbolic: Callable[[Term], bool]
) -> Term:
    """An expression such as `eq(add(x,1),y)`. `leaves` reads what is not an operator."""
    stack = [_Open("")]
    after_operand = False
    for token in _TOKEN.findall(text):
        top = stack[-1]
        empty_set = top.op == "set" and not top.args
        if token == ")" and len(stack) > 1 and (after_operand or empty_set):
            _close(stack.pop(), stack[-1], symbolic)
        elif token == "," and len(stack) > 1 and after_operand and not top.sets:
            pass
        elif token in "()," or after_operand:
            raise InputError(f"unexpected {quoted(token)} in the expression {quoted(text)}")
        elif token[-1] == "(":
            stack.append(_Open(token[:-1].strip().lower()))
            limits.BRACKETS.check(len(stack), "an expression")
        else:
            top.args.extend(leaves(token))
        after_operand = token[-1] not in "(,"
    if len(stack) > 1 or len(stack[0].args) != 1:
        raise InputError(f"{quoted(text)} is not one whole expression")
    return stack[0].args[0]


def _close(inner: _Open, outer: _Open, symbolic: Callable[[Term], bool]) -> None:
    if inner.op == "set":
        if outer.op not in ("in", "notin") or len(outer.args) != 1:
            raise InputError("set() can only be the second operand of in or notin")
        outer.args += inner.args
        outer.sets += 1
        return
    if inner.op in ("in", "notin") and not inner.sets:
        raise InputError(f"the second operand of {inner.op} must be a set()")
    if inner.op == "ne" and len(inner.args) > 2:
        raise InputError(
            f"ne on {len(inner.args)} terms means 'all different' to XCSP3's checker but 'not all "
            "equal' to PyCSP3; write <allDifferent> or and(ne(a,b),...), or else not(eq(a,b,c))"
        )
    kinds = set(map(symbolic, inner.args))
    if True in kinds and (False in kinds or inner.op not in ("eq", "ne", "in", "notin")):
        raise InputError(f"{inner.op} is given a symbol where it needs an integer")
    if inner.op == outer.op and inner.op in ASSOCIATIVE:
        outer.args += inner.args
    else:
        outer.args.append(call(inner.op, *inner.args))
