"""Each constraint of XCSP3-core against its definition, on x[0..3] and v."""

import itertools
import re

import pytest

from acebridge_problems import lower, narrowed
from enumeration import named_solutions

VARIABLES = '<array id="x" size="[4]"> 0..3 </array> <var id="v"> 0..2 </var>'
POINTS = list(itertools.product(*[range(4)] * 4, range(3)))


def xml(short):
    """`sum: list= x[] | condition= (eq,3)` as XML. Attributes follow a tag's name."""
    head, _, body = short.partition(": ")
    parts = [part.lstrip().split("= ", 1) for part in body.split("|")]
    inner = "".join(f"<{tag}> {text} </{tag.split()[0]}>" for tag, text in parts)
    return f"<{head}>{inner}</{head.split()[0]}>"


def distinct(values, exempt=()):
    kept = [value for value in values if value not in exempt]
    return len(set(kept)) == len(kept)


def precedes(x, values):
    pairs = itertools.pairwise(values)
    return all(t not in x or s in x[: x.index(t)] for s, t in pairs)


def cycle_length(x, start=0):
    """The length of the one cycle, or 0."""
    moved = [i for i, j in enumerate(x, start) if i != j]
    if sorted(x) != list(range(start, start + len(x))) or not moved:
        return 0
    tour = [moved[0]]
    while x[tour[-1] - start] != tour[0]:
        tour.append(x[tour[-1] - start])
    return len(tour) if len(tour) == len(moved) else 0


def apart(origins, lengths, zero_ignored=True):
    boxes = [box for box in zip(origins, lengths, strict=True) if all(box[1]) or not zero_ignored]
    return all(
        any(a + m <= b or b + n <= a for a, m, b, n in zip(*first, *second, strict=True))
        for first, second in itertools.combinations(boxes, 2)
    )


def peak(origins, lengths, heights):
    tasks = list(zip(origins, lengths, heights, strict=True))
    return max(sum(h for o, n, h in tasks if o <= t < o + n) for t in range(10))


def loads(x, sizes):
    return [sum(size for b, size in zip(x, sizes, strict=True) if b == k) for k in range(4)]


def word(x):
    return "".join(map(str, x))


