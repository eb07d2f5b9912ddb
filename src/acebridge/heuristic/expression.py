"""The expression language: metrics, numbers, `+ - * / **` and a few functions.

Python's parser builds the syntax tree, and nothing is ever evaluated from the text.
"""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from acebridge.kernel.metrics import METRICS, Metric, Subject
from acebridge_problems import InputError
from acebridge_problems.features import FEATURES

MAX_LENGTH = 4000
MAX_DEPTH = 100
DATA = "data."
"""What the name of a column of the user's own numbers begins with."""
NEIGHBOUR_SUMS: dict[str, Subject] = {
    "nsum": "variable",
    "tsum": "variable",
    "wsum": "variable",
    "squeeze": "value",
}
"""What each one scores. Its operand scores the neighbours."""
VALUE_FOLDS = ("vsum", "vmax")
"""They score a variable, and their operand scores its values."""
FUNCTIONS = ("log", "exp", "sqrt", *NEIGHBOUR_SUMS, *VALUE_FOLDS)
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}


@dataclass(frozen=True)
class Apply:
    """An operator or function, and what it is applied to."""

    name: str
    operands: tuple["Expression", ...]


Expression = float | Metric | Apply


def _column(name: str, subject: Subject, about: str) -> Metric:
    """A number by variable. For a value it is that of the value's variable."""
    return Metric(name, subject, about, structural=True)


def features_for(subject: Subject) -> list[Metric]:
    return [_column(each.name, subject, each.description) for each in FEATURES.values()]


def metrics_for(subject: Subject) -> dict[str, Metric]:
    own = (metric for metric in METRICS if metric.subject == subject)
    return {metric.name: metric for metric in (*own, *features_for(subject))}


@lru_cache(maxsize=4096)
def parse(text: str, subject: Subject) -> Expression:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression may have at most {MAX_LENGTH} characters")
    line = " ".join(text.split())
    try:
        if "#" in line or "\\" in line:
            raise SyntaxError("unexpected character")
        # `^` is how many people write a power, and Python would give it the wrong precedence.
        return _convert(ast.parse(line.replace("^", "**"), mode="eval").body, subject, 0)
    except InputError as error:
        raise InputError(f"in the expression {line!r}: {error}") from None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(f"cannot read the expression {line!r}: {cause}") from None


def _convert(node: ast.expr, subject: Subject, depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise InputError(f"it is nested more than {MAX_DEPTH} deep")

    def apply(name: str, *operands: ast.expr) -> Apply:
        return Apply(name, tuple(_convert(operand, subject, depth + 1) for operand in operands))

    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            if not math.isfinite(number):
                raise InputError("a number is too large")
            return float(number)
        case ast.Name(id=name):
            return _find_metric(name, subject)
        case ast.Attribute(value=ast.Name(id="data"), attr=name):
            return _column(DATA + name, subject, "The user's own number for the variable.")
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _convert(operand, subject, depth + 1)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _convert(operand, subject, depth + 1)
            return -inner if isinstance(inner, float) else Apply("*", (-1.0, inner))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return apply(_OPERATORS[type(op)], left, right)
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in FUNCTIONS:
            if name == "sqrt":
                return apply("**", operand, ast.Constant(0.5))
            if name not in (*NEIGHBOUR_SUMS, *VALUE_FOLDS):
                return apply(name, operand)
            if subject != NEIGHBOUR_SUMS.get(name, "variable"):
                raise InputError(f"{name} cannot score a {subject}")
            inner_subject: Subject = "value" if name in VALUE_FOLDS else "variable"
            return Apply(name, (_convert(operand, inner_subject, depth + 1),))
    raise InputError(
        f"{ast.unparse(node)!r} is not allowed; use metrics, numbers, + - * / ** "
        f"and the one-argument functions {', '.join(FUNCTIONS)}"
    )


def _find_metric(name: str, subject: Subject) -> Metric:
    known = metrics_for(subject)
    if name in known:
        return known[name]
    if any(metric.name == name for metric in METRICS):
        raise InputError(f"the metric {name!r} cannot score a {subject}")
    close = get_close_matches(name.lower(), known, 1)
    hint = f"did you mean {close[0]!r}?" if close else "`ace advisors` lists them"
    raise InputError(f"unknown {subject} metric {name!r}; {hint}")


def walk(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Apply):
        for operand in expression.operands:
            yield from walk(operand)
