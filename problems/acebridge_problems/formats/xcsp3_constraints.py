"""One function for each constraint of XCSP3-core. It reads the parts and posts their meaning."""

from collections.abc import Callable, Sequence

import numpy as np

from acebridge_problems import normal
from acebridge_problems.constraints import ANY
from acebridge_problems.constraints.all_different import all_different
from acebridge_problems.constraints.element import element
from acebridge_problems.decompose import comparison, connection, counting, scheduling
from acebridge_problems.decompose.automata import Language, Transition, regular
from acebridge_problems.domains import Integers
from acebridge_problems.errors import InputError
from acebridge_problems.formats import notation
from acebridge_problems.formats.xcsp3_parts import Parts, check_length, value_set
from acebridge_problems.terms import Condition, Term, any_of, call, total, within

_RANKS = ("any", "first", "last")


def _intension(c: Parts) -> None:
    term = c.variables.term(c.text("function").strip())
    if c.variables.is_symbolic(term):
        raise InputError("a symbol is neither true nor false")
    c.d.post(term)


def _extension(c: Parts) -> None:
    c.choice("", "type", "ordinary", "starred", "short")
    tokens = c.tokens("list")
    if not tokens:
        raise InputError("<list> is empty")
    symbols = bool(c.d.problem.symbols)
    terms = [c.parsed([t], symbols=True)[0] for t in tokens] if symbols else c.parsed(tokens)
    kinds = tuple(map(c.variables.is_symbolic, terms))
    supports = not c.count("conflicts")
    text = c.text("supports" if supports else "conflicts")
    if kinds == (False,) and ".." in text:
        c.d.post(call("eq", within(terms[0], notation.spans(text)), int(supports)))
        return
    tuples = c.shared((text, kinds), lambda: _tuples(c, text, kinds))
    c.d.add(normal.table([c.d.variable(term).x for term in terms], tuples, supports))


def _tuples(c: Parts, text: str, symbolic: tuple[bool, ...]) -> Integers:
    if len(symbolic) == 1 and "(" not in text:
        text = "".join(f"({token})" for token in text.split())
    c.d.tables.spend(text.count("(") + text.count(","))
    if not any(symbolic):
        return notation.integer_tuples(text, len(symbolic))
    rows = []
    for row in notation.rows(text):
        check_length("supports", row, len(symbolic))
        rows.append([_value(c, token, kind) for token, kind in zip(row, symbolic, strict=True)])
    return np.array(rows, dtype=np.int64).reshape(-1, len(symbolic))


def _value(c: Parts, token: str, symbolic: bool) -> int:
    if token == "*":
        return ANY
    return c.d.problem.code(notation.word(token)) if symbolic else notation.integer(token)


def _instantiation(c: Parts) -> None:
    tokens, values = c.tokens("list"), c.tokens("values")
    check_length("values", values, len(tokens))
    for token, text in zip(tokens, values, strict=True):
        (term,) = c.parsed([token], symbols=True)
        if (value := _value(c, text, c.variables.is_symbolic(term))) != ANY:
            c.d.post(call("eq", term, value))


def _transitions(c: Parts, text: str) -> list[Transition]:
    transitions: list[Transition] = []
    for row in notation.rows(text):
        check_length("transitions", row, 3)
        source, target = notation.word(row[0]), notation.word(row[2])
        for piece in value_set(row[1]):
            c.variables.spend(len(piece))
            transitions.extend((source, value, target) for value in piece)
    return transitions


def _regular(c: Parts) -> None:
    text, starts, finals = c.text("transitions"), c.words("start"), c.words("final")
    check_length("start", starts, 1)
    key = text, *starts, *finals
    regular(
        c.d, c.terms(), c.shared(key, lambda: Language(_transitions(c, text), starts[0], finals))
    )


def _mdd(c: Parts) -> None:
    text = c.text("transitions")
    regular(c.d, c.terms(), c.shared(text, lambda: Language.of_diagram(_transitions(c, text))))


def _columns(rows: Sequence[Sequence[Term]]) -> list[Sequence[Term]]:
    return list(zip(*rows, strict=True))


def _all_different(c: Parts) -> None:
    if c.count("matrix"):
        rows = c.matrix()
        for line in (*rows, *_columns(rows)):
            all_different(c.d, line, c.integers("except"))
    elif c.count("list") > 1:
        lists = c.lists()
        exempt = c.matrix("except") if c.count("except") else []
        for row in exempt:
            check_length("except", row, len(lists[0]))
        comparison.different_lists(c.d, lists, exempt)
    else:
        terms = c.parsed(c.tokens("list"), symbols=not c.count("except"))
        all_different(c.d, terms, c.integers("except"))


