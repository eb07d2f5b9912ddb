"""FlatZinc's items as a Problem."""

import itertools
import math
from collections.abc import Container, Iterator
from typing import Any

from acebridge_problems.constraints import FALSE, Opaque
from acebridge_problems.decompose.modeller import Modeller
from acebridge_problems.domains import Domain, between, domain_of, kept
from acebridge_problems.errors import InputError
from acebridge_problems.formats.flatzinc.model import FlatModel, SearchPhase
from acebridge_problems.formats.flatzinc.predicates import BUILTINS, GLOBALS
from acebridge_problems.formats.flatzinc.syntax import (
    Annotation,
    Declaration,
    Item,
    Parser,
    Set,
    Value,
)
from acebridge_problems.model import Array, Objective
from acebridge_problems.narrowing import narrow_domains
from acebridge_problems.terms import Var

UNBOUNDED = range(-(2**31) + 2, 2**31 - 1)
"""The domain of a `var int`. It is Gecode's, and the product of any two of its values fits."""
_TRUTH = Set((range(2),))
_WANTED = {"v": "a variable or an integer", "i": "an integer", "s": "a set"}


class _NotInteger(Exception):
    """A float or a set variable stands among the arguments."""


def read_flatzinc(content: bytes) -> FlatModel:
    parser = Parser(content.decode("utf-8-sig", errors="replace"))
    solve = parser.parse()
    reader = _Reader(parser)
    for item in parser.constraints:
        try:
            reader.post(item)
        except InputError as error:
            raise InputError(f"line {parser.line_of(item.offset)}: {item.name}: {error}") from None
    return reader.finish(solve)


