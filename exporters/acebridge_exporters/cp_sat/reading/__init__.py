"""A user's CP-SAT model as a Problem with the same solutions and the same objective."""

import gc
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from acebridge_exporters.cp_sat.protos import MARK, positive
from acebridge_exporters.cp_sat.reading.constraints import Constraints
from acebridge_exporters.cp_sat.reading.logic import Logic
from acebridge_exporters.cp_sat.reading.variables import Terms, Variables
from acebridge_problems import InputError, Objective, limits
from acebridge_problems.views import Description, OneHot

_EXACT_FLOATS = 2**53


@contextmanager
def no_collection() -> Iterator[None]:
    """Reading makes many objects and no garbage, and each collection walks the user's model too."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@no_collection()
def describe_message(
    proto: Any,
    decisions: list[int] | None = None,
    columns: Mapping[str, Mapping[int, float]] | None = None,
) -> Description:
    """`decisions` are the variables of the model to search on; without them, all are."""
    columns = columns or {}
    bounds = [tuple(variable.domain[:]) for variable in proto.variables]
    booleans = {i for i, own in enumerate(bounds) if own[0] >= 0 and own[-1] <= 1}
    constraints = _users_constraints(proto)
    groups = _groups(constraints, booleans, {i for column in columns.values() for i in column})
    variables = Variables(proto, bounds, list(dict.fromkeys(groups.values())))
    problem, logic = variables.problem, Logic(variables, booleans)
    for variable, own in enumerate(bounds):
        if len(own) > 2 and len(problem.domains[x := variables.plain(variable)]) > limits.WIDE:
            logic.within([(x, 1)], own, [])
    reader = Constraints(proto, logic)
    for index, (kind, constraint) in enumerate(constraints):
        if index not in groups:
            reader.read(kind, constraint)
    for reference in proto.assumptions:
        logic.clause([reference])
    problem.objective = _objective(proto, logic)
    logic.finish()
    _read_hint(proto.solution_hint, problem)
    for name, column in columns.items():
        problem.column(name, _holders(column, variables), column.values())
    if decisions is not None:
        problem.auxiliary = set(range(len(problem.names))) - set(_holders(decisions, variables))
    return problem


def _users_constraints(proto: Any) -> list[tuple[str, Any]]:
    """With their kinds, and without those that an earlier `apply` added."""
    ours = {i for i, variable in enumerate(proto.variables) if variable.name.startswith(MARK)}
    return [
        (kind, constraint)
        for constraint in proto.constraints
        if (kind := constraint.WhichOneof("constraint"))
        and (not ours or ours.isdisjoint(map(positive, constraint.enforcement_literal)))
    ]


def _groups(
    constraints: list[tuple[str, Any]], booleans: set[int], with_data: set[int]
) -> dict[int, OneHot]:
    """The exactly-one constraints that become one variable each, by their place in the list.

    A literal stays a variable of its own if it carries what a heuristic may ask about: an interval,
    an arc or a number of the user's.
    """
    if not booleans:
        return {}
    groups, apart = {}, set(with_data)
    for index, (kind, c) in enumerate(constraints):
        if kind == "interval":
            apart.update(map(positive, c.enforcement_literal))
        elif kind in ("circuit", "routes"):
            apart.update(map(positive, getattr(c, kind).literals[:]))
        elif kind == "exactly_one" and not c.enforcement_literal:
            groups[index] = tuple(c.exactly_one.literals)
        elif kind == "linear" and not c.enforcement_literal and _sums_to_one(c.linear):
            groups[index] = tuple(c.linear.vars)
    free = booleans - apart
    return {
        index: OneHot(literals)
        for index, literals in groups.items()
        if 1 < len(literals) == len(free.intersection(map(positive, literals)))
    }


def _sums_to_one(linear: Any) -> bool:
    return linear.domain == [1, 1] and set(linear.coeffs) == {1}


def _holders(own: Iterable[int], variables: Variables) -> Iterator[int]:
    """The variables of the Problem that decide these of the model."""
    for variable in own:
        if variable not in variables.problem.labels:
            raise InputError(f"the model has no variable number {variable}")
        yield variables.literal(variable)[0]


def _objective(proto: Any, logic: Logic) -> Objective | None:
    variables = logic.variables
    if proto.HasField("objective"):
        body = proto.objective
        if body.domain:
            logic.within(variables.terms(body), body.domain[:], [])
        # CP-SAT always minimises the sum, and shows `factor * (sum + offset)`.
        factor = body.scaling_factor or 1
        maximise, scale, offset = factor < 0, abs(factor), factor * body.offset
        terms = variables.terms(body, -1 if maximise else 1)
    elif proto.HasField("floating_point_objective"):
        body = proto.floating_point_objective
        if min(body.vars, default=0) < 0 or not all(
            map(math.isfinite, [*body.coeffs, body.offset])
        ):
            raise InputError("CP-SAT calls the model invalid: its objective is not a finite sum")
        maximise, offset = body.maximize, body.offset
        terms, scale = _in_integers(variables.terms(body), variables)
    else:
        return None
    divisor = math.gcd(*(factor for _, factor in terms)) or 1
    x = variables.total([(x, factor // divisor) for x, factor in terms if factor])
    return Objective(x, maximise, _plain(scale * divisor), _plain(offset))


def _in_integers(terms: Terms, variables: Variables) -> tuple[Terms, float]:
    """Whole coefficients and their scale: exact for short decimals, else as exact as a float."""
    domains = variables.domains
    reach = sum(abs(factor) * max(-domains[x][0], domains[x][-1], 1) for x, factor in terms)
    most = min(math.floor(math.log10(_EXACT_FLOATS) - math.log10(reach or 1)), 300)
    for digits in range(min(0, most), most + 1):
        scaled = [factor * 10.0**digits for _, factor in terms]
        if all(math.isclose(number, round(number), rel_tol=1e-14) for number in scaled):
            break
    return [(x, round(number)) for (x, _), number in zip(terms, scaled, strict=True)], 10.0**-digits


def _plain(number: float) -> float:
    """Whole figures stay integers, which are exact beyond 2**53."""
    return int(number) if number == int(number) else number


def _read_hint(hint: Any, problem: Description) -> None:
    hinted = dict(zip(hint.vars[:], hint.values[:], strict=True))
    for x, view in enumerate(problem.views if hinted else ()):
        if isinstance(view, OneHot):
            for place, literal in enumerate(view.literals):
                if hinted.get(positive(literal)) == (literal >= 0):
                    problem.hint[x] = place
        elif isinstance(view, int) and view in hinted and hinted[view] in problem.domains[x]:
            problem.hint[x] = hinted[view]
