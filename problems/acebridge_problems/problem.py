"""A constraint problem, and what it means to solve one."""

import copy
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

import numpy as np

from acebridge_problems import limits, normal
from acebridge_problems.constraints import ANY, Constraint, Element
from acebridge_problems.domains import Domain, Integers, as_array, domain_of
from acebridge_problems.errors import InputError

Variable: TypeAlias = int | str
"""A variable's index or its name."""


@dataclass(frozen=True)
class Origin:
    """The user's own model that a Problem describes, and the solver whose model it is."""

    solver: str
    model: object
    complete: bool = True
    """False if the model may have constraints that the Problem does not even name."""


@dataclass(frozen=True)
class Objective:
    """One variable, which constraints define. The user's figure is `scale * value + offset`."""

    variable: int
    maximise: bool = False
    scale: float = 1
    """Above 0."""
    offset: float = 0

    def value(self, values: Sequence[int]) -> float:
        """The user's figure for a solution."""
        return self.scale * values[self.variable] + self.offset


@dataclass(frozen=True)
class Array:
    """Variables that the user declared together."""

    shape: tuple[int, ...]
    members: tuple[int, ...]
    """The variable of each cell in row-major order, or -1 for an undefined cell."""


@dataclass(eq=False)
class Problem:
    """Variables are indices into `names` and `domains`. A symbol stands as an integer code."""

    name: str = "problem"
    names: list[str] = field(default_factory=list)
    domains: list[Domain] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    auxiliary: set[int] = field(default_factory=set)
    """Variables that the others determine. Solutions omit them and search takes them last."""
    symbols: list[Hashable] = field(default_factory=list)
    symbolic: set[int] = field(default_factory=set)
    """Variables whose values are indices into `symbols`."""
    origin: Origin | None = None
    objective: Objective | None = None
    arrays: dict[str, Array] = field(default_factory=dict)
    columns: dict[str, dict[int, float]] = field(default_factory=dict)
    """The user's own data: by its name, a number for some of the variables."""
    hint: dict[int, int] = field(default_factory=dict)
    """Values to try first, for some of the variables."""
    pairwise: bool = False
    """By default, allDifferent propagates as pairs of `!=`, as in papers on generated classes."""
    _constants: dict[int, int] = field(default_factory=dict, init=False, repr=False)
    _indices: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _codes: dict[Hashable, int] = field(default_factory=dict, init=False, repr=False)
    _copies: dict[int, Integers] = field(default_factory=dict, init=False, repr=False)

    def copy(self) -> Self:
        """A problem to which variables and constraints can be added without changing this one."""
        other = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, list | dict | set):
                setattr(other, name, part.copy())
        return other

    def violation(self, values: Sequence[int]) -> str | None:
        """Why `values`, one for each variable, is not a solution; None if it is one."""
        if len(values) != len(self.names):
            return f"{len(values)} values for {len(self.names)} variables"
        for name, domain, value in zip(self.names, self.domains, values, strict=True):
            if value not in domain:
                return f"{name} = {value} is outside its domain"
        for constraint in self.constraints:
            if not constraint.allows([values[x] for x in constraint.scope]):
                scope = ", ".join(self.names[x] for x in constraint.scope)
                return f"{type(constraint).__name__} on {scope} is broken"
        return None

    def named(self, values: Sequence[int]) -> dict[str, Hashable]:
        """A solution as the user wrote the problem: by name, with symbols, without auxiliaries."""
        return {
            name: self.symbols[value] if x in self.symbolic else value
            for x, (name, value) in enumerate(zip(self.names, values, strict=True))
            if x not in self.auxiliary
        }

    def variable(self, name: str, values: Iterable[Hashable]) -> int:
        """Add a variable over integers, or over any hashable symbols, and return its index."""
        if not isinstance(name, str) or not name:
            raise InputError(f"a variable's name must be text, not {name!r}")
        if name in _positions(self.names, self._indices):
            raise InputError(f"variable {name} is declared twice")
        limits.VARIABLES.check(len(self.names) + 1, "the problem")
        if not isinstance(values, Iterable):
            raise InputError(f"variable {name} needs a collection of values, not {values!r}")
        if isinstance(values, range) and values.step == 1:
            domain = domain_of(values)
        else:
            listed: list[Any] = list(itertools.islice(values, limits.DOMAIN_SIZE.most + 1))
            limits.DOMAIN_SIZE.check(len(listed), f"variable {name}")
            if all(isinstance(value, int | Integral) for value in listed):
                domain = domain_of(map(int, listed))
            else:
                if isinstance(values, set | frozenset):  # their order differs from run to run
                    listed.sort(key=repr)
                domain = domain_of(map(self.code, listed))
                self.symbolic.add(len(self.names))
        self.names.append(name)
        self.domains.append(domain)
        return len(self.names) - 1

    def auxiliary_variable(self, values: Iterable[int]) -> int:
        """Add a variable that the caller's constraints will make a function of the others."""
        x = self.variable(f"#{len(self.names)}", values)
        self.auxiliary.add(x)
        return x

    def constant(self, value: int) -> int:
        """The fixed auxiliary variable that stands for an integer in a scope."""
        if value not in self._constants:
            self._constants[value] = self.auxiliary_variable(range(value, value + 1))
        return self._constants[value]

    def column(self, name: str, variables: Iterable[Variable], numbers: Iterable[float]) -> None:
        """Give each variable a number of your own, which a heuristic can use by `name`."""
        if not isinstance(name, str) or not name.isidentifier():
            raise InputError(f"a column's name must be one word, not {name!r}")
        xs = self._scope(variables)
        listed = self._one_each(xs, numbers, "numbers")
        for number in listed:
            if not isinstance(number, Real) or not math.isfinite(number):
                raise InputError(f"column {name} holds {number!r}, which is not a finite number")
        self.columns[name] = self.columns.get(name, {}) | dict(
            zip(xs, map(float, listed), strict=True)
        )

    def index(self, variable: Variable) -> int:
        if isinstance(variable, str):
            if variable in _positions(self.names, self._indices):
                return self._indices[variable]
        elif isinstance(variable, int | Integral) and 0 <= variable < len(self.names):
            return int(variable)
        raise InputError(f"undeclared variable {variable!r}")

    def code(self, symbol: Hashable) -> int:
        """The integer that stands for `symbol`."""
        if not isinstance(symbol, Hashable):
            raise InputError(f"{symbol!r} cannot be a value, since it is not hashable")
        if symbol not in _positions(self.symbols, self._codes):
            self.symbols.append(symbol)
        return _positions(self.symbols, self._codes)[symbol]

    def table(
        self, scope: Iterable[Variable], tuples: Iterable[Sequence[Any]], supports: bool = True
    ) -> None:
        """Allow only `tuples`, or forbid them if `supports` is false. `ANY` matches any value."""
        xs = self._scope(scope)
        self.constraints.append(normal.table(xs, self._rows(xs, tuples), supports))

    def predicate(self, scope: Iterable[Variable], function: Callable[..., object]) -> None:
        """Allow the values on which `function` is true. It is called now, on each combination."""
        xs = self._scope(scope)
        sizes = [len(self.domains[x]) for x in xs]
        limits.CALLS.check(math.prod(sizes), f"the predicate on {self._listed(xs)}")
        columns = [
            [self.symbols[a] for a in self.domains[x]] if x in self.symbolic else self.domains[x]
            for x in xs
        ]
        answers = map(bool, itertools.starmap(function, itertools.product(*columns)))
        allowed = np.fromiter(answers, dtype=bool).reshape(sizes)
        tuples, supports = normal.shorter_list(allowed, [self.domains[x] for x in xs])
        self.constraints.append(normal.table(xs, tuples, supports))

    def all_different(self, scope: Iterable[Variable]) -> None:
        xs = self._comparable(self._scope(scope))
        if len(xs) > 1:
            self.constraints.append(normal.all_different(xs))

    def linear(
        self, scope: Iterable[Variable], coefficients: Iterable[int], relation: str, bound: int
    ) -> None:
        """`sum(coefficients * scope) <relation> bound`, with one of `<= < >= > == !=`."""
        xs = self._numeric(self._scope(scope))
        factors = self._one_each(xs, map(_integer, coefficients), "coefficients")
        terms = zip(xs, factors, strict=True)
        self.constraints.append(normal.linear(terms, relation, _integer(bound)))

    def clause(
        self,
        scope: Iterable[Variable],
        values: Iterable[Hashable],
        equal: Iterable[bool] | bool = True,
    ) -> None:
        """Some `scope[i] == values[i]` holds; or `!=`, where `equal[i]` is false."""
        xs = self._scope(scope)
        codes = map(self._encoded, xs, self._one_each(xs, values, "values"))
        signs = [equal] * len(xs) if isinstance(equal, bool) else self._one_each(xs, equal, "signs")
        literals = zip(xs, codes, map(bool, signs), strict=True)
        self.constraints.append(normal.clause(literals, self.domains))

    def element(
        self, items: Iterable[Variable], index: Variable, result: Variable, start: int = 0
    ) -> None:
        """`items[index - start] == result`, all of them variables."""
        scope = self._numeric(self._scope([index]))
        seen = set(scope)
        for x in self._comparable(self._scope([result, *items])):
            scope.append(self._copy(x) if x in seen else x)
            seen.add(x)
        self.constraints.append(Element(tuple(scope), _integer(start)))

    def _copy(self, x: int) -> int:
        twin = self.auxiliary_variable(self.domains[x])
        if len(self.domains[x]) > limits.WIDE:
            self.constraints.append(normal.linear([(x, 1), (twin, -1)], "==", 0))
        elif len(self.domains[x]) > 1:
            pairs = np.repeat(as_array(self.domains[x]), 2).reshape(-1, 2)
            self.constraints.append(normal.table((x, twin), pairs))
        return twin

    def _scope(self, scope: Iterable[Variable]) -> list[int]:
        if isinstance(scope, str | int):
            scope = [scope]
        return [self.index(variable) for variable in scope]

    def _listed(self, xs: Iterable[int]) -> str:
        return ", ".join(self.names[x] for x in xs)

    def _numeric(self, xs: list[int]) -> list[int]:
        if symbolic := self.symbolic.intersection(xs):
            raise InputError(
                f"{self.names[min(symbolic)]} takes symbols, where integers are needed"
            )
        return xs

    def _comparable(self, xs: list[int]) -> list[int]:
        if len({x in self.symbolic for x in xs if self.domains[x]}) > 1:
            raise InputError(f"symbols cannot be compared with integers among {self._listed(xs)}")
        return xs

    def _one_each(self, xs: list[int], items: Iterable[Any], kind: str) -> list[Any]:
        listed = list(items) if isinstance(items, Iterable) else [items]
        if len(listed) != len(xs):
            raise InputError(f"{len(listed)} {kind} for the variables {self._listed(xs)}")
        return listed

    def _encoded(self, x: int, value: Any) -> int:
        if not self.domains[x]:
            return 0
        return self.code(value) if x in self.symbolic else _integer(value)

    def _rows(self, xs: list[int], tuples: Iterable[Sequence[Any]]) -> Integers:
        if (
            isinstance(tuples, np.ndarray)
            and tuples.dtype == np.int64
            and tuples.shape[1:] == (len(xs),)
            and self.symbolic.isdisjoint(xs)
        ):
            # The caller may refill the array. While it is unchanged, its tables share one copy.
            kept = self._copies.get(id(tuples))
            if kept is None or not np.array_equal(kept, tuples):
                kept = self._copies[id(tuples)] = tuples.copy()
            return kept
        rows = [
            [
                ANY
                if isinstance(value, int | Integral) and value == ANY
                else self._encoded(x, value)
                for x, value in zip(xs, self._one_each(xs, _as_row(row), "values"), strict=True)
            ]
            for row in tuples
        ]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(xs))


def _as_row(row: Any) -> Any:
    return [row] if isinstance(row, str) else row


def _integer(value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{value!r} is not an integer") from None
    limits.MAGNITUDE.check(abs(number), "an integer")
    return number


def _positions(items: Sequence[Any], known: dict[Any, int]) -> dict[Any, int]:
    """Bring `known` up to date with `items`, a list that others may have extended."""
    for position in range(len(known), len(items)):
        known[items[position]] = position
    return known
