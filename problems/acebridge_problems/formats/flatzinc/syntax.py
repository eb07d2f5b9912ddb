"""The items of a FlatZinc text. Names are resolved as they are read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from acebridge_problems import limits
from acebridge_problems.errors import InputError
from acebridge_problems.formats.notation import quoted

_TOKEN = re.compile(
    r"""(?:\s++|%[^\r\n]*+|/\*.*?(?:\*/|\Z))*+
    ( \[ [\w\s,-]*+ \]  # most arrays hold only names and integers, and are split in one step
    | -?\d++ (?:\.\d++)? [eE][-+]?\d++ | -?\d++\.\d++ | -?\w++ | \.\. | ::
    | "(?:[^"\\\n]|\\.)*+"? | '[^'\n]*+'? | . | $ )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_INTEGER = re.compile(r"-?(?:(\d{1,30})|0x[0-9a-fA-F]{1,30}|0o[0-7]{1,30})", re.ASCII)
_FLOAT = re.compile(r"-?(?:\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|infinity)", re.ASCII)
_NAME = re.compile(r"[A-Za-z_]\w*|'.*'", re.ASCII)
_KINDS = ("int", "bool", "float")


class Set(NamedTuple):
    spans: tuple[range, ...]


class Annotation(NamedTuple):
    name: str
    arguments: tuple[Any, ...] = ()


@dataclass(eq=False)
class Declaration:
    """A variable, or an array of them."""

    name: str
    kind: str
    """int, bool, float or set."""
    domain: Set | None
    annotations: list[Annotation] = field(default_factory=list)
    value: Any = None
    """What it is equal to, if anything. For an array, the list of its cells."""


Value: TypeAlias = int | float | str | Set | Annotation | Declaration | list["Value"]


class Item(NamedTuple):
    """A constraint, or the solve item under the name of its goal."""

    name: str
    arguments: list[Value]
    annotations: list[Annotation]
    offset: int


class Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = _TOKEN.finditer(text)
        self._token, self._offset = "", 0
        self._values: dict[str, Value] = {"true": True, "false": False}
        self._listed = 0
        self.variables: list[Declaration] = []
        self.arrays: list[Declaration] = []
        self.constraints: list[Item] = []

    def line_of(self, offset: int) -> int:
        return len(self._text[: offset + 1].splitlines())

    def parse(self) -> Item:
        """Read the whole text, and return its solve item."""
        try:
            self._next()
            while not self._accept("solve"):
                self._item()
            offset, annotations = self._offset, self._annotations()
            goal = self._expect("satisfy", "minimize", "maximize")
            arguments = [] if goal == "satisfy" else [self._expression()]
            self._expect(";")
            if self._token:
                raise InputError(
                    f"{quoted(self._token)} follows the solve item, which must be last"
                )
        except InputError as error:
            raise InputError(f"line {self.line_of(self._offset)}: {error}") from None
        return Item(goal, arguments, annotations, offset)

    def _next(self) -> str:
        token, found = self._token, next(self._tokens, None)
        self._token, self._offset = (found[1], found.start(1)) if found else ("", len(self._text))
        return token

    def _accept(self, token: str) -> bool:
        if found := self._token == token:
            self._next()
        return found

    def _expect(self, *tokens: str) -> str:
        if self._token not in tokens:
            raise self._unexpected(" or ".join(map(repr, tokens)))
        return self._next()

    def _unexpected(self, wanted: str) -> InputError:
        if not self._token:
            return InputError("the file ends before its solve item does, so it may be cut off")
        return InputError(f"expected {wanted}, not {quoted(self._token)}")

    def _name(self) -> str:
        if not _NAME.fullmatch(self._token):
            raise self._unexpected("a name")
        return self._next()

    def _item(self) -> None:
        if self._accept("constraint"):
            offset, name = self._offset, self._name()
            self._expect("(")
            self.constraints.append(Item(name, self._list(")"), self._annotations(), offset))
            limits.CONSTRAINTS.check(len(self.constraints), "the problem")
        elif self._accept("predicate"):
            while self._token not in (";", ""):
                self._next()
        elif self._token in ("include", "output", "function", "enum"):
            raise InputError(f"{self._token} is MiniZinc and not FlatZinc; name such a file .mzn")
        else:
            self._declaration()
        self._expect(";")

    def _declaration(self) -> None:
        length = self._array_length() if self._accept("array") else None
        is_variable = self._accept("var")
        kind, domain = self._type()
        self._expect(":")
        if (name := self._name()) in self._values:
            raise InputError(f"{name} is declared twice")
        declared = Declaration(name, kind, domain, self._annotations())
        if self._token == "=" or not is_variable or length is not None:
            self._expect("=")
            declared.value = self._expression()
        cells = len(declared.value) if isinstance(declared.value, list) else None
        if cells != length:
            wanted = "one value" if length is None else f"a list of {length} values"
            raise InputError(f"{name} needs {wanted}")
        if is_variable and length is None:
            self.variables.append(declared)
            limits.VARIABLES.check(len(self.variables), "the problem")
            self._values[name] = declared
            return
        if is_variable:
            self.arrays.append(declared)
        self._values[name] = declared.value

    def _array_length(self) -> int:
        self._expect("[")
        indices = self._expression()
        self._expect("]")
        self._expect("of")
        match indices:
            case Set([range(start=1) as span]):
                return len(span)
        raise InputError("the indices of a FlatZinc array must be 1..n")

    def _type(self) -> tuple[str, Set | None]:
        is_set = self._accept("set")
        if is_set:
            self._expect("of")
        if self._token in _KINDS:
            kind, domain = self._next(), None
        elif _NAME.fullmatch(self._token) or self._token[:1] not in "{-0123456789":
            raise self._unexpected("a declaration, a constraint or the solve item")
        else:
            values = self._expression()
            if not isinstance(values, Set | float):
                raise InputError("a domain must be an interval or a set")
            kind, domain = ("int", values) if isinstance(values, Set) else ("float", None)
        return "set" if is_set else kind, domain

    def _annotations(self) -> list[Annotation]:
        found = []
        while self._accept("::"):
            if isinstance(annotation := self._expression(1, annotating=True), Annotation):
                found.append(annotation)
        return found

    def _list(self, closing: str, depth: int = 0, annotating: bool = False) -> list[Value]:
        items = []
        while not self._accept(closing):
            items.append(self._expression(depth + 1, annotating))
            if self._token != closing:
                self._expect(",", closing)
        return items

    def _expression(self, depth: int = 0, annotating: bool = False) -> Value:
        """A set or an interval of floats is only told from integers: it is read as one float."""
        limits.NESTING.check(depth, "an expression")
        token = self._token
        if token[:1] == "[" and len(token) > 1:
            words = [word.strip() for word in token[1:-1].split(",")]
            cells = [self._atom(word, annotating) for word in (words if words[-1] else words[:-1])]
            self._next()
            return self._counted(cells)
        if self._accept("["):
            return self._counted(self._list("]", depth, annotating))
        if self._accept("{"):
            return _set_of(self._counted(self._list("}", depth)))
        value = self._atom(token, annotating)
        self._next()
        if isinstance(value, Annotation) and self._accept("("):
            return Annotation(token, tuple(self._list(")", depth, annotating)))
        if isinstance(value, list):
            return self._cell(token, value) if self._token[:1] == "[" else self._counted(value)
        if self._accept(".."):
            last = self._expression(depth + 1)
            if isinstance(value, int) and isinstance(last, int):
                return Set((range(value, last + 1),))
            if not (isinstance(value, int | float) and isinstance(last, int | float)):
                raise InputError("an interval needs a number at each end")
            return 0.0
        return value

    def _cell(self, name: str, cells: list[Value]) -> Value:
        match self._expression(limits.NESTING.most - 1):
            case [int(index)] if 1 <= index <= len(cells):
                return cells[index - 1]
        raise InputError(f"an index of {name} must be an integer from 1 to {len(cells)}")

    def _counted(self, cells: list[Value]) -> list[Value]:
        self._listed += len(cells)
        limits.LISTED.check(self._listed, "the file")
        return cells

    def _atom(self, token: str, annotating: bool) -> Value:
        if token in self._values:
            return self._values[token]
        if found := _INTEGER.fullmatch(token):
            number = int(token, 10 if found[1] else 0)
            limits.MAGNITUDE.check(abs(number) + 1, f"the integer {quoted(token)}")
            return number
        if token.removeprefix("-").isdecimal():
            limits.MAGNITUDE.check(float("inf"), f"the integer {quoted(token)}")
        if _FLOAT.fullmatch(token):
            return float(token)
        if len(token) > 1 and token[0] == token[-1] == '"':
            return token[1:-1]
        if not _NAME.fullmatch(token):
            raise self._unexpected("a value")
        if not annotating:
            raise InputError(f"{quoted(token)} is not declared")
        return Annotation(token)


def _set_of(members: list[Value]) -> Set | float:
    if any(isinstance(member, float) for member in members):
        return 0.0
    numbers = [member for member in members if isinstance(member, int)]
    if len(numbers) < len(members):
        raise InputError("a set must hold numbers")
    spans: list[range] = []
    for number in sorted(set(numbers)):
        if spans and spans[-1].stop == number:
            spans[-1] = range(spans[-1].start, number + 1)
        else:
            spans.append(range(number, number + 1))
    return Set(tuple(spans))
