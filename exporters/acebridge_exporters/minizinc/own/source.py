"""The little of a MiniZinc model's text that we read: its solve item, includes and arrays."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from acebridge_problems import InputError
from acebridge_problems.files import read_bytes

_OPENING = re.compile(r"%[^\n]*|/\*.*?(?:\*/|\Z)|'[^'\n]*'|[\"()]", re.DOTALL)
_IN_STRING = re.compile(r'\\\(|\\.|"', re.DOTALL)
_NAME = r"[A-Za-z]\w*"
_ARRAY = re.compile(rf"array\s*\[(.*?)\]\s*of\s+(.*?)(?<!:):\s*({_NAME})\s*(?:::[^=]*)?(=|$)", re.S)
_SET = re.compile(rf"(?:par\s+)?set\s+of\s+int\s*:\s*({_NAME})\s*=(.*)", re.DOTALL)


def masked(text: str) -> str:
    """The text with comments as spaces and quoted text as underscores, at the same places."""
    parts, place, depth = [], 0, 0
    interpolations: list[int] = []  # the depth of brackets at which each string goes on
    while found := _OPENING.search(text, place):
        token = found[0]
        parts.append(text[place : found.start()].replace("\ufeff", " "))
        place = found.end()
        depth += (token == "(") - (token == ")")
        if token == '"' or (token == ")" and interpolations and interpolations[-1] == depth):
            if token == ")":
                interpolations.pop()
            end = next((m for m in _IN_STRING.finditer(text, place) if m[0] in ('"', "\\(")), None)
            place = end.end() if end else len(text)
            if end and end[0] == "\\(":
                interpolations.append(depth)
                depth += 1
            parts.append("_" * (place - found.start()))
        elif token in "()":
            parts.append(token)
        else:
            parts.append(("_" if token.startswith("'") else " ") * len(token))
    return "".join(parts) + text[place:].replace("\ufeff", " ")


def spans(code: str, separator: str, start: int = 0, end: int | None = None) -> list[slice]:
    """The parts of masked text between those matches of `separator` that are in no bracket."""
    end = len(code) if end is None else end
    parts, depth = [], 0
    for found in re.compile(rf"([(\[{{])|([)\]}}])|{separator}").finditer(code, start, end):
        depth += bool(found[1]) - bool(found[2])
        if depth == 0 and not (found[1] or found[2]):
            parts.append(slice(start, found.start()))
            start = found.end()
    return [*parts, slice(start, end)]


def split(text: str, separator: str) -> list[str]:
    """The parts at the top level, each on one line and without comments. Empty ones are dropped."""
    code = masked(text)
    plain = "".join(" " if mask.isspace() else own for own, mask in zip(text, code, strict=True))
    return [" ".join(plain[span].split()) for span in spans(code, separator) if code[span].strip()]


def call_of(text: str) -> tuple[str, list[str]]:
    """The name and arguments of `name(...)`. Anything else has an empty name."""
    found = re.fullmatch(rf"({_NAME}) ?\((.*)\)", text, re.DOTALL)
    if not found or not is_balanced(found[2]):
        return "", []
    return found[1], split(found[2], ",")


def is_balanced(text: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[()\[\]{}]", masked(text)):
        depth += 1 if bracket in "([{" else -1
        if depth < 0:
            return False
    return depth == 0


class Array(NamedTuple):
    name: str
    index_sets: tuple[str, ...]
    """As text, in which named sets are replaced by their definitions."""
    is_variable: bool
    is_defined: bool
    """Its declaration gives its value."""


@dataclass
class Source:
    path: Path
    text: str
    annotation: slice | None = None
    """From the end of the word `solve` to the goal. None if the model has no solve item."""
    goal: str = "satisfy"
    arrays: list[Array] = field(default_factory=list)
    includes: list[tuple[slice, Path]] = field(default_factory=list)
    """Each quoted name in this file that is the user's own file, and that file."""

    @property
    def annotations(self) -> list[str]:
        return split(self.text[self.annotation], "::") if self.annotation else []

    @property
    def optimises(self) -> bool:
        return self.goal != "satisfy"

    def with_annotation(self, annotation: str, includes: dict[Path, Path] | None = None) -> str:
        """The text with this between `solve` and the goal, and any `includes` by new names."""
        if "\r\n" in self.text:
            annotation = annotation.replace("\n", "\r\n")
        end = slice(len(self.text), None)
        changes = [(self.annotation or end, annotation)]
        if self.annotation is None:
            changes = [(end, f"\nsolve{annotation}satisfy;\n")]
        if includes:
            for span, path in self.includes:
                changes.append((span, json.dumps(includes[path].as_posix(), ensure_ascii=False)))
        text = self.text
        for span, new in sorted(changes, key=lambda change: -change[0].start):
            text = text[: span.start] + new + text[span.stop or len(text) :]
        return text


def read_source(path: Path) -> Source:
    source, sets = Source(path, _text_of(path)), {}
    declarations = []
    for file, text, code, span in _items(path, source.text, {path.resolve()}):
        item = code[span]
        if re.match(r"solve\b", item):
            parts = spans(code, r"\b(?:satisfy|minimize|maximize)\b", span.start, span.stop)
            if file != path or len(parts) < 2:
                raise InputError(
                    f"{path}: its solve item must be whole and in this file, not {file}"
                )
            source.annotation = slice(span.start + len("solve"), parts[0].stop)
            source.goal = code[parts[0].stop : parts[1].start]
        elif file == path and (included := _included(file, text, code, span)):
            source.includes.append(included)
        elif found := _SET.fullmatch(item):
            sets[found[1]] = "".join(found[2].split())
        elif found := _ARRAY.match(item.rstrip()):
            declarations.append(found)
    for found in declarations:
        index_sets = ["".join(each.split()) for each in split(found[1], ",")]
        resolved = tuple(sets.get(each, each) for each in index_sets)
        is_variable = bool(re.match(r"var\b", found[2]))
        source.arrays.append(Array(found[3], resolved, is_variable, found[4] == "="))
    return source


def _text_of(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8", "surrogateescape")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _items(path: Path, text: str, seen: set[Path]) -> Iterator[tuple[Path, str, str, slice]]:
    """Each item of the file and of the user's files that it includes, from its first word."""
    code = masked(text)
    for span in spans(code, ";"):
        item = slice(span.stop - len(code[span].lstrip()), span.stop)
        yield path, text, code, item
        if (included := _included(path, text, code, item)) and included[1].resolve() not in seen:
            seen.add(included[1].resolve())
            yield from _items(included[1], _text_of(included[1]), seen)


def _included(path: Path, text: str, code: str, item: slice) -> tuple[slice, Path] | None:
    if found := re.compile(r"include\s*(_+)\s*").fullmatch(code, item.start, item.stop):
        name = slice(*found.span(1))
        if (file := path.parent / text[name][1:-1]).is_file():
            return name, file
    return None
