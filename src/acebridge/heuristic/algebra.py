"""Simplifying, comparing and printing expressions with sympy, which solving never imports."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from acebridge.heuristic.data import AnyHeuristic, HeuristicData
from acebridge.heuristic.description import describe_settings, titled_stages
from acebridge.heuristic.expression import NEIGHBOUR_SUMS, VALUE_FOLDS, Apply, Expression, parse
from acebridge.heuristic.model import SUBJECTS, Group
from acebridge.kernel.metrics import Subject
from acebridge_problems import InputError


def _power(base: Any, exponent: Any) -> Any:
    """In floating point where sympy would try to work out something like 9**9**9 exactly."""
    if base.is_Number and exponent.is_Number:
        with np.errstate(all="ignore"):
            return to_sympy(float(np.float64(base) ** np.float64(exponent)))
    return base ** (
        sympy.Float(exponent) if exponent.is_Rational and abs(exponent) > 64 else exponent
    )


_APPLY: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": _power,
    "log": sympy.log,
    "exp": sympy.exp,
    **{name: sympy.Function(name, positive=True) for name in (*NEIGHBOUR_SUMS, *VALUE_FOLDS)},
}


def to_sympy(expression: Expression) -> Any:
    if isinstance(expression, float):
        whole = expression.is_integer() and abs(expression) < 1e15
        return sympy.Integer(int(expression)) if whole else sympy.Float(expression)
    if isinstance(expression, Apply):
        return _APPLY[expression.name](*map(to_sympy, expression.operands))
    signed = expression.name == "value" or expression.structural
    return sympy.Symbol(expression.name, **({} if signed else {"positive": True}))


def simplify(text: str, subject: Subject = "variable") -> str:
    """The same function wherever the metrics are positive, with like factors and terms joined."""
    simpler = sympy.sstr(sympy.powsimp(to_sympy(parse(text, subject))), full_prec=False)
    try:
        parse(simpler, subject)
    except InputError:  # sympy has words that the language lacks, such as `zoo` for 1/0
        return text
    return str(simpler)


def simplified(heuristic: AnyHeuristic) -> AnyHeuristic:
    def tidy(groups: tuple[Group, ...], subject: Subject) -> tuple[Group, ...]:
        return tuple(
            tuple(
                replace(advisor, expression=simplify(advisor.expression, subject))
                for advisor in group
            )
            for group in groups
        )

    def tidied(part: Any) -> Any:
        variables, values = tidy(part.variables, "variable"), tidy(part.values, "value")
        return replace(part, variables=variables, values=values)

    stages, phases = map(tidied, heuristic.stages), map(tidied, heuristic.phases)
    return replace(heuristic, stages=tuple(stages), phases=tuple(phases))


def latex(text: str, subject: Subject = "variable") -> str:
    formula = to_sympy(parse(text, subject))
    names = {symbol: rf"\mathit{{{_escaped(symbol.name)}}}" for symbol in formula.free_symbols}
    return str(sympy.latex(formula, symbol_names=names, mul_symbol="dot"))


def as_latex(heuristic: HeuristicData) -> str:
    """One line for each rule, planner and priority group. It needs amsmath."""
    rows = [_row(rule.action, rule.expression, rule.subject) for rule in heuristic.rules]
    rows += [_row(f"plan {each.direction}", each.expression) for each in heuristic.planners]
    stages = list(titled_stages(heuristic))
    for title, stage in stages:
        if len(stages) > 1 and (stage.promoted or any(stage.advisors())):
            rows.append(_text(title))
        rows += [_row(rule.action, rule.expression, rule.subject) for rule in stage.promoted]
        for subject in SUBJECTS:
            groups = filter(None, stage.groups(subject))
            rows += [_vote(group, subject, heuristic.comments) for group in groups]
    if cheap := heuristic.shortcut:
        listed = f", with a shortlist of {cheap.shortlist}" if cheap.shortlist else ""
        rows += [rf"& \text{{shortcut{listed}:}}", _row(cheap.direction, cheap.expression)]
    settings = describe_settings(replace(heuristic, settings={}, shortcut=None))
    rows += [_text(setting) for setting in settings]
    body = " \\\\\n".join(rows or [_row("min", "index")])
    return f"\\begin{{align*}}\n{body}\n\\end{{align*}}\n"


def _escaped(text: str) -> str:
    """Roles and columns have the user's names, which must not become commands."""
    return re.sub(r"([_%#&${}])", r"\\\1", re.sub(r"[\\^~]", " ", text))


def _text(line: str) -> str:
    return rf"& \text{{{_escaped(line)}}}"


def _row(action: str, expression: str, subject: Subject = "variable") -> str:
    return rf"\text{{{subject}, {action}:}}\quad & {latex(expression, subject)}"


def _vote(group: Group, subject: Subject, comments: str) -> str:
    if len(group) == 1 and group[0].weight > 0:
        return _row(group[0].direction, group[0].expression, subject)
    terms = []
    for advisor in group:
        formula, weight = rf"\left({latex(advisor.expression, subject)}\right)", advisor.weight
        if comments != "scores":
            formula = rf"\operatorname{{strength}}_{{\{advisor.direction}}}{formula}"
        elif advisor.direction == "min":
            weight = -weight
        terms.append(
            rf"{'-' if weight < 0 else '+'} {sympy.latex(sympy.Float(abs(weight), 4))} {formula}"
        )
    return rf"\text{{{subject}, max:}}\quad & " + " \\\\\n& ".join(terms)