class _Reader:
    def __init__(self, parser: Parser) -> None:
        self.problem = FlatModel()
        self.d = Modeller(self.problem)
        self.d.become_compact()
        self._vars: dict[Declaration, Var] = {}
        # An integer that only mirrors a Boolean is the same variable here.
        self._mirrors = {
            item.arguments[1]: item.arguments[0]
            for item in parser.constraints
            if item.name == "bool2int" and _kinds(item.arguments) == ["bool", "int"]
        }
        integers = [each for each in parser.variables if each.kind in ("int", "bool")]
        for declared in integers:
            if declared.value is None and declared not in self._mirrors:
                self._add(declared)
        self._other_kinds = {each.kind for each in parser.variables} - {"int", "bool"}
        self._unbounded = UNBOUNDED in self.problem.domains
        for declared in integers:
            if declared not in self._vars:
                self._alias(declared)
        for declared in (*parser.variables, *parser.arrays):
            try:
                self._declare(declared)
            except _NotInteger:
                raise InputError(f"{declared.name} has a value of the wrong type") from None
            except InputError as error:
                raise InputError(f"{declared.name}: {error}") from None

    def _add(self, declared: Declaration) -> None:
        x = len(self.problem.names)
        self._vars[declared] = Var(x)
        self.problem.names.append(declared.name)
        self.problem.domains.append(_hull(declared))

    def _alias(self, declared: Declaration) -> None:
        equal = self._mirrors.get(declared) if declared.value is None else declared.value
        if isinstance(equal, Declaration) and equal in self._vars:
            self._vars[declared] = self._vars[equal]
        else:
            self._add(declared)

    def _declare(self, declared: Declaration) -> None:
        """Apply the domain and the annotations of a variable or an array."""
        notes = dict(declared.annotations)
        is_array = isinstance(declared.value, list)
        cells: list[Var | int] = []
        if declared.kind in ("int", "bool"):
            cells = [self._operand(cell) for cell in (declared.value if is_array else [declared])]
            for cell in cells:
                self._restrict(cell, _TRUTH if declared.kind == "bool" else declared.domain)
        if cells and not is_array:
            self._scalar(declared, self._vars[declared], notes)
        if "output_var" in notes and not is_array:
            self._output(declared, [declared.name], cells)
        elif "output_array" in notes and is_array:
            self._output_array(declared, notes["output_array"], cells)

    def _scalar(self, declared: Declaration, own: Var, notes: Container[str]) -> None:
        if declared.value is not None:
            BUILTINS["int_eq"].post(self.d, None, own, self._operand(declared.value))
        is_alias = self.problem.names[own.x] != declared.name
        if not is_alias and ("is_defined_var" in notes or "var_is_introduced" in notes):
            self.problem.auxiliary.add(own.x)

    def _restrict(self, cell: Var | int, values: Set | None) -> None:
        if values is None:
            return
        if isinstance(cell, int):
            if not any(cell in span for span in values.spans):
                self.d.add(FALSE)
            return
        domains, spans = self.problem.domains, values.spans
        if len(spans) == 1:
            domains[cell.x] = between(domains[cell.x], spans[0].start, spans[0].stop - 1)
        else:  # a set is written out, so it is no longer than the file
            domains[cell.x] = kept(domains[cell.x], itertools.chain(*spans))

    def _output(self, declared: Declaration, names: list[str], cells: list[Var | int]) -> None:
        self.problem.kinds[declared.name] = declared.kind
        for name, cell in zip(names, cells, strict=False):  # floats and sets have no cells
            self.problem.outputs[name] = cell
            if isinstance(cell, Var):
                self.problem.names[cell.x] = name

    def _output_array(self, declared: Declaration, arguments: Any, cells: list[Var | int]) -> None:
        match arguments:
            case [list(sets)] if sets and all(isinstance(s, Set) and not s.spans[1:] for s in sets):
                axes = tuple(s.spans[0] if s.spans else range(0) for s in sets)
            case _:
                raise InputError("output_array needs a list of intervals")
        if math.prod(map(len, axes)) != len(declared.value):
            raise InputError(f"its index sets do not have {len(declared.value)} cells")
        indices = itertools.product(*axes) if cells else ()
        names = [f"{declared.name}[{','.join(map(str, index))}]" for index in indices]
        self._output(declared, names, cells)
        self.problem.index_sets[declared.name] = axes
        if cells:
            members = tuple(cell.x if isinstance(cell, Var) else -1 for cell in cells)
            self.problem.arrays[declared.name] = Array(tuple(map(len, axes)), members)

    def _operand(self, value: Value) -> Var | int:
        if isinstance(value, int):
            return int(value)
        if isinstance(value, Declaration) and value in self._vars:
            return self._vars[value]
        if isinstance(value, Declaration | float):
            raise _NotInteger
        raise InputError(f"expected {_WANTED['v']}")

    def _argument(self, letter: str, value: Value) -> Any:
        if letter.isupper():
            if not isinstance(value, list):
                raise InputError(f"expected a list, each item {_WANTED[letter.lower()]}")
            return [self._argument(letter.lower(), item) for item in value]
        if letter == "v":
            return self._operand(value)
        if isinstance(value, Set) and letter == "s":
            return Set(tuple(filter(None, value.spans)))
        if isinstance(value, int) and letter == "i":
            return int(value)
        if isinstance(value, Declaration) and value.kind == "set":
            raise _NotInteger
        raise InputError(f"expected {_WANTED[letter]}")

    def post(self, item: Item) -> None:
        name, arguments = item.name, item.arguments
        base = name.removesuffix("_reif").removesuffix("_imp")
        predicate = BUILTINS.get(base) or GLOBALS.get(name.removeprefix("fzn_"))
        try:
            if predicate is None or (base != name and not predicate.tied):
                raise _NotInteger
            signature, post, tied = predicate
            has_flag = tied and (base != name or len(arguments) > len(signature))
            if len(arguments) != len(signature) + has_flag:
                if name not in BUILTINS and base == name:  # a solver's own version of a global
                    raise _NotInteger
                raise InputError(f"it takes {len(signature) + has_flag} arguments")
            given = list(map(self._argument, signature, arguments))
            if has_flag:
                post(self.d, (self._operand(arguments[-1]), not name.endswith("_imp")), *given)
            elif tied:
                post(self.d, None, *given)
            else:
                post(self.d, *given)
        except _NotInteger:
            self._opaque(arguments, name)

    def _opaque(self, value: Value, kind: str) -> None:
        scope = tuple(dict.fromkeys(self._variables_in(value)))
        self.d.add(Opaque(scope or (self.problem.constant(0),), kind))

    def _variables_in(self, value: Value) -> Iterator[int]:
        if isinstance(value, list):
            for item in value:
                yield from self._variables_in(item)
        elif isinstance(value, Declaration) and value in self._vars:
            yield self._vars[value].x

    def _phases(self, value: Value) -> Iterator[SearchPhase]:
        """Other annotations, such as restarts, are passed over. A warm start becomes the hint."""
        match value:
            case Annotation("int_search" | "bool_search", (xs, Annotation(x), Annotation(a), *_)):
                yield SearchPhase(tuple(self._variables_in(xs)), x, a)
            case Annotation("warm_start", (list(xs), list(values))):
                for cell, hinted in zip(xs, values, strict=False):
                    if isinstance(hinted, int):
                        self.problem.hint |= dict.fromkeys(self._variables_in(cell), int(hinted))
            case list(parts) | Annotation("seq_search" | "warm_start_array", [list(parts)]):
                for part in parts:
                    yield from self._phases(part)

    def finish(self, solve: Item) -> FlatModel:
        problem = self.problem
        problem.goal, problem.search = solve.name, tuple(self._phases(list(solve.annotations)))
        searched = list(dict.fromkeys(x for phase in problem.search for x in phase.variables))
        problem.auxiliary.difference_update(searched)
        if searched:
            problem.column("annotated", searched, range(len(searched), 0, -1))
        for quantity in solve.arguments:
            try:
                x = self.d.variable(self._operand(quantity)).x
                problem.objective = Objective(x, maximise=solve.name == "maximize")
            except _NotInteger:
                self._opaque(quantity, "float objective")
        if self._other_kinds and Opaque not in map(type, problem.constraints):
            self._opaque([], f"{min(self._other_kinds)} variable")
        self.d.finish()
        if self._unbounded:
            problem.domains = narrow_domains(problem)
        return problem


def _kinds(arguments: list[Value]) -> list[str]:
    return [each.kind if isinstance(each, Declaration) else "" for each in arguments]


def _hull(declared: Declaration) -> Domain:
    if declared.kind == "bool":
        return range(2)
    if declared.domain is None:
        return domain_of([declared.value]) if isinstance(declared.value, int) else UNBOUNDED
    spans = declared.domain.spans
    return domain_of(range(spans[0].start, spans[-1].stop) if spans else ())
