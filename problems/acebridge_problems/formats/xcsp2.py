"""XCSP 2.0 and 2.1 satisfaction problems, in the abridged notation in which they are published."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

from acebridge_problems import limits, normal
from acebridge_problems.constraints.all_different import all_different
from acebridge_problems.constraints.element import element
from acebridge_problems.decompose import Term, Var, call
from acebridge_problems.decompose.counting import weighted_sum
from acebridge_problems.decompose.modeller import Modeller
from acebridge_problems.decompose.scheduling import cumulative
from acebridge_problems.domains import Integers
from acebridge_problems.errors import InputError
from acebridge_problems.formats import notation
from acebridge_problems.formats.notation import attribute, quoted
from acebridge_problems.problem import Problem

_ATOMS = ("eq", "ne", "lt", "le", "gt", "ge", "nil")
_SECTIONS = ("domains", "variables", "relations", "predicates", "constraints")
_NOTATIONS = ("functional", "math", "postfix", "infix")  # the same expression in several forms
_PRESENTATION = (
    "name format type maxConstraintArity nbSolutions solution "
    "minViolatedConstraints maxSatisfiableConstraints"
)
# Each element's attributes, and the elements that it may hold. None stands for text.
_GRAMMAR: dict[str, tuple[str, tuple[str, ...] | None]] = {
    "instance": ("", ("presentation", *_SECTIONS)),
    "presentation": (_PRESENTATION, None),
    **{tag: (f"nb{tag.title()}", (tag[:-1],)) for tag in _SECTIONS},
    "domain": ("name nbValues", None),
    "variable": ("name domain", ()),
    "relation": ("name arity nbTuples semantics defaultCost", None),
    "predicate": ("name", ("parameters", "expression")),
    "expression": ("", _NOTATIONS),
    "constraint": ("name arity scope reference", ("parameters",)),
    **dict.fromkeys(_ATOMS, ("", ())),
}


def read_xcsp2(root: Element, source: str) -> Problem:
    for section in root.iterfind("presentation"):
        if (kind := section.get("type", "CSP").strip().upper()) != "CSP":
            raise InputError(f"problems of type {quoted(kind)} are not supported, only CSP")
    _check_grammar(root)
    reader = _Reader(root)
    _each(root, "variables", reader.declare)
    _each(root, "constraints", reader.post)
    if wrong := list(_wrong_counts(root)):
        notation.notice(source, f"{wrong[0]} ({len(wrong)} such in all); check the file")
    return reader.d.finish()


def _check_grammar(node: Element) -> None:
    attributes, inside = _GRAMMAR[node.tag]
    notation.check_attributes(node, *attributes.split())
    if inside is None:
        notation.text_of(node)
        return
    for child in notation.children(node):
        if child.tag not in inside:
            raise InputError(f"<{child.tag}> inside <{node.tag}> is not supported")
        if node.tag not in _SECTIONS and node.find(child.tag) is not child:
            raise InputError(f"<{node.tag}> has a second <{child.tag}>")
        if child.tag in _GRAMMAR:
            _check_grammar(child)
        elif child.tag != "math":  # MathML has attributes of its own
            notation.check_attributes(child)


def _wrong_counts(root: Element) -> Iterator[str]:
    """The counts that the file declares and its content contradicts."""
    for node in root.iter():
        for name, declared in node.attrib.items():
            text = node.text or ""
            if node.tag in _SECTIONS and name.startswith("nb"):
                found = len(node)
            elif name == "nbValues":
                found = sum(map(len, notation.spans(text)))
            elif name == "nbTuples":
                found = sum(1 for row in text.split("|") if row.strip())
            elif name == "arity" and (listed := node.get("scope", text.partition("|")[0]).split()):
                found = len(listed)
            else:
                continue
            if declared.strip() != str(found):
                yield f"<{node.tag}> declares {name}={quoted(declared)} but has {found}"


def _each(root: Element, section: str, action: Callable[[Element], None]) -> None:
    for number, node in enumerate(root.iterfind(f"{section}/*"), 1):
        try:
            action(node)
        except InputError as error:
            label = quoted(node.attrib["name"]) if "name" in node.attrib else number
            raise InputError(f"{node.tag} {label}: {error}") from None


def _by_name(root: Element, *sections: str) -> dict[str, Element]:
    named: dict[str, Element] = {}
    for node in (node for section in sections for node in root.iterfind(f"{section}/*")):
        if named.setdefault(attribute(node, "name"), node) is not node:
            raise InputError(f"{node.tag} {quoted(node.attrib['name'])} is declared twice")
    return named


class _Reader:
    def __init__(self, root: Element) -> None:
        self.d = Modeller(Problem())
        self._declarations = notation.Declarations(self.d)
        self._domains = _by_name(root, "domains")
        self._references = _by_name(root, "relations", "predicates")
        self._tuples: dict[tuple[Element, int], Integers] = {}

    def declare(self, node: Element) -> None:
        if (domain := attribute(node, "domain")) not in self._domains:
            raise InputError(f"undeclared domain {quoted(domain)}")
        self._declarations.declare(attribute(node, "name"), notation.text_of(self._domains[domain]))

    def post(self, node: Element) -> None:
        scope = [self.d.problem.index(name) for name in attribute(node, "scope").split()]
        reference = attribute(node, "reference")
        given = node.find("parameters")
        parameters = list(map(Var, scope)) if given is None else self._parameters(given)
        if reference.lower().startswith("global:"):
            self._global(reference[len("global:") :], parameters, scope)
        elif reference not in self._references:
            raise InputError(f"undeclared relation or predicate {quoted(reference)}")
        elif self._references[reference].tag == "relation":
            if parameters not in ([], list(map(Var, scope))):
                raise InputError("a relation applies to the scope, and takes no <parameters>")
            self._relation(self._references[reference], scope)
        else:
            self._predicate(self._references[reference], parameters)

    def _relation(self, node: Element, scope: list[int]) -> None:
        semantics = attribute(node, "semantics").lower()
        if semantics not in ("supports", "conflicts"):
            raise InputError(f"relations with the semantics {quoted(semantics)} are not supported")
        if "defaultCost" in node.attrib:
            raise InputError("the attribute defaultCost of <relation> is not supported")
        key = node, len(scope)
        if key not in self._tuples:
            text = notation.text_of(node)
            self.d.tables.spend(text.count("|") * len(scope))
            self._tuples[key] = notation.integer_tuples(text, len(scope), bars=True)
        self.d.add(normal.table(scope, self._tuples[key], semantics == "supports"))

    def _predicate(self, node: Element, given: list[Any]) -> None:
        declared = [
            word for p in node.iterfind("parameters") for word in notation.text_of(p).split()
        ]
        formal = declared[1::2]
        if declared[::2] != ["int"] * len(set(formal)):
            raise InputError("the <parameters> of its predicate are not like `int X int Y`")
        if len(formal) != len(given) or not _are_terms(given):
            raise InputError(f"its predicate takes {len(formal)} variables or integers")
        if (functional := node.find("expression/functional")) is None:
            raise InputError("only predicates in <functional> notation are supported")
        meanings = {"true": 1, "false": 0, **dict(zip(formal, given, strict=True))}

        def leaves(token: str) -> list[Term]:
            if token not in meanings and not notation.INTEGER.fullmatch(token):
                raise InputError(f"undeclared parameter {quoted(token)} in its predicate")
            return [meanings[token] if token in meanings else notation.integer(token)]

        text = notation.text_of(functional)
        self.d.post(notation.parse_expression(text, leaves, lambda term: False))

    def _global(self, name: str, parameters: list[Any], scope: list[int]) -> None:
        match name.lower(), parameters:
            case "alldifferent", [list(items)] if _are_terms(items):
                all_different(self.d, items)
            case "alldifferent", items if _are_terms(items):
                all_different(self.d, items or list(map(Var, scope)))
            case "weightedsum", [list(pairs), str(op), bound] if _are_rows(pairs, 2) and _are_terms(
                [bound, *(item for pair in pairs for item in pair)]
            ):
                factors, terms = ([pair[k] for pair in pairs] for k in (0, 1))
                weighted_sum(self.d, terms, factors, lambda term: call(op, term, bound))
            case "element", [index, list(items), value] if _are_terms([index, value, *items]):
                self.d.post(call("eq", element(self.d, items, index, start=1), value))
            case "cumulative", [list(tasks), limit] if _are_rows(tasks, 4) and _are_terms([limit]):
                read = [self._task(*task) for task in tasks]
                origins, lengths, heights = ([task[k] for task in read] for k in range(3))
                cumulative(self.d, origins, lengths, heights, limit)
            case "alldifferent" | "weightedsum" | "element" | "cumulative", _:
                raise InputError(f"the parameters do not fit the global constraint {name}")
            case _:
                raise InputError(f"the global constraint {quoted(name)} is not supported")

    def _task(self, origin: Any, length: Any, end: Any, height: Any) -> tuple[Term, Term, Term]:
        """One of a task's origin, length and end may be <nil/>."""
        known = [item for item in (origin, length, end) if item != "nil"]
        if len(known) < 2 or not _are_terms([*known, height]):
            raise InputError("a task needs a height, and two of an origin, a duration and an end")
        if len(known) == 3:
            self.d.post(call("eq", call("add", origin, length), end))
        elif origin == "nil":
            origin = call("sub", end, length)
        elif length == "nil":
            length = call("sub", end, origin)
        return origin, length, height

    def _parameters(self, node: Element) -> list[Any]:
        """Terms, the names of atoms such as <eq/>, and a list for each `[...]` or `{...}`."""
        stack: list[list[Any]] = [[]]
        for part in (node, *node):
            if part is not node:
                if part.tag not in _ATOMS:
                    raise InputError(f"<{part.tag}> among the parameters is not supported")
                _check_grammar(part)
                stack[-1].append(part.tag)
            text = node.text if part is node else part.tail
            for token in re.findall(r"[\[\]{}]|[^\s\[\]{}]+", text or ""):
                self._take(token, stack)
        if len(stack) > 1:
            raise InputError("a bracket among the parameters is never closed")
        return stack[0]

    def _take(self, token: str, stack: list[list[Any]]) -> None:
        if token in "[{":
            stack.append([])
            limits.NESTING.check(len(stack), "a parameter")
        elif token in "]}" and len(stack) > 1:
            stack[-2].append(stack.pop())
        elif notation.INTEGER.fullmatch(token):
            stack[-1].append(notation.integer(token))
        else:
            stack[-1].append(Var(self.d.problem.index(token)))


def _are_terms(items: list[Any]) -> bool:
    return all(isinstance(item, int | Var) for item in items)


def _are_rows(items: list[Any], length: int) -> bool:
    return all(isinstance(item, list) and len(item) == length for item in items)