SQUARE = "(x[0],x[1])(x[2],x[3])"
CASES = {
    "extension: list= x[0] x[1] v | supports= (0,*,1)(2,3,*)(9,9,9)": lambda x, v: (
        (x[0], v) == (0, 1) or x[:2] == (2, 3)
    ),
    "extension: list= v x[1] v | conflicts= (0,*,*)(1,2,1)(2,0,1)": lambda x, v: (
        v != 0 and (v, x[1]) != (1, 2)
    ),
    "extension: list= x[0] | supports= -5..0 2": lambda x, v: x[0] in (0, 2),
    "extension: list= x[0] | conflicts= 1 3": lambda x, v: x[0] in (0, 2),
    "extension: list= x[0] | conflicts= 1..100": lambda x, v: x[0] == 0,
    "extension: list= x[0] v | supports=  ": lambda x, v: False,
    "extension: list= x[0] v | conflicts=  ": lambda x, v: True,
    "instantiation: list= x[0..2] v | values= 1x2 * 0": lambda x, v: (*x[:2], v) == (1, 1, 0),
    "clause: list= v not(x[0]) x[1]": lambda x, v: v or not x[0] or x[1],
    "regular: list= x[] | transitions= (a,0,a)(a,1,b)(b,{2,3},b)(b,0,c) | start= a | final= a c": (
        lambda x, v: re.fullmatch("0*(1[23]*0)?", word(x))
    ),
    "regular: list= x[] | transitions= (a,0,a)(a,1,a)(a,1,b)(b,0,b)(b,1,b) | start= a | final= b": (
        lambda x, v: re.fullmatch("[01]*1[01]*", word(x))
    ),
    "regular: list= v | transitions= (a,0,a)(a,1,b) | start= a | final= b": lambda x, v: v == 1,
    "regular: list= v v | transitions= (a,0,b)(b,1,c) | start= a | final= c": lambda x, v: False,
    "mdd: list= x[0..2] | transitions= (m,2,n)(r,0,m)(r,1,k)(k,3,n)(k,0,n)(n,1,t)": lambda x, v: (
        word(x[:3]) in ("021", "131", "101")
    ),
    "allDifferent: list= x[1..3] v": lambda x, v: distinct([*x[1:], v]),
    "allDifferent: list= x[0] v x[0]": lambda x, v: False,
    "allDifferent: list= x[] | except= 0 3": lambda x, v: distinct(x, (0, 3)),
    "allDifferent: list= add(x[0],1) sub(x[1], v) 2": lambda x, v: distinct(
        [x[0] + 1, x[1] - v, 2]
    ),
    "allDifferent: list= div(x[0],v) x[1]": lambda x, v: v and x[0] // v != x[1],
    f"allDifferent: matrix= {SQUARE}": lambda x, v: not {x[0], x[3]} & {x[1], x[2]},
    f"allDifferent: matrix= {SQUARE} | except= 0": lambda x, v: {x[0], x[3]} & {x[1], x[2]} <= {0},
    "allDifferent: list= x[0..1] | list= x[2..3] | list= v v": lambda x, v: distinct(
        [x[:2], x[2:], (v, v)]
    ),
    "allDifferent: list= x[0..1] | list= x[2..3] | except= (0,0)(1,2)": lambda x, v: distinct(
        [x[:2], x[2:]], [(0, 0), (1, 2)]
    ),
    "allEqual: list= x[0..1] add(v,1)": lambda x, v: x[0] == x[1] == v + 1,
    "allEqual: list= x[] | except= 0": lambda x, v: len(set(x) - {0}) <= 1,
    "allEqual: list= x[0..1] | list= x[2..3]": lambda x, v: x[:2] == x[2:],
    "ordered: list= x[1..3] | operator= gt": lambda x, v: x[1] > x[2] > x[3],
    "ordered: list= x[0..2] | lengths= v -1 | operator= le": lambda x, v: (
        x[0] + v <= x[1] <= x[2] + 1
    ),
    "lex: list= x[0..1] | list= x[2..3] | list= v v | operator= lt": lambda x, v: (
        x[:2] < x[2:] < (v, v)
    ),
    "lex: list= x[] | list= 2 1 0 3 | operator= gt": lambda x, v: x > (2, 1, 0, 3),
    f"lex: matrix= {SQUARE} | operator= ge": lambda x, v: x[:2] >= x[2:] and x[::2] >= x[1::2],
    "precedence: list= x[]": lambda x, v: precedes(x, range(4)),
    "precedence: list= x[] | values= 3 0 1": lambda x, v: precedes(x, (3, 0, 1)),
    "precedence: list= x[] | values covered='true'= 2 1": lambda x, v: (
        precedes(x, (2, 1)) and 1 in x
    ),
    "sum: list= x[] | condition= (eq,v)": lambda x, v: sum(x) == v,
    "sum: list= x[0..2] x[0] | coeffs= 2 -1x2 1 | condition= (gt,1)": lambda x, v: (
        3 * x[0] - x[1] - x[2] > 1
    ),
    "sum: list= x[0..1] | coeffs= x[2..3] | condition= (ne,v)": lambda x, v: (
        x[0] * x[2] + x[1] * x[3] != v
    ),
    "sum: list= x[] | condition= (in,3..5)": lambda x, v: 3 <= sum(x) <= 5,
    "sum: list= x[] | condition= (notin,3..5)": lambda x, v: not 3 <= sum(x) <= 5,
    "sum: list= x[] | condition= (in,{1, 7})": lambda x, v: sum(x) in (1, 7),
    "sum: list= eq(x[0],1) lt(x[1],v) x[2] | condition= (notin,set(0,2))": lambda x, v: (
        (x[0] == 1) + (x[1] < v) + x[2] not in (0, 2)
    ),
    "knapsack: list= x[0..1] | weights= 2 3 | condition= (le,7) | profits= 1 2 | condition= (ge,v)": (  # noqa: E501
        lambda x, v: 2 * x[0] + 3 * x[1] <= 7 and x[0] + 2 * x[1] >= v
    ),
    "count: list= x[] | values= 1 | condition= (eq,v)": lambda x, v: x.count(1) == v,
    "count: list= x[] | values= 0 3 3 | condition= (ge,3)": lambda x, v: (
        x.count(0) + x.count(3) >= 3
    ),
    "count: list= x[0..2] | values= v x[3] | condition= (lt,2)": lambda x, v: (
        sum(a in (v, x[3]) for a in x[:3]) < 2
    ),
    "nValues: list= x[] | condition= (eq,v)": lambda x, v: len(set(x)) == v,
    "nValues: list= x[] | except= 0 | condition= (gt,v)": lambda x, v: len(set(x) - {0}) > v,
    "nValues: list= add(mul(x[0],4),x[1]) x[2] | except= 1 | condition= (eq,v)": lambda x, v: (
        len({4 * x[0] + x[1], x[2]} - {1}) == v
    ),
    "cardinality: list= x[] | values= 0 2 | occurs= v 1..2": lambda x, v: (
        x.count(0) == v and 1 <= x.count(2) <= 2
    ),
    "cardinality: list= x[] | values closed='true'= v 3 | occurs= 1 0..4": lambda x, v: (
        x.count(v) == 1 and set(x) <= {v, 3}
    ),
    "binPacking: list= x[] | sizes= 1 2 2 3 | condition= (le,3)": lambda x, v: (
        max(loads(x, (1, 2, 2, 3))) <= 3
    ),
    "binPacking: list= x[] | sizes= 1 1 2 3 | condition= (gt,v)": lambda x, v: all(
        load > v for load in loads(x, (1, 1, 2, 3)) if load
    ),
    "binPacking: list= x[] | sizes= 1x4 | limits= 0 1 2 3": lambda x, v: all(
        x.count(k) <= k for k in range(4)
    ),
    "binPacking: list= x[] | sizes= 1 1 2 3 | loads= v 3 v 0": lambda x, v: (
        loads(x, (1, 1, 2, 3)) == [v, 3, v, 0]
    ),
    "minimum: list= x[] | condition= (eq,v)": lambda x, v: min(x) == v,
    "minimum: list= x[] | condition= (gt,v)": lambda x, v: min(x) > v,
    "maximum: list= x[0] add(x[1],x[2]) | condition= (le,v)": lambda x, v: (
        max(x[0], x[1] + x[2]) <= v
    ),
    "maximum: list= x[] | index= v | condition= (ne,3)": lambda x, v: x[v] == max(x) != 3,
    "maximumArg rank='first': list= x[] | condition= (eq,v)": lambda x, v: x.index(max(x)) == v,
    "minimumArg rank='last': list= x[] | condition= (le,v)": lambda x, v: (
        3 - x[::-1].index(min(x)) <= v
    ),
    "element: list= x[0..2] | index= x[3] | value= v": lambda x, v: x[3] < 3 and x[x[3]] == v,
    "element: list= x[] | index= x[0] | value= x[1]": lambda x, v: x[x[0]] == x[1],
    "element: list startIndex='1'= x[] | index= v | value= 2": lambda x, v: v and x[v - 1] == 2,
    "element: list= 3 0 3 | index= x[0] | value= x[1]": lambda x, v: (
        x[:2] in ((0, 3), (1, 0), (2, 3))
    ),
    "element: list= x[0] 1 x[0] | index= v | condition= (lt,x[1])": lambda x, v: (
        (x[0], 1, x[0])[v] < x[1]
    ),
    "element reifiedBy='eq(v,1)': list= x[] | value= 2": lambda x, v: (2 in x) == (v == 1),
    "element: list= x[] | value= v": lambda x, v: v in x,
    "element: list= x[] | index rank='first'= v | value= 1": lambda x, v: (
        1 in x and x.index(1) == v
    ),
    "element: matrix= (1,2,3)(0,0,2) | index= x[0..1] | value= x[2]": lambda x, v: (
        x[0] < 2 and x[1] < 3 and ((1, 2, 3), (0, 0, 2))[x[0]][x[1]] == x[2]
    ),
    f"element: matrix startColIndex='1'= {SQUARE} | index= v x[0] | value= 2": lambda x, v: (
        v < 2 and 1 <= x[0] <= 2 and x[2 * v + x[0] - 1] == 2
    ),
    "channel: list= x[]": lambda x, v: all(x[j] == i for i, j in enumerate(x)),
    "channel: list startIndex='1'= x[0..1] | list startIndex='2'= x[2..3]": lambda x, v: (
        x in ((2, 3, 1, 2), (3, 2, 2, 1))
    ),
    "channel: list= v | list= x[0..1]": lambda x, v: v < 2 and x[v] == 0,
    "channel: list= x[0..1] | value= v": lambda x, v: v < 2 and x[v] == 1 and x[1 - v] != 1,
    "circuit: list= x[]": lambda x, v: cycle_length(x),
    "circuit: list= x[] | size= add(v,2)": lambda x, v: cycle_length(x) == v + 2,
    "circuit: list startIndex='1'= x[0..2]": lambda x, v: cycle_length(x[:3], 1),
    "noOverlap: origins= x[0..2] | lengths= 2 v 1": lambda x, v: apart(zip(x[:3]), [[2], [v], [1]]),
    "noOverlap zeroIgnored='false': origins= x[0..1] | lengths= 3 v": lambda x, v: apart(
        zip(x[:2]), [[3], [v]], False
    ),
    f"noOverlap: origins= {SQUARE} | lengths= (2,v)(3,1)": lambda x, v: apart(
        [x[:2], x[2:]], [[2, v], [3, 1]]
    ),
    "cumulative: origins= x[0..2] | lengths= 2 2 1 | heights= 1 2 1 | condition= (le,v)": (
        lambda x, v: peak(x[:3], (2, 2, 1), (1, 2, 1)) <= v
    ),
    "cumulative: origins= x[0..1] | lengths= v 2 | heights= x[2..3] | condition= (lt,3)": (
        lambda x, v: peak(x[:2], (v, 2), x[2:]) < 3
    ),
    "cumulative: origins= x[0..1] | lengths= v 2 | heights= -1 2 | condition= (le,1)": (
        lambda x, v: peak(x[:2], (v, 2), (-1, 2)) <= 1
    ),
    "cumulative: origins= x[0..1] | lengths= v 1 | ends= x[2..3] | heights= 1 1 | condition= (le,1)": (  # noqa: E501
        lambda x, v: peak(x[:2], (v, 1), (1, 1)) <= 1 and x[2:] == (x[0] + v, x[1] + 1)
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_constraint_has_exactly_the_solutions_of_its_definition(xcsp3, route, case):
    problem = narrowed(xcsp3(VARIABLES, xml(case)))
    if route not in ("tabulated", "compact"):
        problem = lower(problem)
    assert named_solutions(problem) == [p for p in POINTS if CASES[case](p[:4], p[4])]
