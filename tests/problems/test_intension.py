"""Random expressions against a direct evaluation in Python's exact integers."""

import itertools
import math
import operator
import random
from fractions import Fraction

import pytest

from acebridge_problems import AllDifferent, Clause, InputError, Linear, narrowed
from enumeration import named_solutions


def chain(compare):
    return lambda *values: all(itertools.starmap(compare, itertools.pairwise(values)))


# Each operator's arity (0 for two or three) and meaning.
ARITHMETIC = {
    "neg": (1, operator.neg),
    "abs": (1, abs),
    "sqr": (1, lambda a: a * a),
    "add": (0, lambda *values: sum(values)),
    "sub": (2, operator.sub),
    "mul": (2, operator.mul),
    "div": (2, lambda a, b: int(Fraction(a, b))),
    "mod": (2, lambda a, b: int(math.fmod(a, b))),
    "pow": (2, lambda a, b: int(Fraction(a) ** b)),
    "min": (0, min),
    "max": (0, max),
    "dist": (2, lambda a, b: abs(a - b)),
}
RELATIONS = {
    **{name: (0, chain(getattr(operator, name))) for name in ("lt", "le", "ge", "gt", "eq")},
    "ne": (2, operator.ne),
    "in": (0, lambda a, *members: a in members),
    "notin": (0, lambda a, *members: a not in members),
}
LOGIC = {
    "not": (1, operator.not_),
    "and": (0, lambda *values: all(values)),
    "or": (0, lambda *values: any(values)),
    "xor": (0, lambda *values: sum(values) % 2),
    "iff": (0, chain(operator.eq)),
    "imp": (2, operator.le),
}
DOMAINS = {"x": range(-2, 3), "y": (-3, 0, 1, 4), "b": range(2)}


def draw(rng, depth, boolean):
    if not boolean and (depth <= 0 or rng.random() < 0.25):
        return rng.choice([*DOMAINS, *DOMAINS, -2, 0, 1, 3])
    if not boolean and rng.random() < 0.1:
        return "if", draw(rng, depth - 1, True), *(draw(rng, depth - 1, False) for _ in "ab")
    table = ARITHMETIC
    if boolean or rng.random() < 0.15:
        table = LOGIC if depth > 1 and rng.random() < 0.4 else RELATIONS
    op = rng.choice(list(table))
    arity = table[op][0] or rng.choice([2, 2, 2, 3])
    return op, *(draw(rng, 0 if op == "pow" else depth - 1, table is LOGIC) for _ in range(arity))


def text(tree):
    if not isinstance(tree, tuple):
        return str(tree)
    op, first, *rest = tree[0], *map(text, tree[1:])
    if op in ("in", "notin"):
        rest = [f"set({','.join(rest)})"]
    return f"{op}({','.join([first, *rest])})"


def value(tree, point):
    if not isinstance(tree, tuple):
        return point.get(tree, tree)
    op, *args = tree
    if op == "if":
        return value(args[1 if value(args[0], point) else 2], point)
    try:
        return int((ARITHMETIC | RELATIONS | LOGIC)[op][1](*(value(arg, point) for arg in args)))
    except (ZeroDivisionError, ValueError):
        if op in ARITHMETIC:
            raise
        return 0


def declarations(domains):
    return "".join(f'<var id="{x}">{" ".join(map(str, d))}</var>' for x, d in domains.items())


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_have_exactly_their_solutions(xcsp3, route, seed):
    rng = random.Random(seed)
    for _ in range(25):
        tree = draw(rng, rng.choice([2, 2, 3]), True)
        points = sorted(itertools.product(*DOMAINS.values()))
        expected = [p for p in points if value(tree, dict(zip(DOMAINS, p, strict=True)))]
        problem = xcsp3(declarations(DOMAINS), f"<intension>{text(tree)}</intension>")
        assert named_solutions(narrowed(problem)) == expected, text(tree)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("eq(div(x,2),-1)", [-3, -2]),
        ("eq(mod(x,3),-1)", [-4, -1]),
        ("eq(mod(x,-3),1)", [1, 4]),
        ("or(eq(x,0),eq(div(4,x),2))", [0, 2]),
        ("eq(if(eq(x,0),2,div(4,x)),2)", [0, 2]),
        ("ge(mod(4,x),0)", [-4, -3, -2, -1, 1, 2, 3, 4]),
        ("in(x,set())", []),
        (" eq ( x ,\n +3 ) ", [3]),
    ],
)
def test_corners_of_integer_arithmetic(xcsp3, route, expression, expected):
    problem = xcsp3('<var id="x">-4..4</var>', f"<intension>{expression}</intension>")
    assert named_solutions(problem) == [(a,) for a in expected]


