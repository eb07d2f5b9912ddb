"""FlatZinc's predicates against their definitions, its syntax, and models through MiniZinc."""

import itertools
import math
import operator
import random
import re
import shutil

import pytest

from acebridge.sources import as_problem, with_data
from acebridge_problems import Array, InputError, MiniZincModel, Opaque, lower
from acebridge_problems.features import roles
from enumeration import named_solutions, solutions

DOMAINS = {
    "x": range(-2, 3),
    "y": (-1, 0, 2, 3),
    "z": range(4),
    "p": range(2),
    "q": range(2),
    "r": range(2),
}
DECLARED = {"x": "-2..2", "y": "{-1,0,2,3}", "z": "0..3", "p": "bool", "q": "bool", "r": "bool"}
needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="no minizinc")


def quotient(a, b):
    return math.trunc(a / b)


TIED = {
    **{
        f"int_{op}(x,y": lambda x, y, op=op: getattr(operator, op)(x, y)
        for op in ("eq", "ne", "le", "lt")
    },
    **{
        f"bool_{op}(p,q": lambda p, q, op=op: getattr(operator, op)(p, q)
        for op in ("eq", "le", "lt", "xor")
    },
    "int_eq(2,y": lambda y: y == 2,
    "int_ne(x,-1": lambda x: x != -1,
    "int_le(x,x": lambda x: True,
    "int_lt(3,2": lambda: False,
    "int_lin_eq([2,-1,1],[x,y,3],2": lambda x, y: 2 * x - y + 3 == 2,
    "int_lin_ne([2,-2],[x,y],0": lambda x, y: x != y,
    "int_lin_le([2,3,-1],[x,y,x],1": lambda x, y: x + 3 * y <= 1,
    "bool_or(p,q": lambda p, q: p or q,
    "bool_and(p,true": lambda p: p,
    "bool_clause([p,false],[q]": lambda p, q: p or not q,
    "bool_clause([p],[p]": lambda p: True,
    "array_bool_or([]": lambda: False,
    "array_bool_and([p,q]": lambda p, q: p and q,
    "set_in(x,{-2,0,1}": lambda x: x in (-2, 0, 1),
    "set_in(x,1..0": lambda x: False,
}
CASES = {
    "int_plus(x,y,z)": lambda x, y, z: x + y == z,
    "int_times(x,x,z)": lambda x, z: x * x == z,
    "int_div(y,x,z)": lambda x, y, z: x and quotient(y, x) == z,
    "int_mod(x,y,-1)": lambda x, y: y and x - y * quotient(x, y) == -1,
    "int_pow(x,z,y)": lambda x, y, z: x**z == y,
    "int_abs(x,z)": lambda x, z: abs(x) == z,
    "int_min(x,1,y)": lambda x, y: min(x, 1) == y,
    "array_int_maximum(z,[x,y,1])": lambda x, y, z: max(x, y, 1) == z,
    "array_int_element(x,[3,0,2],y)": lambda x, y: (x, y) in ((1, 3), (2, 0)),
    "array_var_int_element(z,[x,z],y)": lambda x, y, z: z in (1, 2) and (x, z)[z - 1] == y,
    "array_var_bool_element(z,[p,true],p)": lambda z, p: z == 1 or (z == 2 and p),
    "array_bool_or([p,q],r)": lambda p, q, r: (p or q) == r,
    "array_bool_and([p,q],false)": lambda p, q: not (p and q),
    "array_bool_xor([p,q,r])": lambda p, q, r: p ^ q ^ r,
    "bool_xor(p,q,r)": lambda p, q, r: p ^ q == r,
    "bool_not(p,q)": lambda p, q: p != q,
    "bool2int(p,y)": lambda y, p: p == y,
    "bool2int(true,z)": lambda z: z == 1,
    "bool_lin_eq([2,1],[p,q],z)": lambda z, p, q: 2 * p + q == z,
    "bool_lin_le([2,1],[p,q],1)": lambda p, q: not p,
    "all_different_int([x,y,2])": lambda x, y: len({x, y, 2}) == 3,
    "fzn_table_int([x,y],[1,2,0,0,5,3])": lambda x, y: (x, y) in ((1, 2), (0, 0)),
    "regular([x,z],2,2,[1,2,0,2],1,{2})": lambda x, z: (x, z) in ((1, 2), (2, 2)),
    "circuit([x,y,z])": lambda x, y, z: (x, y, z) == (2, 3, 1),
    "subcircuit([x,y,z])": lambda x, y, z: sorted((x, y, z)) == [1, 2, 3],
    "inverse([x,y],[1,z])": lambda x, y, z: (x, y, z) == (1, 2, 2),
    "disjunctive([x,0],[y,2])": lambda x, y: y == 0 or (y > 0 and (x + y <= 0 or x == 2)),
    "disjunctive_strict([x,0],[0,2])": lambda x: x != 1,
    "diffn([x,0],[y,0],[1,2],[2,1])": lambda x, y: x not in (0, 1) or y > 0,
    "diffn_nonstrict([x,0],[1,0],[0,2],[1,3])": lambda x: True,
    "cumulative([x,0],[1,2],[z,1],2)": lambda x, z: z + (x in (0, 1)) <= 2,
    "global_cardinality([x,y],[2],[z])": lambda x, y, z: (x, y).count(2) == z,
    "global_cardinality_low_up_closed([x,y],[0,2],[1,0],[1,2])": lambda x, y: {x, y} == {0, 2},
    "lex_less_int([x,y],[z,0])": lambda x, y, z: (x, y) < (z, 0),
    "lex_less_int([x],[z,0])": lambda x, z: (x,) < (z, 0),
    "lex_lesseq_int([x,y],[z])": lambda x, y, z: (x, y) <= (z,),
}


