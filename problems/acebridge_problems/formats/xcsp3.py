"""XCSP3 instances: the sections, blocks, groups and slides of a file."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

from acebridge_problems.decompose.modeller import Modeller
from acebridge_problems.errors import InputError
from acebridge_problems.formats import notation
from acebridge_problems.formats.notation import check_attributes
from acebridge_problems.formats.xcsp3_constraints import READERS
from acebridge_problems.formats.xcsp3_objective import read_objective
from acebridge_problems.formats.xcsp3_parts import Parts
from acebridge_problems.formats.xcsp3_variables import Variables
from acebridge_problems.problem import Problem

# Advice on how to search, which cannot change an answer.
_ANNOTATIONS = (
    "decision",
    "output",
    "varHeuristic",
    "valHeuristic",
    "filtering",
    "prepro",
    "search",
    "restarts",
)


def read_xcsp3(root: Element) -> Problem:
    _check_kind(root)
    reader = _Reader(root)
    objective = _objective(root)
    if objective is not None:
        reader.decomposer.become_compact()
    for section in root.iterfind("variables"):
        for node in notation.children(section):
            reader.variables.declare(node)
        reader.variables.read_columns(section)
    for number, node in enumerate(_constraints(root), 1):
        try:
            reader.read(node)
        except InputError as error:
            label = notation.quoted(node.attrib["id"]) if "id" in node.attrib else number
            raise InputError(f"constraint {label}, <{node.tag}>: {error}") from None
    problem = reader.decomposer.finish()
    if objective is not None:
        try:
            parts = Parts(objective, reader.variables, reader.decomposer, {})
            problem.objective = read_objective(parts)
        except InputError as error:
            raise InputError(f"the objective <{objective.tag}>: {error}") from None
    return problem


def _objective(root: Element) -> Element | None:
    objectives = root.findall("objectives/*")
    if len(objectives) > 1:
        raise InputError(f"it has {len(objectives)} objectives, and only one is supported")
    if not objectives and root.get("type", "").strip().upper() == "COP":
        raise InputError("its type is COP, but it has no objective")
    return objectives[0] if objectives else None


def _check_kind(root: Element) -> None:
    check_attributes(root, "format", "type")
    if (version := root.get("format", "XCSP3")).replace(" ", "").upper() != "XCSP3":
        raise InputError(f"the format {notation.quoted(version)} is not supported")
    kind = root.get("type", "CSP").strip().upper()
    if kind not in ("CSP", "COP"):
        shown = notation.quoted(kind)
        raise InputError(f"problems of type {shown} are not supported, only CSP and COP")
    for section in notation.children(root):
        if section.tag not in ("variables", "constraints", "objectives", "annotations"):
            raise InputError(f"the section <{section.tag}> is not supported")
        # With one objective, it makes no difference how several would be combined.
        check_attributes(section, *(["combination"] if section.tag == "objectives" else []))
        for node in notation.children(section):
            if section.tag == "annotations" and node.tag not in _ANNOTATIONS:
                raise InputError(f"the annotation <{node.tag}> is not supported")


def _constraints(root: Element) -> Iterator[Element]:
    """The constraints, groups and slides in order, out of their blocks."""
    waiting = root.findall("constraints")[::-1]
    while waiting:
        node = waiting.pop()
        if node.tag in ("constraints", "block"):
            check_attributes(node)
            waiting.extend(reversed(notation.children(node)))
        else:
            yield node


class _Reader:
    def __init__(self, root: Element) -> None:
        self.decomposer = Modeller(Problem())
        self.variables = Variables(self.decomposer, root)
        self._memo: dict[Hashable, Any] = {}

    def read(self, node: Element) -> None:
        if node.tag not in ("group", "slide"):
            self._post(self._parts(node), [None])
            return
        members = notation.children(node)
        templates = [part for part in members if part.tag not in ("args", "list")]
        lists = [
            part for part in members if part.tag == ("args" if node.tag == "group" else "list")
        ]
        if len(templates) != 1 or len(lists) != len(members) - 1:
            raise InputError("expected one constraint as the template, and its arguments")
        template = self._parts(templates[0])
        if node.tag == "group":
            check_attributes(node)
            self._post(template, map(self._tokens, lists))
        else:
            check_attributes(node, "circular")
            self._post(template, self._windows(node, lists, template))

    def _parts(self, node: Element) -> Parts:
        if node.tag not in READERS:
            raise InputError(f"the constraint {node.tag} is not supported")
        return Parts(node, self.variables, self.decomposer, self._memo)

    def _post(self, template: Parts, rows: Iterable[list[str] | None]) -> None:
        for template.arguments in rows:
            READERS[template.tag](template)
            template.check_all_read()

    def _tokens(self, node: Element, *known: str) -> list[str]:
        check_attributes(node, "as", *known)
        return self.variables.tokens(notation.text_of(self.variables.content(node)))

    def _windows(self, node: Element, lists: list[Element], template: Parts) -> Iterator[list[str]]:
        """The arguments of each constraint of a slide."""
        circular = node.get("circular", "false").strip().lower()
        if circular not in ("true", "false"):
            raise InputError(f"circular={circular!r} is neither true nor false")
        items = [self._tokens(part, "offset", "collect") for part in lists]
        offsets = [notation.integer(part.get("offset", "1")) for part in lists]
        widths = [notation.integer(part.get("collect", "1")) for part in lists]
        if len(lists) == 1 and "collect" not in lists[0].attrib and not template.open_ended:
            widths = [template.arity]
        if not lists or min(*offsets, *widths, *map(len, items)) < 1:
            raise InputError("each <list> needs items, and an offset and a window of 1 or more")
        steps, *others = (
            len(range(0, len(names) if circular == "true" else len(names) - width + 1, offset))
            for names, offset, width in zip(items, offsets, widths, strict=True)
        )
        if circular == "false" and any(other != steps for other in others):
            raise InputError("the lists of the slide give different numbers of windows")
        self.variables.spend(steps * sum(widths))
        for step in range(steps):
            window = []
            for names, offset, width in zip(items, offsets, widths, strict=True):
                window += [names[(step * offset + k) % len(names)] for k in range(width)]
            yield window