@pytest.mark.parametrize("outer", ["min", "max", "div", "mod", "if"])
@pytest.mark.parametrize("inner", ["div", "mod"])
def test_a_guarded_divisor_may_be_zero(xcsp3, route, outer, inner):
    unguarded = inner, "x", "y"
    term = (outer, ("eq", "y", 0), 1, unguarded) if outer == "if" else (outer, unguarded, 2)
    tree = "or", ("eq", "y", 0), ("eq", ("add", term, "b"), 1)
    points = sorted(itertools.product(*DOMAINS.values()))
    expected = [p for p in points if value(tree, dict(zip(DOMAINS, p, strict=True)))]
    problem = xcsp3(declarations(DOMAINS), f"<intension>{text(tree)}</intension>")
    assert named_solutions(narrowed(problem)) == expected


def test_values_beyond_64_bits_are_exact(xcsp3):
    variables = '<var id="x">0..20</var><var id="y">0..40</var>'
    problem = xcsp3(variables, "<intension>eq(mod(pow(x,y),1000003),pow(2,4))</intension>")
    pairs = itertools.product(range(21), range(41))
    assert named_solutions(problem) == [(x, y) for x, y in pairs if x**y % 1000003 == 16]


def test_common_forms_need_no_table(xcsp3):
    problem = xcsp3(
        '<array id="x" size="[4]">0..999</array>',
        "<intension>ne(x[0],x[1])</intension>"
        "<intension>or(eq(x[0],1),ne(x[1],2),not(eq(x[2],3)))</intension>"
        "<intension>le(add(x[0],mul(2,x[1])),sub(x[2],x[3]))</intension>",
    )
    assert problem.constraints == [
        AllDifferent((0, 1)),
        Clause((0, 1, 2), (1, 2, 3), (True, False, False)),
        Linear((0, 1, 2, 3), (1, 2, -1, 1), "<=", 0),
    ]


def test_a_group_shares_its_tables(xcsp3):
    problem = xcsp3(
        '<array id="x" size="[4]">0..9</array>',
        "<group><intension>gt(dist(%0,%1),%2)</intension>"
        "<args>x[0..1] 3</args><args>x[2..3] 3</args><args>x[1..2] 4</args></group>",
    )
    first, second, third = (c.tuples for c in problem.constraints)
    assert first is second and first is not third


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        (["le(mul(x,x),5)", "eq(y,add(x,7))"], [(0, 7), (1, 8), (2, 9)]),
        (["eq(mul(x,y),6)", "le(add(x,y),5)"], [(2, 3), (3, 2)]),
        (["in(x,set(5,900000000))", "eq(y,div(x,1000))"], [(5, 0), (900000000, 900000)]),
        (["eq(max(x,y),1)", "ne(x,y)"], [(0, 1), (1, 0)]),
        (["lt(x,0)"], []),
    ],
)
def test_wide_domains_are_narrowed(xcsp3, constraints, expected):
    variables = '<var id="x">0..1000000000</var><var id="y" as="x"/>'
    problem = xcsp3(variables, "".join(f"<intension>{c}</intension>" for c in constraints))
    assert named_solutions(narrowed(problem)) == expected


def test_long_chains_of_one_operator_are_not_deep(xcsp3):
    chained = "add(" * 1000 + "x" + ",1)" * 1000
    problem = xcsp3('<var id="x">0..9</var>', f"<intension>eq({chained},1004)</intension>")
    assert named_solutions(problem) == [(4,)]


@pytest.mark.parametrize("wrapper", ["abs(sub({},y))", "if(lt({},y),x,y)", "div(max({},y),2)"])
def test_nesting_is_read_up_to_its_limit_and_then_refused(xcsp3, route, wrapper):
    def nested(times):
        inner = "x"
        for _ in range(times):
            inner = wrapper.format(inner)
        return xcsp3(declarations(DOMAINS), f"<intension>eq({inner},1)</intension>")

    assert nested(49).names[:3] == list(DOMAINS)
    with pytest.raises(InputError, match="levels of nesting"):
        nested(51)


def test_a_value_too_wide_for_a_variable_is_held_in_digits(xcsp3):
    number = "add(mul(100000000,x[0]),mul(10000,x[1]),x[2],x[3])"
    problem = xcsp3(
        '<array id="x" size="[4]">0..99</array>', f"<intension>eq(mod({number},7),0)</intension>"
    )
    assert max(map(len, narrowed(problem).domains)) == 100
