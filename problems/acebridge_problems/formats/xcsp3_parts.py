"""The parts of one XCSP3 constraint, read by name."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

from acebridge_problems.decompose import Condition, Term, call
from acebridge_problems.decompose.modeller import Modeller
from acebridge_problems.errors import InputError
from acebridge_problems.formats import notation
from acebridge_problems.formats.notation import REMARKS, quoted
from acebridge_problems.formats.xcsp3_variables import Variables
from acebridge_problems.terms import all_of, defined, negation, within

T = TypeVar("T")
_PARAMETER = re.compile(r"%([0-9]{1,9}|\.\.\.)")
_BULKY = ("supports", "conflicts", "transitions")
_RELATIONS = ("lt", "le", "ge", "gt", "eq", "ne")


class Parts:
    """A constraint, or with `arguments` a template. What is never read is refused by name."""

    def __init__(
        self, node: Element, variables: Variables, decomposer: Modeller, memo: dict[Hashable, Any]
    ) -> None:
        self.tag, self.variables, self.d, self._memo = node.tag, variables, decomposer, memo
        self.arguments: list[str] | None = None
        self._node = node
        self._parts: dict[str, list[Element]] = {}
        self._texts: dict[Element, str] = {}
        if len(node):
            for part in notation.children(node):
                self._parts.setdefault(part.tag, []).append(part)
                self._texts[part] = notation.text_of(variables.content(part))
        else:
            part = Element("function" if node.tag == "intension" else "list")
            self._parts[part.tag], self._texts[part] = [part], node.text or ""
        self._unread = {(part, "") for part in self._texts}
        self._unread |= {
            (part, a) for part in self._texts for a in set(part.attrib) - REMARKS - {"as"}
        }
        self._unread |= {(node, name) for name in set(node.attrib) - REMARKS}
        texts = [text for part, text in self._texts.items() if part.tag not in _BULKY]
        found = {name for text in texts for name in _PARAMETER.findall(text)}
        self.open_ended = "..." in found
        self.arity = 1 + max(map(int, found - {"..."}), default=-1)

    def check_all_read(self) -> None:
        if self._unread:
            tag, name = min((part.tag, name) for part, name in self._unread)
            what = f"the attribute {name} of <{tag}>" if name else f"<{tag}>"
            raise InputError(f"{what} is not supported here")

    def count(self, tag: str) -> int:
        return len(self._parts.get(tag, ()))

    def option(self, tag: str, name: str, default: str, at: int = 0) -> str:
        """An attribute of a part, or else of the constraint itself."""
        for node in (*self._parts.get(tag, [])[at : at + 1], self._node):
            if name in node.attrib:
                self._unread.discard((node, name))
                return node.attrib[name].strip()
        return default

    def choice(self, tag: str, name: str, *choices: str) -> str:
        """An attribute with one of a few values, of which the first is the default."""
        value = self.option(tag, name, choices[0]).lower()
        if value not in choices:
            raise InputError(f"{name}={value!r} is not supported")
        return value

    def start(self, tag: str = "list", name: str = "startIndex", at: int = 0) -> int:
        return notation.integer(self.option(tag, name, "0", at))

    def text(self, tag: str, at: int = 0) -> str:
        if at >= self.count(tag):
            raise InputError(f"<{tag}> is missing")
        part = self._parts[tag][at]
        self._unread.discard((part, ""))
        text = self._texts[part]
        return text if self.arguments is None or tag in _BULKY else self._filled(text)

    def _filled(self, template: str) -> str:
        arguments = self.arguments or []
        if len(arguments) < self.arity or (len(arguments) > self.arity and not self.open_ended):
            raise InputError(f"the template takes {self.arity} arguments, not {len(arguments)}")
        longest = max(map(len, arguments), default=0)
        self.variables.spend((len(template) + longest * template.count("%")) // 16)

        def argument(found: re.Match[str]) -> str:
            if found[1] != "...":
                return arguments[int(found[1])]
            before = template[: found.start()]
            self.variables.spend(len(arguments))
            separator = "," if before.count("(") > before.count(")") else " "
            return separator.join(arguments[self.arity :])

        return _PARAMETER.sub(argument, template)

    def shared(self, key: Hashable, build: Callable[[], T]) -> T:
        """What `build` gives, built once in the file for each key."""
        if key not in self._memo:
            self._memo[key] = build()
        value: T = self._memo[key]
        return value

    def tokens(self, tag: str, at: int = 0) -> list[str]:
        indexed = self.tag in ("element", "channel", "circuit", "minimumArg", "maximumArg")
        return self.variables.tokens(self.text(tag, at), gaps=not indexed)

    def parsed(self, tokens: Sequence[str], symbols: bool = False) -> list[Term]:
        """Terms, which are then required to have a value. With `symbols` they may all be such."""
        terms = [self.variables.term(token) for token in tokens]
        if self.d.problem.symbols:
            kinds = set(map(self.variables.is_symbolic, terms))
            if True in kinds and (False in kinds or not symbols):
                raise InputError("a symbol stands where an integer is needed")
        for term in terms:
            if (condition := defined(term)) != 1:
                self.d.post(condition)
        return terms

    def terms(self, tag: str = "list", at: int = 0, length: int | None = None) -> list[Term]:
        terms = self.parsed(self.tokens(tag, at))
        check_length(tag, terms, length)
        return terms

    def term(self, tag: str) -> Term:
        return self.terms(tag, length=1)[0]

    def words(self, tag: str) -> list[str]:
        return [notation.word(token) for token in self.text(tag).split()]

    def integers(self, tag: str) -> list[int]:
        """A list of integers and intervals, which is empty if the part is absent."""
        pieces = notation.spans(" ".join(self.tokens(tag))) if self.count(tag) else []
        self.variables.spend(sum(map(len, pieces)))
        return [value for piece in pieces for value in piece]

    def matrix(self, tag: str = "matrix") -> list[list[Term]]:
        return [self.parsed(row) for row in self.variables.matrix(self.text(tag))]

    def lists(self) -> list[list[Term]]:
        """Every <list>, all of one length."""
        first = self.terms()
        return [first, *(self.terms("list", k, len(first)) for k in range(1, self.count("list")))]

    def order(self) -> str:
        op = self.text("operator").strip().lower()
        if op not in _RELATIONS[:4]:
            raise InputError(f"the operator {quoted(op)} is not one of lt, le, ge and gt")
        return op

    def comparison(self, tag: str = "condition", at: int = 0) -> tuple[str, str]:
        """The operator and the operand of a condition such as `(le,10)`."""
        text = self.text(tag, at).strip()
        items = notation.split(text[1:-1], ",") if text[:1] + text[-1:] == "()" else []
        if len(items) != 2:
            raise InputError(f"expected a condition such as (le,10), not {quoted(text)}")
        return items[0].lower(), items[1]

    def condition(self, tag: str = "condition", at: int = 0) -> Condition:
        return self.relation(*self.comparison(tag, at))

    def relation(self, op: str, operand: str) -> Condition:
        if op in _RELATIONS:
            (other,) = self.parsed([operand])
            return lambda term: call(op, term, other)
        if op not in ("in", "notin"):
            raise InputError(f"unknown operator {quoted(op)} in a condition")
        pieces = value_set(operand)

        def inside(term: Term) -> Term:
            if len(pieces) == 1:  # two inequalities need no auxiliary variable
                return all_of([call("ge", term, pieces[0][0]), call("le", term, pieces[0][-1])])
            return within(term, pieces)

        return inside if op == "in" else lambda term: negation(inside(term))


def value_set(text: str) -> list[range]:
    """An integer, an interval, `{1,3}` or `set(1,3)`."""
    listed = re.fullmatch(r"\{(.*)\}|set\((.*)\)", text, re.DOTALL)
    return notation.spans((listed[1] or listed[2] or "").replace(",", " ") if listed else text)


def check_length(tag: str, items: Sequence[object], length: int | None) -> None:
    if length is not None and len(items) != length:
        raise InputError(f"<{tag}> has {len(items)} items where {length} are needed")
