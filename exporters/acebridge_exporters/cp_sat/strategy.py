"""Decision strategies and a hint, put on a model in such a way that they can be taken back."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from acebridge_exporters.cp_sat.phases import Dynamic
from acebridge_exporters.cp_sat.protos import MARK
from acebridge_exporters.static_order import Choice
from acebridge_problems import Domain
from acebridge_problems.views import OneHot, View

RANKED = 3
"""Values of an integer that get a Boolean each. The rest go from the smallest or the largest."""
_MARKER = f"{MARK}order"
_LOW, _HIGH = -(2**63), 2**63 - 1
_REPLACED_HINTS: WeakKeyDictionary[Any, tuple[dict[int, int], dict[int, int]]] = WeakKeyDictionary()
"""By model, the user's hint and the one that took its place."""


class Strategy:
    """Each strategy of ours begins with a constant, by which we know it.

    CP-SAT knows no order of values but from an end, so a value in the middle needs a Boolean that
    is true when the variable takes it. Additions are gathered as text, which CP-SAT parses far
    faster than Python can make calls.
    """

    def __init__(self, model: Any, proto: Any) -> None:
        """`proto` is the model as a message. It gets back the user's hint, if ours replaced it."""
        self.model, self.count = model, len(proto.variables)
        self.text: list[str] = []
        hint = proto.solution_hint
        self.written = self.hints = dict(zip(hint.vars[:], hint.values[:], strict=True))
        self.solution: dict[int, int] = {}
        theirs, ours = _REPLACED_HINTS.pop(model, (None, None))
        if theirs is not None and ours == self.written:
            self.hints, hint.vars[:], hint.values[:] = theirs, list(theirs), list(theirs.values())
        names = (variable.name for variable in proto.variables)
        self.ours = {name: i for i, name in enumerate(names) if name.startswith(MARK)}
        if _MARKER in self.ours:
            self._remove_earlier(proto)

    def _remove_earlier(self, proto: Any) -> None:
        self.model.proto.search_strategy.clear()
        for strategy in proto.search_strategy:
            if not strategy.exprs or strategy.exprs[0].vars != [self.ours[_MARKER]]:
                self.model.proto.merge_text_format(f"search_strategy {{ {strategy} }}")

    def post(self, choices: list[Choice], views: list[View], domains: list[Domain]) -> None:
        references = [r for x, values in choices for r in self._turns(views[x], domains[x], values)]
        self._finish(references, "CHOOSE_FIRST")

    def post_smallest_domain(self, views: list[View]) -> None:
        references = [r for view in views for r in self._turns(view, range(0), [])]
        self._finish(references, "CHOOSE_MIN_DOMAIN_SIZE")

    def post_dynamic(self, phase: Dynamic, views: list[View]) -> int:
        """Returns the number of variables listed. A one-hot group has no bounds to choose by."""
        expressions = [
            f"exprs{{vars:{views[x]} coeffs:{phase.factor} offset:{offset}}}"
            for x, offset in phase.offsets.items()
            if isinstance(views[x], int)
        ]
        ends = ("LOWER_HALF", "UPPER_HALF") if phase.splits else ("MIN_VALUE", "MAX_VALUE")
        if expressions:
            self._add(
                expressions, "CHOOSE_LOWEST_MIN", ends[phase.largest_first == (phase.factor > 0)]
            )
        return len(expressions)

    def hint(self, solution: dict[int, int]) -> None:
        self.solution = solution

    def _finish(self, references: list[int], selection: str) -> None:
        expressions = [
            f"exprs{{vars:{r} coeffs:1}}" if r >= 0 else f"exprs{{vars:{~r} coeffs:-1}}"
            for r in references
        ]
        self._add(expressions, selection, "MAX_VALUE")

    def _add(self, expressions: list[str], selection: str, end: str) -> None:
        self.text.append(
            f"search_strategy{{exprs{{vars:{self._variable(_MARKER, 0)} coeffs:1}}"
            f"{''.join(expressions)} variable_selection_strategy:{selection} "
            f"domain_reduction_strategy:SELECT_{end}}}"
        )

    def commit(self) -> None:
        """Write the additions to the model, with a hint for each that the other hints decide."""
        own = set(self.ours.values())
        theirs = {variable: value for variable, value in self.hints.items() if variable not in own}
        hints = dict(self.solution or theirs)
        for name, added in self.ours.items() if hints else ():
            variable, equals, value = name.removeprefix(MARK).partition("==")
            if not equals or int(variable) in hints:
                hints[added] = int(bool(equals) and hints[int(variable)] == int(value))
        if self.solution:
            _REPLACED_HINTS[self.model] = theirs, hints
        if hints != self.written:
            self.model.clear_hints()
            if hints:
                self.text.append(
                    f"solution_hint{{vars:{list(hints)} values:{list(hints.values())}}}"
                )
        self.model.proto.merge_text_format("".join(self.text))

    def _turns(self, view: View, domain: Domain, values: list[int]) -> Iterator[int]:
        """References to variables: i to raise variable i, and ~i to lower it."""
        if isinstance(view, OneHot):
            places = dict.fromkeys([*values, *range(len(view.literals))])
            yield from (view.literals[place] for place in places)
            return
        assert isinstance(view, int), "an order lists no derived variable"
        if len(domain) == 2 and values:
            yield view if values[0] == domain[1] else ~view
            return
        for place, value in enumerate(values[:RANKED]):
            tried, rest = values[:place], values[place:]
            lowest, highest = (
                next(a for a in end if a not in tried) for end in (domain, reversed(domain))
            )
            if value == lowest and rest == sorted(rest):
                break
            if value == highest and rest == sorted(rest, reverse=True):
                yield view
                return
            yield self._equals(view, value)
        yield ~view

    def _equals(self, variable: int, value: int) -> int:
        name = f"{MARK}{variable}=={value}"
        if name not in self.ours:
            literal, term = self._variable(name, 1), f"vars:{variable} coeffs:1"
            self.text.append(
                f"constraints{{enforcement_literal:{literal} "
                f"linear{{{term} domain:[{value},{value}]}}}}"
                f"constraints{{enforcement_literal:{~literal} "
                f"linear{{{term} domain:[{_LOW},{value - 1},{value + 1},{_HIGH}]}}}}"
            )
        return self.ours[name]

    def _variable(self, name: str, high: int) -> int:
        if name not in self.ours:
            self.ours[name] = self.count
            self.text.append(f'variables{{name:"{name}" domain:[0,{high}]}}')
            self.count += 1
        return self.ours[name]
