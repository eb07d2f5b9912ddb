"""Integer and Boolean expressions. `call` takes XCSP3's operators and reduces them to a few.

A comparison with an undefined operand, such as a division by zero, is false. `call` says so in the
term itself, so that everywhere else each operator can be treated as total.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from acebridge_problems import limits
from acebridge_problems.errors import InputError

COMPARISONS = ("eq", "ne", "lt", "le")
BOOLEAN = frozenset({*COMPARISONS, "in", "and", "or"})
ASSOCIATIVE = frozenset({"add", "mul", "min", "max", "and", "or"})


class Var(NamedTuple):
    x: int


class Call:
    """One of: add mul div mod pow abs min max if element eq ne lt le in and or.

    `in` has the arguments (term, *constants). `element` has (index, start, *items), and whoever
    builds it must keep the index in range. The operands of `and` and `or` are Boolean.
    """

    __slots__ = ("args", "depth", "hash", "op", "partial", "size", "variables")
    __match_args__ = ("op", "args")

    def __init__(self, op: str, *args: "Term") -> None:
        self.op, self.args = op, args
        self.hash = hash((op, args))
        self.depth: int = 1
        self.size: int = len(args)
        self.partial: bool = op in ("div", "mod", "pow")
        seen: dict[int, None] = {}
        for arg in args:
            if isinstance(arg, Var):
                seen[arg.x] = None
            elif isinstance(arg, Call):
                seen.update(dict.fromkeys(arg.variables))
                self.depth = max(self.depth, arg.depth + 1)
                self.size += arg.size
                self.partial |= arg.partial and op not in BOOLEAN
        self.variables: tuple[int, ...] = tuple(seen)

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and (self.op, self.args) == (other.op, other.args)

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))})"


Term: TypeAlias = int | Var | Call
Condition: TypeAlias = Callable[[Term], Term]
"""What a global constraint asks of the quantity that it computes."""


def variables(term: Term) -> tuple[int, ...]:
    return term.variables if isinstance(term, Call) else () if isinstance(term, int) else (term.x,)


def call(op: str, *args: Term) -> Term:
    """The operator `op` of XCSP3 on `args`. `in` and `notin` take (term, *members)."""
    if op not in _OPERATORS:
        raise InputError(f"unknown or unsupported operator {op!r}")
    fewest, most, build = _OPERATORS[op]
    if not fewest <= len(args) <= most:
        raise InputError(f"the operator {op} cannot take {len(args)} operands")
    term = build(*args)
    if isinstance(term, Call):
        limits.NESTING.check(term.depth, "an expression")
        limits.OPERANDS.check(term.size, "an expression")
    return term


def total(terms: Iterable[Term]) -> Term:
    return _flat("add", terms, 0)


def weighted(terms: Iterable[tuple[int, int]]) -> Term:
    """The sum of pairs of a variable and its factor."""
    return total(Var(x) if factor == 1 else Call("mul", factor, Var(x)) for x, factor in terms)


def all_of(terms: Iterable[Term]) -> Term:
    operands = [truth(term) for term in terms]
    return 0 if 0 in operands else _flat("and", (term for term in operands if term != 1), 1)


def any_of(terms: Iterable[Term]) -> Term:
    operands = [truth(term) for term in terms]
    return 1 if 1 in operands else _flat("or", (term for term in operands if term != 0), 0)


def within(term: Term, spans: Sequence[range]) -> Term:
    """The term's value lies in one of the spans."""
    listed = [value for span in spans if len(span) <= 16 for value in span]
    long = [call("le", span[0], term, span[-1]) for span in spans if len(span) > 16]
    return any_of([call("in", term, *listed), *long])


def truth(term: Term) -> Term:
    if isinstance(term, int):
        return int(term != 0)
    return term if isinstance(term, Call) and term.op in BOOLEAN else _compare("ne", term, 0)


def negation(term: Term) -> Term:
    match truth(term):
        case Call("and", args):
            return any_of(map(negation, args))
        case Call("or", args):
            return all_of(map(negation, args))
        case Call("eq" | "ne" as op, args):
            return Call("ne" if op == "eq" else "eq", *args)
        case Call("lt" | "le" as op, (left, right)):
            return Call("le" if op == "lt" else "lt", right, left)
        case int(value):
            return 1 - value
        case other:
            return Call("eq", other, 0)