def check(read, constraint, holds):
    names = [name for name in DOMAINS if re.search(rf"\b{name}\b", constraint)]
    text = "".join(f"var {DECLARED[name]}: {name} :: output_var;\n" for name in names)
    problem = read(f"{text}constraint {constraint};\nsolve satisfy;", "case.fzn")
    assert Opaque not in map(type, problem.constraints)
    expected = [p for p in itertools.product(*map(DOMAINS.get, names)) if holds(*p)]
    assert named_solutions(problem) == named_solutions(lower(problem)) == expected


@pytest.mark.parametrize("route", ["tabulated", "decomposed"], indirect=True)
@pytest.mark.parametrize("case", CASES)
def test_a_predicate_has_the_solutions_of_its_definition(read, route, case):
    check(read, case, CASES[case])


@pytest.mark.parametrize("case", TIED)
def test_a_predicate_that_can_be_reified(read, case):
    holds = TIED[case]
    reified, implied = (case.replace("(", f"_{suffix}(", 1) for suffix in ("reif", "imp"))
    check(read, f"{case})", holds)
    check(read, f"{reified},r)", lambda *p: bool(holds(*p[:-1])) == p[-1])
    check(read, f"{reified},false)", lambda *p: not holds(*p))
    check(read, f"{implied},r)", lambda *p: holds(*p[:-1]) or not p[-1])


