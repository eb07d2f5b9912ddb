import itertools

import pytest

from acebridge_problems import InputError
from enumeration import named_solutions

INSTANCE = """<instance><presentation name="?" format="XCSP 2.1"/>
<domains nbDomains="1"><domain name="D" nbValues="4">-1 1..3</domain></domains>
<variables nbVariables="3">
<variable name="A" domain="D"/><variable name="B" domain="D"/><variable name="C" domain="D"/>
</variables>
<relations>
<relation name="R" arity="2" nbTuples="2" semantics="supports">1 2 | -1 3
</relation>
<relation name="none" arity="2" nbTuples="0" semantics="conflicts"/>
<relation name="S" arity="1" nbTuples="1" semantics="soft" defaultCost="0">5:1</relation>
</relations>
<predicates><predicate name="P"><parameters>int X int Y int Z</parameters>
<expression><functional>and(true,gt(abs(sub(X,Y)),Z))</functional></expression></predicate>
</predicates>
<constraints><constraint name="C0" scope="{}" reference="{}">{}</constraint></constraints>
</instance>"""


def instance(scope, reference, parameters=""):
    return INSTANCE.format(
        scope, reference, parameters and f"<parameters>{parameters}</parameters>"
    )


CASES = {
    ("C A", "R"): lambda a, b, c: (c, a) in ((1, 2), (-1, 3)),
    ("A B", "none"): lambda a, b, c: True,
    ("A B", "P", "B A 2"): lambda a, b, c: abs(a - b) > 2,
    ("A B C", "global:allDifferent"): lambda a, b, c: len({a, b, c}) == 3,
    ("A B", "global:alldifferent", "[ A B 2 ]"): lambda a, b, c: len({a, b, 2}) == 3,
    ("A B C", "global:weightedSum", "[{ 2 A } {-1 B} {1 C}] <gt/> 4"): lambda a, b, c: (
        2 * a - b + c > 4
    ),
    ("A B C", "global:element", "A [B 3] C"): lambda a, b, c: (a, c) in ((1, b), (2, 3)),
    ("A B C", "global:cumulative", "[{A 2 <nil/> 2} {<nil/> 1 B 1} {0 C 1 0}] 2"): lambda a, b, c: (
        not a <= b - 1 < a + 2 and c == 1
    ),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_constraints_have_their_meaning(read, case):
    points = itertools.product((-1, 1, 2, 3), repeat=3)
    assert named_solutions(read(instance(*case))) == [p for p in points if CASES[case](*p)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (instance("A Z", "R"), "undeclared variable 'Z'"),
        (instance("A B C", "R"), "tuple of 3 integers"),
        (instance("A", "S"), "'soft' are not supported"),
        (instance("A", "T"), "undeclared relation or predicate 'T'"),
        (instance("A B", "P", "A B"), "takes 3"),
        (instance("A B", "global:among", "[A B]"), "'among' is not supported"),
        (instance("A B", "global:element", "[A B]"), "do not fit"),
        (instance("A B", "R").replace('name="?"', 'type="WCSP"'), "WCSP"),
        (instance("A B", "R", "B A"), "takes no <parameters>"),
        (
            instance("A B", "R").replace("<constraints", '<constraints maximalCost="3"'),
            "maximalCost",
        ),
        (instance("A B", "R").replace('name="C0"', 'weight="2"'), "weight of <constraint>"),
        (instance("A B", "R").replace('name="R"', 'name="R" defaultCost="2"'), "defaultCost"),
        (instance("A B", "R").replace('"D"/>', '"D">1 2</variable>'), "stray text '1 2'"),
        (instance("A B", "R").replace("</constraint>", "<not/></constraint>"), "<not> inside"),
        (instance("A B", "P", "A B 1</parameters><parameters>A B 2"), "a second <parameters>"),
        (instance("A B", "P", "A B 1").replace("int Y", "int X"), "like `int X int Y`"),
        (instance("A B", "P", "A B 1").replace("int Y", "bool Y"), "like `int X int Y`"),
    ],
    ids=range(17),
)
def test_bad_files_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("count", ['nbTuples="2"', 'nbValues="4"', 'nbVariables="3"', 'arity="2"'])
def test_a_count_that_the_content_contradicts_gets_a_notice(read, count, caplog):
    read(instance("A B", "R"))
    assert not caplog.messages
    read(instance("A B", "R").replace(count, count[:-2] + '7"'))
    assert f"declares {count[:-4]}='7' but has {count[-2]}" in caplog.text