def _all_equal(c: Parts) -> None:
    if c.count("list") > 1:
        for column in _columns(c.lists()):
            comparison.all_equal(c.d, column)
    else:
        terms = c.parsed(c.tokens("list"), symbols=not c.count("except"))
        comparison.all_equal(c.d, terms, c.integers("except"))


def _ordered(c: Parts) -> None:
    terms = c.terms()
    steps = max(len(terms) - 1, 0)
    gaps: Sequence[Term] = c.terms("lengths", length=steps) if c.count("lengths") else [0] * steps
    cases = {
        "increasing": "le",
        "strictlyincreasing": "lt",
        "decreasing": "ge",
        "strictlydecreasing": "gt",
    }
    case = c.choice("", "case", "", *cases) if not c.count("operator") else ""
    comparison.ordered(c.d, terms, cases[case] if case else c.order(), gaps)


def _lex(c: Parts) -> None:
    rows = c.matrix() if c.count("matrix") else c.lists()
    comparison.lexical(c.d, rows, c.order())
    if c.count("matrix"):
        comparison.lexical(c.d, _columns(rows), c.order())


def _precedence(c: Parts) -> None:
    terms = c.terms()
    values = c.integers("values") if c.count("values") else list(counting.takers_of(c.d, terms))
    if len(set(values)) < len(values):
        raise InputError("<values> repeats a value")
    covered = c.choice("values", "covered", "false", "true") == "true"
    comparison.precedence(c.d, terms, values, covered)


def _sum(c: Parts) -> None:
    terms = c.terms()
    ones: Sequence[Term] = [1] * len(terms)
    factors = c.terms("coeffs", length=len(terms)) if c.count("coeffs") else ones
    counting.weighted_sum(c.d, terms, factors, c.condition())


def _knapsack(c: Parts) -> None:
    terms = c.terms()
    weights, profits = (c.terms(tag, length=len(terms)) for tag in ("weights", "profits"))
    if not c.count("limit"):
        limit = c.condition()
    elif c.text("limit").strip().startswith("("):
        limit = c.condition("limit")
    else:
        limit = c.relation("le", c.text("limit").strip())
    counting.weighted_sum(c.d, terms, weights, limit)
    counting.weighted_sum(c.d, terms, profits, c.condition(at=0 if c.count("limit") else 1))


def _count(c: Parts) -> None:
    values = c.integers("values") if ".." in "".join(c.tokens("values")) else c.terms("values")
    counting.occurrences(c.d, c.terms(), values, c.condition())


def _n_values(c: Parts) -> None:
    number = counting.distinct_count(c.d, c.terms(), c.integers("except"))
    c.d.post_sum(c.condition()(number))


def _occurrences(c: Parts, token: str) -> tuple[Term, Term]:
    if ".." in token:
        (span,) = notation.spans(token)
        return span.start, span.stop - 1
    (number,) = c.parsed([token])
    return number, number


def _cardinality(c: Parts) -> None:
    values = c.integers("values") if ".." in "".join(c.tokens("values")) else c.terms("values")
    occurs = [_occurrences(c, token) for token in c.tokens("occurs")]
    check_length("occurs", occurs, len(values))
    closed = c.choice("values", "closed", "false", "true") == "true"
    counting.cardinality(c.d, c.terms(), values, occurs, closed)


def _bin_packing(c: Parts) -> None:
    bins = c.terms()
    sizes = c.terms("sizes", length=len(bins))
    if c.count("condition"):
        counting.bin_packing(c.d, bins, sizes, c.condition())
        return
    if c.count("conditions"):
        tag, pairs = "conditions", list(notation.rows(c.text("conditions")))
    else:
        tag, op = ("loads", "eq") if c.count("loads") else ("limits", "le")
        pairs = [[op, token] for token in c.tokens(tag)]
    for chosen, pair in enumerate(pairs, c.start(tag)):
        check_length(tag, pair, 2)
        c.d.post_sum(c.relation(*pair)(counting.load(c.d, bins, sizes, chosen)))


def _extremum(c: Parts) -> None:
    items = c.terms()
    best = call(c.tag[:3], *items)
    start = c.start()
    if c.tag.endswith("Arg"):
        _found_at(c, items, best, c.condition(), start)
        return
    if c.count("index"):
        _found_at(c, items, best, c.relation("eq", c.text("index").strip()), start)
    if c.count("condition") or not c.count("index"):
        c.d.post(c.condition()(best))


