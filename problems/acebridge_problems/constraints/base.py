"""What every constraint has, and what its decomposition may use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeAlias, TypeVar

from acebridge_problems.domains import Domain, Integers
from acebridge_problems.errors import InputError
from acebridge_problems.structure import Slope, Structure
from acebridge_problems.terms import Term, Var

Scope: TypeAlias = tuple[int, ...]
Item = TypeVar("Item")


@dataclass(frozen=True, slots=True, eq=False)
class Constraint:
    """A relation on the variables whose indices are in `scope`.

    Only the scope names variables, so a copy of a problem can renumber any constraint. A constant
    operand is a fixed variable. Only in a primitive kind must the variables be distinct.
    """

    scope: Scope
    primitive: ClassVar[bool] = False
    """Every solver takes this kind, so it has no decomposition."""

    def allows(self, values: Sequence[int]) -> bool:
        """The plain meaning, on one value for each place of the scope. No solver shares it."""
        raise InputError(f"the constraint {type(self).__name__} does not say what it allows")

    def decompose(self, d: "Builder") -> None:
        """Post simpler constraints with as many solutions."""
        raise InputError(f"the constraint {type(self).__name__} has no decomposition")

    def is_standard(self, domains: Sequence[Domain]) -> bool:
        """False for a case that solvers' own versions do not cover. It is always decomposed."""
        return True

    def narrow(self, domains: Sequence[Domain]) -> Iterator[tuple[int, Domain]]:
        """Variables with smaller domains that lose no solution. No domain in the scope is empty."""
        return iter(())

    def reach(self, domains: Sequence[Domain]) -> int:
        """The largest magnitude of a sum or product that a solver has to compute for it."""
        return 0

    def describe(self, structure: Structure) -> None:
        """Add what it tells about its variables, for roles and features."""

    def slopes(self, x: int, cost: float, domains: Sequence[Domain]) -> Iterator[Slope]:
        """How `x` follows the other variables. The objective lowers `x` if `cost` is positive."""
        return iter(())

    def xcsp3(self, names: Mapping[int, str], domains: Sequence[Domain]) -> str | None:
        """The constraint in XCSP3, or None if its decomposition is to be written."""
        return None


class Builder(Protocol):
    """The methods of `Decomposer` that a decomposition may call. They are described there."""

    def add(self, constraint: Constraint) -> None: ...
    def post(self, term: Term) -> None: ...
    def post_sum(self, term: Term) -> None: ...
    def post_clause(self, options: Sequence[Term]) -> None: ...
    def post_linear(self, terms: Iterable[tuple[int, int]], relation: str, bound: int) -> None: ...
    def post_table(self, scope: Sequence[int], tuples: Integers) -> None: ...
    def terms(self, scope: Iterable[int]) -> list[Term]: ...
    def variable(self, term: Term) -> Var: ...
    def auxiliary(self, values: Iterable[int]) -> Var: ...
    def bounds(self, term: Term) -> tuple[int, int]: ...
    def domain(self, term: Term) -> Domain: ...
    def expect(self, steps: int) -> None: ...


@dataclass(frozen=True)
class Block:
    """A named view of a scope that consists of `count` lists of one length."""

    index: int
    count: int

    def __get__(self, constraint: Constraint | None, kind: type) -> Scope:
        if constraint is None:  # asked of the class, as `help` does
            return ()
        length = len(constraint.scope) // self.count
        return constraint.scope[self.index * length : (self.index + 1) * length]


def split(items: Sequence[Item], parts: int) -> list[Sequence[Item]]:
    """So many slices of equal length. Fewer than `parts` items may be left over at the end."""
    length = len(items) // parts
    return [items[part * length : (part + 1) * length] for part in range(parts)]


def never_negative(scope: Iterable[int], domains: Sequence[Domain]) -> bool:
    return all(domains[x][0] >= 0 for x in scope if domains[x])


def tag(name: str, *parts: str, **attributes: object) -> str:
    """An XML element. Its parts are identifiers and numbers, which need no escaping."""
    shown = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{shown}> {' '.join(parts)} </{name}>"


def listed(names: Mapping[int, str], scope: Iterable[int]) -> str:
    return " ".join(names[x] for x in scope)


def all_present(presences: Iterable[int], domains: Sequence[Domain]) -> bool:
    return all(0 not in domains[x] for x in presences)
