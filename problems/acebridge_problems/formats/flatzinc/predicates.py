"""FlatZinc's predicates on integers and Booleans, and the globals that are kept whole."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from acebridge_problems import constraints as kinds
from acebridge_problems import normal
from acebridge_problems.constraints.element import element
from acebridge_problems.decompose.modeller import Modeller
from acebridge_problems.errors import InputError
from acebridge_problems.formats.flatzinc.syntax import Set
from acebridge_problems.terms import Term, Var, any_of, call, total, within

Terms = Sequence[Term]
Tie = tuple[Term, bool] | None
"""A Boolean that implies the constraint, and whether the constraint implies it too."""


class Predicate(NamedTuple):
    signature: str
    """A letter for each argument: a `v`ariable or an integer, an `i`nteger, or a `s`et.

    A capital is a list of them.
    """
    post: Callable[..., None]
    """It takes the Modeller, the Tie if it can be `tied`, and the arguments."""
    tied: bool = False


def _same_length(*lists: Sequence[Any]) -> None:
    if len(set(map(len, lists))) > 1:
        raise InputError("its lists differ in length")


def _sum(
    relation: str, d: Modeller, tie: Tie, factors: Sequence[int], xs: Terms, bound: int
) -> None:
    _same_length(factors, xs)
    pairs = list(zip(xs, factors, strict=True))
    bound -= sum(x * factor for x, factor in pairs if isinstance(x, int))
    terms = [(x.x, factor) for x, factor in pairs if isinstance(x, Var)]
    match normal.linear(terms, relation, bound), tie:
        case kinds.Linear(scope, (a, b), "!=", 0), None if a == -b:
            d.add(kinds.AllDifferent(scope))
        case linear, None:
            d.add(linear)
        case kinds.Linear((x,), (1 | -1 as sign,), "==" | "!=", value), (flag, both):
            equal = relation == "=="
            _clause(d, [(flag, 0, True), (Var(x), sign * value, equal)])
            if both:
                _clause(d, [(flag, 1, True), (Var(x), sign * value, not equal)])
        case kinds.Linear() as linear, (flag, both):
            _under(d, flag, 1, linear)
            if both:
                _under(d, flag, 0, linear.negated())
        case constant, (flag, both) if both or not constant.allows(()):
            _clause(d, [(flag, int(constant.allows(())), True)])


def _under(d: Modeller, flag: Term, value: int, linear: kinds.Linear) -> None:
    if isinstance(flag, Var):
        d.add(kinds.ConditionalLinear.of([(flag.x, value)], linear))
    elif flag == value:
        d.add(linear)


def _compare(relation: str, d: Modeller, tie: Tie, left: Term, right: Term) -> None:
    _sum(relation, d, tie, (1, -1), (left, right), 0)


def _clause(d: Modeller, literals: Sequence[tuple[Term, int, bool]]) -> None:
    if not any(isinstance(x, int) and (x == value) == equal for x, value, equal in literals):
        free = [(x.x, value, equal) for x, value, equal in literals if isinstance(x, Var)]
        d.add(normal.clause(free, d.problem.domains))


def _any(d: Modeller, tie: Tie, true: Terms, false: Terms = ()) -> None:
    """One of `true` is true, or one of `false` is false."""
    literals = [(x, 1, True) for x in true] + [(x, 0, True) for x in false]
    flag, both = tie or (1, False)
    _clause(d, [(flag, 0, True), *literals])
    if both:
        for x, value, _ in literals:
            _clause(d, [(flag, 1, True), (x, 1 - value, True)])


def _all(d: Modeller, tie: Tie, xs: Terms) -> None:
    flag, both = tie or (1, False)
    for x in xs:
        _clause(d, [(flag, 0, True), (x, 1, True)])
    if both:
        _any(d, None, [flag], xs)


def _holds(d: Modeller, tie: Tie, term: Term) -> None:
    if tie is None:
        d.post(term)
    else:
        flag, both = tie
        d.post(call("eq", flag, term) if both else any_of([call("eq", flag, 0), term]))


def _function(op: str, d: Modeller, *operands: Term) -> None:
    d.post(call("eq", operands[-1], call(op, *operands[:-1])))


def _extremum(kind: type[kinds.Constraint], d: Modeller, result: Term, items: Terms) -> None:
    d.add(kind(d.scope([result, *items])) if items else kinds.FALSE)


def _element(d: Modeller, index: Term, items: Terms, result: Term) -> None:
    constants = [item for item in items if isinstance(item, int)]
    if len(constants) == len(items):
        _table(d, [index, result], [cell for row in enumerate(constants, 1) for cell in row])
    else:
        d.post(call("eq", result, element(d, items, index, 1)))


def _table(d: Modeller, xs: Terms, cells: list[int]) -> None:
    if not xs or len(cells) % len(xs):
        raise InputError("its table does not have a column for each variable")
    d.add(normal.table(d.scope(xs), d.tables.shared(cells, len(xs))))


def _regular(
    d: Modeller, xs: Terms, states: int, letters: int, targets: list[int], start: int, finals: Set
) -> None:
    if min(states, letters) < 1 or len(targets) != states * letters:
        raise InputError("it needs a transition for each state and letter")
    moves = [(k // letters + 1, k % letters + 1, to) for k, to in enumerate(targets) if to]
    rows = d.tables.shared([number for move in moves for number in move], 3)
    accepting = (q for q in range(1, states + 1) if any(q in span for span in finals.spans))
    d.add(kinds.Automaton(d.scope(xs), rows, start, tuple(accepting)))


def _circuit(d: Modeller, xs: Terms, start: int = 1) -> None:
    for node, x in enumerate(xs, start):
        _compare("!=", d, None, x, node)
    _subcircuit(d, xs, start)


def _subcircuit(d: Modeller, xs: Terms, start: int = 1) -> None:
    d.add(kinds.Circuit(d.scope(xs), start, may_be_empty=True))


def _inverse(d: Modeller, xs: Terms, ys: Terms, x_start: int = 1, y_start: int = 1) -> None:
    d.add(
        kinds.Inverse(d.scope([*xs, *ys]), x_start, y_start) if len(xs) == len(ys) else kinds.FALSE
    )


def _disjunctive(strict: bool, d: Modeller, starts: Terms, sizes: Terms) -> None:
    _same_length(starts, sizes)
    for size in sizes:
        if d.bounds(size)[0] < 0:
            _compare("<=", d, None, 0, size)
    d.add(kinds.NoOverlap(d.scope([*starts, *sizes, *[1] * len(starts)]), strict))


def _diffn(strict: bool, d: Modeller, xs: Terms, ys: Terms, widths: Terms, heights: Terms) -> None:
    _same_length(xs, ys, widths, heights)
    d.add(kinds.NoOverlap2D(d.scope([*xs, *widths, *ys, *heights, *[1] * len(xs)]), strict))


def _cumulative(d: Modeller, starts: Terms, sizes: Terms, demands: Terms, capacity: Term) -> None:
    _same_length(starts, sizes, demands)
    d.add(kinds.Cumulative(d.scope([*starts, *sizes, *[1] * len(starts), *demands, capacity])))


def _cardinality(closed: bool, d: Modeller, xs: Terms, values: list[int], *counts: Terms) -> None:
    """`counts` is one list of exact counts, or the lower and the upper bounds."""
    _same_length(values, *counts)
    d.add(kinds.Cardinality(d.scope([*xs, *counts[0], *counts[-1]]), tuple(values), closed))


def _lex(strict: bool, d: Modeller, left: Terms, right: Terms) -> None:
    """Of two lists that agree as far as both go, the shorter is the lesser."""
    common = min(len(left), len(right))
    if len(left) != len(right):
        strict = len(left) > len(right)
    d.add(kinds.Lex(d.scope([*left[:common], *right[:common]]), strict))


def _tied(signature: str, post: Callable[..., None]) -> Predicate:
    return Predicate(signature, post, tied=True)


_RELATIONS = {"eq": "==", "ne": "!=", "le": "<=", "lt": "<", "ge": ">=", "gt": ">"}
_FUNCTIONS = {"times": "mul", "plus": "add", "minus": "sub", "pow_fixed": "pow"}
_FUNCTIONS |= {op: op for op in ("div", "mod", "pow")}

BUILTINS: dict[str, Predicate] = {
    **{
        f"{kind}_{name}": _tied("vv", partial(_compare, relation))
        for kind in ("int", "bool")
        for name, relation in _RELATIONS.items()
    },
    **{f"int_lin_{name}": _tied("IVi", partial(_sum, r)) for name, r in _RELATIONS.items()},
    **{f"int_{name}": Predicate("vvv", partial(_function, op)) for name, op in _FUNCTIONS.items()},
    "int_abs": Predicate("vv", partial(_function, "abs")),
    "int_negate": Predicate("vv", partial(_function, "neg")),
    "int_max": Predicate("vvv", lambda d, a, b, c: _extremum(kinds.Maximum, d, c, [a, b])),
    "int_min": Predicate("vvv", lambda d, a, b, c: _extremum(kinds.Minimum, d, c, [a, b])),
    "array_int_maximum": Predicate("vV", partial(_extremum, kinds.Maximum)),
    "array_int_minimum": Predicate("vV", partial(_extremum, kinds.Minimum)),
    **{
        f"array_{kind}_element": Predicate("vVv", _element)
        for kind in ("int", "bool", "var_int", "var_bool")
    },
    "bool2int": _tied("vv", partial(_compare, "==")),
    "bool_not": _tied("vv", partial(_compare, "!=")),
    "bool_xor": _tied("vv", partial(_compare, "!=")),
    "bool_or": _tied("vv", lambda d, tie, a, b: _any(d, tie, [a, b])),
    "bool_and": _tied("vv", lambda d, tie, a, b: _all(d, tie, [a, b])),
    "bool_clause": _tied("VV", _any),
    "array_bool_or": _tied("V", _any),
    "array_bool_and": _tied("V", _all),
    "array_bool_xor": _tied(
        "V", lambda d, tie, xs: _holds(d, tie, call("eq", call("mod", total(xs), 2), 1))
    ),
    "bool_lin_eq": _tied("IVv", lambda d, tie, a, xs, y: _sum("==", d, tie, [*a, -1], [*xs, y], 0)),
    "bool_lin_le": _tied("IVv", lambda d, tie, a, xs, y: _sum("<=", d, tie, [*a, -1], [*xs, y], 0)),
    "set_in": _tied("vs", lambda d, tie, x, values: _holds(d, tie, within(x, values.spans))),
}
"""One that can be tied also takes a last Boolean, under its own name or with `_reif` or `_imp`."""

GLOBALS: dict[str, Predicate] = {
    "all_different_int": Predicate("V", lambda d, xs: d.add(normal.all_different(d.scope(xs)))),
    "table_int": Predicate("VI", _table),
    "table_bool": Predicate("VI", _table),
    "regular": Predicate("ViiIis", _regular),
    "acebridge_table_int": Predicate("VI", _table),
    "acebridge_table_bool": Predicate("VI", _table),
    "acebridge_regular": Predicate("ViiIis", _regular),
    "circuit": Predicate("V", _circuit),
    "subcircuit": Predicate("V", _subcircuit),
    "inverse": Predicate("VV", _inverse),
    "acebridge_circuit": Predicate("Vi", _circuit),
    "acebridge_subcircuit": Predicate("Vi", _subcircuit),
    "acebridge_inverse": Predicate("VVii", _inverse),
    "disjunctive": Predicate("VV", partial(_disjunctive, False)),
    "disjunctive_strict": Predicate("VV", partial(_disjunctive, True)),
    "diffn": Predicate("VVVV", partial(_diffn, True)),
    "diffn_nonstrict": Predicate("VVVV", partial(_diffn, False)),
    "cumulative": Predicate("VVVv", _cumulative),
    "global_cardinality": Predicate("VIV", partial(_cardinality, False)),
    "global_cardinality_closed": Predicate("VIV", partial(_cardinality, True)),
    "global_cardinality_low_up": Predicate("VIII", partial(_cardinality, False)),
    "global_cardinality_low_up_closed": Predicate("VIII", partial(_cardinality, True)),
    **{
        f"lex_{name}_{kind}": Predicate("VV", partial(_lex, name == "less"))
        for name in ("less", "lesseq")
        for kind in ("int", "bool")
    },
}
"""Each is also known with `fzn_` before its name. FlatZinc's lists count from 1."""