def _found_at(c: Parts, items: list[Term], value: Term, place: Condition, start: int) -> None:
    rank = c.choice("index", "rank", *_RANKS)
    connection.found_at(c.d, items, value, lambda k: place(total([k, start])), rank)


def _element(c: Parts) -> None:
    wanted = c.condition() if c.count("condition") else c.relation("eq", c.text("value").strip())
    if c.count("matrix"):
        starts = [c.start("matrix", name) for name in ("startRowIndex", "startColIndex")]
        c.d.post(
            wanted(connection.matrix_element(c.d, c.matrix(), c.terms("index", length=2), starts))
        )
        return
    items, start = c.terms(), c.start()
    if not c.count("index"):
        c.d.expect(len(items))
        c.d.post(_reified(c, any_of(map(wanted, items))))
    elif c.choice("index", "rank", *_RANKS) == "any":
        c.d.post(wanted(element(c.d, items, c.term("index"), start)))
    else:
        _found_at(c, items, c.term("value"), c.relation("eq", c.text("index").strip()), start)


def _reified(c: Parts, holds: Term) -> Term:
    """With `reifiedBy="b"`, the constraint is that b tells whether `holds` is true."""
    if not (name := c.option("", "reifiedBy", "")):
        return holds
    (flag,) = c.parsed([name])
    low, high = c.d.bounds(flag)
    if low < 0 or high > 1:
        raise InputError(f"reifiedBy={name!r} must name a 0/1 variable")
    return call("iff", flag, holds)


def _channel(c: Parts) -> None:
    first = c.terms()
    if c.count("value"):
        connection.one_hot(c.d, first, c.term("value"), c.start())
    elif c.count("list") == 1:
        connection.channel(c.d, first, first, c.start(), c.start())
    elif len(second := c.terms("list", 1)) >= len(first):
        connection.channel(c.d, first, second, c.start(), c.start(at=1))
    else:
        raise InputError("the first list is longer than the second")


def _circuit(c: Parts) -> None:
    connection.circuit(c.d, c.terms(), c.start(), c.term("size") if c.count("size") else None)


def _no_overlap(c: Parts) -> None:
    if c.text("lengths").strip().startswith("(") or c.text("origins").strip().startswith("("):
        origins, lengths = c.matrix("origins"), c.matrix("lengths")
        check_length("lengths", lengths[0], len(origins[0]))
    else:
        origins, lengths = ([[term] for term in c.terms(tag)] for tag in ("origins", "lengths"))
    check_length("lengths", lengths, len(origins))
    zero_ignored = c.choice("", "zeroIgnored", "true", "false") == "true"
    scheduling.no_overlap(c.d, origins, lengths, zero_ignored)


def _cumulative(c: Parts) -> None:
    origins = c.terms("origins")
    lengths, heights = (c.terms(tag, length=len(origins)) for tag in ("lengths", "heights"))
    if c.count("ends"):
        for *task, end in zip(origins, lengths, c.terms("ends", length=len(origins)), strict=True):
            c.d.post(call("eq", total(task), end))
    op, operand = c.comparison()
    if op not in ("le", "lt"):
        raise InputError(
            f"the operator {notation.quoted(op)} is not supported here, only le and lt"
        )
    (capacity,) = c.parsed([operand])
    if op == "lt":
        capacity = total([capacity, -1])
    scheduling.cumulative(c.d, origins, lengths, heights, capacity)


READERS: dict[str, Callable[[Parts], None]] = {
    "intension": _intension,
    "extension": _extension,
    "instantiation": _instantiation,
    "clause": lambda c: c.d.post(any_of(c.terms())),
    "regular": _regular,
    "mdd": _mdd,
    "allDifferent": _all_different,
    "allEqual": _all_equal,
    "ordered": _ordered,
    "lex": _lex,
    "precedence": _precedence,
    "sum": _sum,
    "knapsack": _knapsack,
    "count": _count,
    "nValues": _n_values,
    "cardinality": _cardinality,
    "binPacking": _bin_packing,
    **dict.fromkeys(("minimum", "maximum", "minimumArg", "maximumArg"), _extremum),
    "element": _element,
    "channel": _channel,
    "circuit": _circuit,
    "noOverlap": _no_overlap,
    "cumulative": _cumulative,
}