def defined(term: Term) -> Term:
    """The condition under which an integer term has a value."""
    if not isinstance(term, Call) or not term.partial:
        return 1
    own: Term = 1
    match term:
        case Call("if", (test, then, otherwise)):
            branches = [(negation(test), defined(then)), (test, defined(otherwise))]
            return all_of(map(any_of, branches))
        case Call("div" | "mod", (_, divisor)):
            own = _nonzero(divisor)
        case Call("pow", (base, exponent)):
            natural = exponent >= 0 if isinstance(exponent, int) else Call("le", 0, exponent)
            own = any_of([natural, _nonzero(base)])
    return all_of([own, *map(defined, term.args)])


def _nonzero(term: Term) -> Term:
    return int(term != 0) if isinstance(term, int) else Call("ne", term, 0)


def _flat(op: str, terms: Iterable[Term], neutral: int = 0) -> Term:
    args: list[Term] = []
    for term in terms:
        args.extend(term.args if isinstance(term, Call) and term.op == op else [term])
    return Call(op, *args) if len(args) > 1 else args[0] if args else neutral


def _compare(op: str, *args: Term) -> Term:
    term = Call(op, *args)
    if any(isinstance(arg, Call) and arg.partial for arg in args):
        return all_of([*map(defined, args), term])
    return term


def _chain(op: str, args: Sequence[Term]) -> Term:
    if len(args) == 2:
        return _compare(op, *args)
    return all_of(_compare(op, *pair) for pair in itertools.pairwise(args))


def _distinct(*args: Term) -> Term:
    if len(args) == 2:
        return _compare("ne", *args)
    limits.OPERANDS.check(len(args) ** 2, "an expression")
    return all_of(_compare("ne", *pair) for pair in itertools.combinations(args, 2))


def _member(term: Term, members: Sequence[Term], inside: bool) -> Term:
    constants = sorted({member for member in members if isinstance(member, int)})
    options = [Call("eq", term, member) for member in members if not isinstance(member, int)]
    if constants:
        options.append(Call("in" if len(constants) > 1 else "eq", term, *constants))
    found = any_of(options)
    return all_of([*map(defined, (term, *members)), found if inside else negation(found)])


def _minus(term: Term) -> Term:
    return -term if isinstance(term, int) else Call("mul", -1, term)


def _odd(*args: Term) -> Term:
    if len(args) == 2:
        return Call("ne", *map(truth, args))
    return Call("eq", Call("mod", total(map(truth, args)), 2), 1)


# Each operator's fewest and most operands, and what it reduces to.
_OPERATORS: dict[str, tuple[int, float, Callable[..., Term]]] = {
    "neg": (1, 1, _minus),
    "abs": (1, 1, lambda a: Call("abs", a)),
    "sqr": (1, 1, lambda a: Call("pow", a, 2)),
    "add": (1, math.inf, lambda *args: total(args)),
    "sub": (2, 2, lambda a, b: total([a, _minus(b)])),
    "mul": (1, math.inf, lambda *args: _flat("mul", args)),
    "div": (2, 2, lambda a, b: Call("div", a, b)),
    "mod": (2, 2, lambda a, b: Call("mod", a, b)),
    "pow": (2, 2, lambda a, b: Call("pow", a, b)),
    "min": (1, math.inf, lambda *args: _flat("min", args)),
    "max": (1, math.inf, lambda *args: _flat("max", args)),
    "dist": (2, 2, lambda a, b: Call("abs", total([a, _minus(b)]))),
    "if": (3, 3, lambda test, a, b: Call("if", truth(test), a, b)),
    "eq": (2, math.inf, lambda *args: _chain("eq", args)),
    "ne": (2, math.inf, _distinct),
    "lt": (2, math.inf, lambda *args: _chain("lt", args)),
    "le": (2, math.inf, lambda *args: _chain("le", args)),
    "gt": (2, math.inf, lambda *args: _chain("lt", args[::-1])),
    "ge": (2, math.inf, lambda *args: _chain("le", args[::-1])),
    "in": (1, math.inf, lambda a, *members: _member(a, members, inside=True)),
    "notin": (1, math.inf, lambda a, *members: _member(a, members, inside=False)),
    "not": (1, 1, negation),
    "and": (1, math.inf, lambda *args: all_of(args)),
    "or": (1, math.inf, lambda *args: any_of(args)),
    "xor": (1, math.inf, _odd),
    "iff": (2, math.inf, lambda *args: _chain("eq", [truth(arg) for arg in args])),
    "imp": (2, 2, lambda a, b: any_of([negation(a), b])),
}
