"""The searches that learning tries on a user's model, as steps that each change one thing."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias, get_args

from acebridge_exporters.minizinc.own.arrays import Searchable, searchable_arrays
from acebridge_exporters.minizinc.own.flattening import Backend, Flat, array_part
from acebridge_exporters.minizinc.own.search import (
    Choice,
    ModelSearch,
    Neighbourhood,
    Phase,
    Select,
    as_written,
    written_parts,
)
from acebridge_exporters.minizinc.own.source import Source

Change: TypeAlias = Callable[[ModelSearch], Iterator[ModelSearch]]
_STARTS: tuple[tuple[Select, Choice], ...] = (
    ("dom_w_deg", "indomain_min"),
    ("dom_w_deg", "indomain_max"),
    ("dom_w_deg", "indomain_random"),
    ("first_fail", "indomain_min"),
    ("smallest", "indomain_min"),
)
_MOST_LEADING = 3


def parts_of(source: Source, search: ModelSearch) -> tuple[str, ...]:
    """What must be flattened for this search."""
    parts = [
        array_part(each.kind, each.variables) for each in search.phases if each.written is None
    ]
    if search.lns:
        parts.append(array_part("int", search.lns.variables))
    return tuple(dict.fromkeys([*parts, *written_parts(source)]))


class Space:
    def __init__(self, source: Source, backend: Backend) -> None:
        self.source, self.backend, self.written = source, backend, as_written(source)
        self.arrays, self.lns = searchable_arrays(source), False
        self.selects: tuple[Select, ...] = get_args(Select)
        self.choices: tuple[Choice, ...] = get_args(Choice)[:-1]  # the last is the first again
        if not backend.is_gecode:  # these are what every solver of constraint programming has
            self.selects, self.choices = self.selects[:4], self.choices[:3]
        self.restarts = "restart" in backend.tags

        parts = list(parts_of(source, self.written))
        for array in self.arrays:
            parts += [array_part(array.kind, each) for each in (array.variables, *array.orders)]
            parts.append(array_part("int", array.variables))
        self.parts = tuple(dict.fromkeys(parts))
        """All that any of its searches needs flattened."""

    def steps(self, flat: Flat, has_time_limit: bool) -> list[tuple[str, float, Change]]:
        """Each with its share of the budget. `flat` shows which orders differ."""
        space = copy.copy(self)
        if flat.parts:
            space.arrays = [_with_distinct_orders(array, flat) for array in self.arrays]
        # Only a time limit lets a search give up its proof.
        space.lns = has_time_limit and self.source.optimises and self.backend.is_gecode
        return [
            ("starting points", 0.23, space._starts),
            ("neighbourhoods", 0.12, space._neighbourhoods),
            ("selectors", 0.14, space._selectors),
            ("orders from the data", 0.12, space._orders),
            ("sequences of arrays", 0.12, space._sequences),
            ("restarts", 0.08, space._restarts),
            ("selectors again", 0.1, space._selectors),
            ("sizes of neighbourhoods", 0.06, space._sizes),
            # Nothing can be built on the solver's free search, so it meets only the finished one.
            ("the solver's free search", 0.03, lambda _: iter([ModelSearch()])),
        ]

    def _starts(self, _: ModelSearch) -> Iterator[ModelSearch]:
        for array in self.arrays[:_MOST_LEADING]:
            for select, choice in _STARTS:
                if select not in self.selects or choice not in self.choices:
                    continue
                search = self.written.led_by(Phase(array.variables, select, choice, array.kind))
                # Only an order that learns or is random gains by starting again.
                restarts = self.restarts and select == "dom_w_deg"
                yield replace(search, restarts="luby") if restarts else search
                if self.lns:
                    yield _with_lns(search, array.variables, 2)
            for size in (1, 4) if self.lns else ():
                yield _with_lns(self.written, array.variables, size)

    def _neighbourhoods(self, search: ModelSearch) -> Iterator[ModelSearch]:
        for array in self.arrays if self.lns else ():
            is_current = search.lns and search.lns.variables == array.variables
            for size in (0.5, 1, 2, 4, 8, 16) if is_current else (2, 8):
                yield _with_lns(search, array.variables, size)

    def _sizes(self, search: ModelSearch) -> Iterator[ModelSearch]:
        if lns := search.lns:
            for factor in (0.5, 0.7, 1.4, 2):
                yield _with_lns(search, lns.variables, round(lns.size * factor, 2))

    def _selectors(self, search: ModelSearch, place: int = 0) -> Iterator[ModelSearch]:
        if place < len(search.phases) and (phase := search.phases[place]).written is None:
            changed = [replace(phase, select=select) for select in self.selects]
            changed += [replace(phase, choice=choice) for choice in self.choices]
            yield from (_with_phase(search, place, each) for each in changed)

    def _orders(self, search: ModelSearch) -> Iterator[ModelSearch]:
        """An order decides alone, or breaks the ties of the selector."""
        first = search.phases[0] if search.phases else Phase(written=0)
        arrays = [each for each in self.arrays if each.variables == first.variables]
        for array in arrays or self.arrays[:1]:
            for order in array.orders:
                for select in dict.fromkeys([first.select, "input_order"]):
                    phase = Phase(order, select, first.choice, array.kind)
                    yield _with_phase(search, 0, phase) if arrays else search.led_by(phase)

    def _sequences(self, search: ModelSearch) -> Iterator[ModelSearch]:
        """Another array before or after the first, and other selectors for the second."""
        first, rest = search.phases[:1], replace(search, phases=search.phases[1:])
        select: Select = "dom_w_deg" if "dom_w_deg" in self.selects else "first_fail"
        for array in self.arrays:
            for choice in self.choices[:2]:
                phase = Phase(array.variables, select, choice, array.kind)
                if not any(each.variables == array.variables for each in first):
                    yield search.led_by(phase)
                    yield replace(search, phases=first + rest.led_by(phase).phases)
        yield from self._selectors(search, 1)

    def _restarts(self, search: ModelSearch) -> Iterator[ModelSearch]:
        if self.restarts:
            yield from (replace(search, restarts="luby", cutoff=c) for c in (5, 20, 100, 500))
            if not search.lns:
                yield replace(search, restarts="geometric", cutoff=100)
                yield replace(search, restarts="none", cutoff=100)


_SPACES: dict[tuple[str, Backend], Space] = {}


def space_of(source: Source, backend: Backend) -> Space:
    """Making one starts MiniZinc, so it is kept."""
    key = repr((source.path, source.text, source.arrays)), backend
    if key not in _SPACES:
        _SPACES[key] = Space(source, backend)
    return _SPACES[key]


def _with_lns(search: ModelSearch, variables: str, size: float) -> ModelSearch:
    return replace(search, restarts="luby", lns=Neighbourhood(variables, size))


def _with_phase(search: ModelSearch, place: int, phase: Phase) -> ModelSearch:
    return replace(search, phases=(*search.phases[:place], phase, *search.phases[place + 1 :]))


def _with_distinct_orders(array: Searchable, flat: Flat) -> Searchable:
    first: dict[tuple[str, ...], str] = {}
    for order in (array.variables, *array.orders):
        first.setdefault(tuple(flat.members(array.kind, order)), order)
    return array._replace(orders=tuple(first.values())[1:])
