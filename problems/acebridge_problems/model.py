"""The parts of a constraint problem, and what it means to solve one."""

import copy
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

import numpy as np

from acebridge_problems import limits
from acebridge_problems.constraints import Constraint
from acebridge_problems.domains import Domain, domain_of
from acebridge_problems.errors import InputError

Variable: TypeAlias = int | str
"""A variable's index or its name."""


class Index(int):
    """What `variable` returns: an index that means a variable even where numbers may stand."""

    __slots__ = ()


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
class Model:
    """The data of a `Problem`, with the methods that declare variables and check solutions.

    Variables are indices into `names` and `domains`. A symbol stands as an integer code.
    """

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
        return Index(len(self.names) - 1)

    def array(self, name: str, shape: int | Sequence[int], values: Iterable[Hashable]) -> list[Any]:
        """Add the variables `name[i][j]...`, and return their indices in nested lists."""
        sizes = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        if not sizes or not all(isinstance(size, Integral) and size >= 0 for size in sizes):
            raise InputError(f"the shape of array {name} must be whole numbers, not {shape!r}")
        if name in self.arrays:
            raise InputError(f"array {name} is declared twice")
        limits.VARIABLES.check(len(self.names) + math.prod(max(n, 1) for n in sizes), "the problem")
        if isinstance(values, Iterator):
            values = list(itertools.islice(values, limits.DOMAIN_SIZE.most + 1))
        cells = [self.variable(cell, values) for cell in cell_names(name, map(range, sizes))]
        self.arrays[name] = Array(sizes, tuple(map(int, cells)))
        nested: list[Any] = np.array(cells, dtype=object).reshape(sizes).tolist()
        return nested

    def auxiliary_variable(self, values: Iterable[int]) -> int:
        """Add a variable that the caller's constraints will make a function of the others."""
        x = int(self.variable(f"#{len(self.names)}", values))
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

    def _scope(self, scope: Variable | Iterable[Variable]) -> list[int]:
        if isinstance(scope, str | int):
            scope = [scope]
        return [self.index(variable) for variable in scope]

    def _listed(self, xs: Iterable[int]) -> str:
        return ", ".join(self.names[x] for x in xs)

    def _one_each(self, xs: Sequence[int], items: Iterable[Any], kind: str) -> list[Any]:
        listed = list(items) if isinstance(items, Iterable) else [items]
        if len(listed) != len(xs):
            raise InputError(f"{len(listed)} {kind} for the variables {self._listed(xs)}")
        return listed


def cell_names(array: str, axes: Iterable[range]) -> list[str]:
    """Names such as `x[2][0]`, in row-major order."""
    labels = ([f"[{index}]" for index in axis] for axis in axes)
    return [array + "".join(cell) for cell in itertools.product(*labels)]


def _positions(items: Sequence[Any], known: dict[Any, int]) -> dict[Any, int]:
    """Bring `known` up to date with `items`, a list that others may have extended."""
    for position in range(len(known), len(items)):
        known[items[position]] = position
    return known