SAMPLE = """% A comment; with "anything"
predicate mine(array [int] of var int: x, set of int: s);
array [1..2] of int: ones = [1,-1];
set of int: odd = {1,3};
float: rate = 2.5e-1;
var 0..3: A :: mzn_path("a;b%");
var {0,2,3}: B;
var 1..9: same :: output_var = B;
var bool: big :: output_var :: is_defined_var;
var int: cost :: var_is_introduced :: is_defined_var;
array [1..4] of var int: grid :: output_array([0..1,5..6]) = [A,7,0x10,B];
constraint int_lin_le(ones,[A,grid[4]],-1) :: domain;
constraint set_in(A,odd);
constraint int_le_reif(3,B,big) :: defines_var(big);
constraint int_lin_eq([1,2,-1],[A,B,cost],0);
solve :: seq_search([int_search([B,5],first_fail,indomain_max,complete),
  int_search(grid,input_order,indomain_min,complete)]) :: restart_luby(10)
  :: warm_start([A],[1]) maximize cost;
"""
SAVED = {
    "plain": SAMPLE,
    "windows": "\ufeff" + SAMPLE.replace("\n", "\r\n"),
    "old mac": SAMPLE.replace("\n", "\r"),
    "spaced": SAMPLE.replace(",", " ,\t").replace("..", " .. "),
    "comments": SAMPLE.replace("[1,-1]", "[1, /* é */ -1, % end\n]") + "% the end",
    "no last line end": SAMPLE.rstrip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_what_a_model_keeps(read, form):
    problem = read(SAVED[form], "sample.FZN")
    a, b = problem.index("grid[0,5]"), problem.index("grid[1,6]")
    assert problem.arrays == {"grid": Array((2, 2), (a, -1, -1, b))}
    assert problem.index_sets == {"grid": (range(2), range(5, 7))}
    assert problem.search == (
        ((b,), "first_fail", "indomain_max"),
        ((a, b), "input_order", "indomain_min"),
    )
    assert (problem.columns, problem.hint) == ({"annotated": {b: 2, a: 1}}, {a: 1})
    assert problem.objective.maximise and problem.domains[problem.objective.variable][-1] < 10
    assert [(problem.objective.value(s), problem.named(s)) for s in solutions(problem)] == [
        (
            1 + 2 * n,
            {
                "same": n,
                "big": n == 3,
                "grid[0,5]": 1,
                "grid[0,6]": 7,
                "grid[1,5]": 16,
                "grid[1,6]": n,
            },
        )
        for n in (2, 3)
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("var set of 1..3: s; constraint set_in(x,s); solve satisfy;", "set_in"),
        ("var 0.0..1.5: f; constraint int2float(x,f); solve satisfy;", "int2float"),
        ("var float: f; solve minimize f;", "float objective"),
        ("var set of {1,2}: s; solve satisfy;", "set variable"),
        ("constraint gecode_nvalue([x],1); solve satisfy;", "gecode_nvalue"),
        ("constraint all_different_int_reif([x,1],true); solve satisfy;", "all_different_int_reif"),
    ],
)
def test_what_has_no_form_here_is_opaque(read, text, kind):
    assert [c.kind for c in read(f"var 1..3: x; {text}", "a.fzn").constraints] == [kind]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (SAMPLE[SAMPLE.index("solve") :], "", "may be cut off"),
        ("cost;\n", "cost", "may be cut off"),
        ("set_in(A", "set_in(C", "line 13: 'C' is not declared"),
        ("set_in(A,odd)", "set_in(A)", "line 13: set_in: it takes 2 arguments"),
        ("set_in(A,odd)", "set_in(odd,A)", "expected a variable or an integer"),
        ("[1,2,-1]", "[1,2]", "differ in length"),
        ("grid[4]", "grid[5]", "from 1 to 4"),
        ("5..6", "5..7", "index sets do not have 4 cells"),
        ("[1,-1]", "[1]", "list of 2 values"),
        ("[1,-1]", "[1,-" + "9" * 5000 + "]", "past the limit"),
        ("odd)", "[" * 5000, "levels of nesting"),
        ("bool: big", "bool: A", "A is declared twice"),
        ("cost;\n", "cost; var bool: late;", "must be last"),
        ("% A", 'include "globals.mzn";%', "MiniZinc and not FlatZinc"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_named(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(SAMPLE.replace(old, new), "a.fzn")


def mutated(rng):
    declarations = "".join(f"var {domain}: {name};" for name, domain in DECLARED.items())
    chosen = "".join(f"constraint {case};" for case in rng.sample(list(CASES), 2))
    tokens = re.findall(
        r"\w+|\.\.|::|.", rng.choice([SAMPLE, f"{declarations}{chosen}solve minimize x;"]), re.S
    )
    spare = [
        "[]",
        "{}",
        "0",
        "-1",
        "1.5",
        "1..0",
        "0..4000000000000000000",
        "int",
        "set",
        '"s"',
        "x",
        "odd",
    ]
    for _ in range(rng.choice([1, 1, 2, 3])):
        place = rng.randrange(len(tokens))
        tokens[place : place + rng.choice([0, 1, 1, 1, 3])] = [
            rng.choice(["", rng.choice(tokens), rng.choice(spare)])
        ]
    return "".join(tokens)


def test_damaged_files_are_read_or_refused_in_one_line(read):
    rng, refused = random.Random(0), 0
    for _ in range(1500):
        try:
            roles(lower(read(mutated(rng), "a.fzn")))
        except InputError as error:
            refused += 1
            assert "\n" not in str(error)
    assert 500 < refused < 1450


GLOBALS = {
    "circuit(x)": ("Circuit", 6),
    "subcircuit(x)": ("Circuit", 21),
    "inverse(x, x)": ("Inverse", 10),
    "all_different(x) /\\ lex_less(x[0..1], x[2..3])": ("Lex", 12),
    "table([x[0], x[1]], [|0,1|2,3|])": ("Table", 32),
    "regular([x[i] + 1 | i in 0..3], 2, 4, [|1,2,0,0|0,2,0,0|], 1, {2})": ("Automaton", 4),
    "global_cardinality(x, [0, 1], [2, 1])": ("Cardinality", 24),
    "disjunctive([x[0], x[1]], [2, 1])": ("NoOverlap", 9 * 16),
    "diffn([x[0], x[1]], [x[2], x[3]], [4, 4], [3, 3])": ("NoOverlap2D", 32),
    "cumulative([x[0], x[1], x[2]], [1, 1, 1], [1, 1, 1], 2)": ("Cumulative", 240),
    "x[0] = max(x[1..3])": ("Maximum", 64),
}


@needs_minizinc
@pytest.mark.parametrize("constraint", GLOBALS)
def test_a_models_globals_stay_whole(tmp_path, constraint):
    model, data = tmp_path / "-my model.mzn", tmp_path / "size.json"
    model.write_text(
        f'include "globals.mzn"; int: n; array[0..n] of var 0..n: x; constraint {constraint};'
    )
    data.write_text('{"n": 3}')
    problem = as_problem([model, data])
    kind, count = GLOBALS[constraint]
    assert kind in [type(c).__name__ for c in problem.constraints]
    assert len(named_solutions(problem)) == count
    assert problem.index_sets == {"x": (range(4),)} and problem.name == "-my model.mzn size.json"


@needs_minizinc
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("int: n;\nvar 1..n: x;", "m.mzn, line 1: .*variable `n' must be defined"),
        ("\nvar 1..: ;", "m.mzn, line 2: syntax error"),
        ('\n\nconstraint assert(false, "too\\nsmall");', "line 3: .*too small"),
        ('include "missing.mzn";', "missing.mzn"),
    ],
)
def test_minizincs_error_is_passed_on(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "m.mzn")


def test_a_missing_program_and_data_without_a_model_are_named(read, monkeypatch):
    with pytest.raises(InputError, match="name its model"):
        read("n = 3;", "a.dzn")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="install it"):
        read("var bool: b;", "m.mzn")


def test_each_data_file_is_an_instance(tmp_path):
    model, one, two = tmp_path / "m.mzn", tmp_path / "1.dzn", tmp_path / "2.json"
    for file in (model, one, two):
        file.touch()
    both = [MiniZincModel(model, (one,)), MiniZincModel(model, (two,))]
    assert with_data([model, one, two, "a.xml", model]) == [*both, "a.xml", model]
    assert with_data([model, tmp_path]) == both
