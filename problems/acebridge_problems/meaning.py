"""What a term means: its values, its bounds and its linear form.

Division truncates towards zero and a remainder has the sign of the dividend, as in XCSP3's own
checker. A divisor of 0 is read as 1 here; `terms.call` has made such a case false already.
"""

import math
import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from acebridge_problems import limits
from acebridge_problems.domains import Domain
from acebridge_problems.terms import COMPARISONS, Call, Term, Var

Span: TypeAlias = tuple[int, int]
_MOST_SHAVED = 50


def evaluate(term: Term, columns: Mapping[int, Any], dtype: type) -> Any:
    """The term on arrays of values that broadcast together. `dtype` must hold every step."""
    match term:
        case Var(x):
            return columns[x]
        case Call("in", (member, *constants)):
            result = np.isin(evaluate(member, columns, dtype), np.array(constants, dtype))
        case Call("element", (index, start, *constants)):
            place = evaluate(index, columns, dtype) - start
            return np.array(constants, dtype)[place.clip(0, len(constants) - 1).astype(np.int64)]
        case Call(op, args) if op in _FOLDED:
            result = reduce(_FOLDED[op], (evaluate(arg, columns, dtype) for arg in args))
        case Call(op, args):
            result = _APPLIED[op](*(evaluate(arg, columns, dtype) for arg in args))
        case _:
            return np.array([term], dtype)
    return result.astype(np.int64).astype(dtype, copy=False) if result.dtype == bool else result


def _quotient(a: Any, b: Any) -> Any:
    return abs(a) // (abs(b) + (b == 0)) * (1 - 2 * ((a < 0) != (b < 0)))


def _power(base: Any, exponent: Any) -> Any:
    """A negative exponent truncates as a division does: to 0, unless the base is 1 or -1."""
    unit = abs(base) == 1
    steps = np.where(unit, exponent % 2, np.maximum(exponent, 0))
    return np.where((exponent < 0) & ~unit, 0, base**steps)


_FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "mul": operator.mul,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.minimum,
    "or": np.maximum,
}
_APPLIED: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "div": _quotient,
    "mod": lambda a, b: a - _quotient(a, b) * (b + (b == 0)),
    "pow": _power,
    "if": lambda test, a, b: np.where(test != 0, a, b),
    **{op: getattr(operator, op) for op in COMPARISONS},
}


def bounds(term: Term, domains: Sequence[Domain], steps: list[int] | None = None) -> Span:
    """An interval that holds every value of the term. `steps` collects its parts' magnitudes."""
    if isinstance(term, Call):
        low, high = _span(term.op, [bounds(arg, domains, steps) for arg in term.args])
        limits.BITS.check(max(-low, high).bit_length(), "a value within an expression")
    elif isinstance(term, Var):
        domain = domains[term.x] or (0,)
        low, high = domain[0], domain[-1]
    else:
        low = high = term
    if steps is not None:
        steps.append(max(-low, high))
    return low, high


def _span(op: str, spans: list[Span]) -> Span:
    lows, highs = zip(*spans, strict=True)
    match op, spans:
        case "add", _:
            return sum(lows), sum(highs)
        case "mul", _:
            return reduce(_product_span, spans)
        case "min" | "and", _:
            return min(lows), min(highs)
        case "max" | "or", _:
            return max(lows), max(highs)
        case "abs", [(low, high)]:
            return max(low, -high, 0), max(-low, high)
        case "div", [dividend, (low, high)]:
            divisors = [b for b in (low, -1, 0, 1, high) if low <= b <= high]
            return _hull([_quotient(a, b) for a in dividend for b in divisors])
        case "mod", [(low, high), divisor]:
            most = max(-divisor[0], divisor[1], 1) - 1
            return max(min(low, 0), -most), min(max(high, 0), most)
        case "pow", [base, exponent]:
            return _power_span(base, exponent)
        case "if", [(surely, maybe), then, otherwise]:
            return _hull([*(then if maybe else ()), *(() if surely else otherwise)])
        case "element", _:
            return min(lows[2:]), max(highs[2:])
        case "lt" | "le", [(low, high), (other_low, other_high)]:
            holds = getattr(operator, op)
            return int(holds(high, other_low)), int(holds(low, other_high))
    low, high = spans[0]  # eq, ne or in
    maybe = any(low <= other_high and other_low <= high for other_low, other_high in spans[1:])
    surely = low == high and (low, high) in spans[1:]
    return (int(not maybe), int(not surely)) if op == "ne" else (int(surely), int(maybe))


def _hull(values: list[int]) -> Span:
    return min(values), max(values)


def _product_span(first: Span, second: Span) -> Span:
    low, high = _hull([a * b for a in first for b in second])
    limits.BITS.check(max(-low, high).bit_length(), "a product")
    return low, high


def _power_span(base: Span, exponent: Span) -> Span:
    (low, high), (least, most) = base, exponent
    reach = max(-low, high)
    if reach <= 1 or most < 0:
        return -1 if low < 0 else 0, 1
    limits.BITS.check(most * (reach.bit_length() - 1), "a power")
    bases = [a for a in (low, 0, high) if low <= a <= high]
    exponents = {max(least, 0), max(least, 0, most - 1), most}
    powers = [a**b for a in bases for b in exponents]
    return _hull([*powers, *((-1 if low < 0 else 0, 1) if least < 0 else ())])


def shave(term: Call, domains: list[Domain]) -> None:
    """Cut from both ends of each wide domain the stretch on which the term is surely false."""
    wide = [x for x in term.variables if len(domains[x]) > limits.WIDE]
    for x in wide if len(wide) <= _MOST_SHAVED else ():
        values = domains[x]
        first = _false_start(term, domains, x, values)
        last = len(values) - _false_start(term, domains, x, values[::-1])
        domains[x] = values[first:last] or ()


def _false_start(term: Call, domains: list[Domain], x: int, values: Sequence[int]) -> int:
    """How many of the first values of x leave the term false. Overwrites the domain of x."""

    def possible(place: int) -> bool:
        domains[x] = tuple(sorted((values[0], values[place])))
        return bounds(term, domains)[1] > 0

    return 0 if possible(0) else bisect_left(range(len(values)), True, key=possible)


def linear_form(term: Term) -> tuple[dict[Term, int], int]:
    """Coefficients of the variables and of the parts that are not linear, and a constant.

    For a comparison, this is the form of its left side less its right side.
    """
    match term:
        case Call(op, (left, right)) if op in COMPARISONS:
            return sum_form([(left, 1), (right, -1)])
    return sum_form([(term, 1)])


def sum_form(scaled: list[tuple[Term, int]]) -> tuple[dict[Term, int], int]:
    parts: Counter[Term] = Counter()
    constant = 0
    waiting = scaled[::-1]
    while waiting:
        term, factor = waiting.pop()
        match term:
            case int():
                constant += factor * term
            case Call("add", args):
                waiting.extend((arg, factor) for arg in reversed(args))
            case Call("mul", args) if any(isinstance(arg, int) for arg in args):
                rest: list[Term] = [arg for arg in args if not isinstance(arg, int)] or [1]
                factor *= math.prod(arg for arg in args if isinstance(arg, int))
                waiting.append((rest[0] if len(rest) == 1 else Call("mul", *rest), factor))
            case _:
                parts[term] += factor
    return {part: factor for part, factor in parts.items() if factor}, constant


def is_linear(term: Term) -> bool:
    """A sum of variables with constant factors, or a comparison of two such sums."""
    return all(isinstance(part, Var) for part in linear_form(term)[0])
