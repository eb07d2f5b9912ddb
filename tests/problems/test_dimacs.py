import pytest

from acebridge_problems import InputError
from enumeration import count_solutions

TRIANGLE = "c a triangle and a lone vertex\np edge 4 3\ne 1 2\ne 2 3\ne 3 1\n"


@pytest.mark.parametrize(
    "content",
    [
        TRIANGLE,
        TRIANGLE.strip(),
        TRIANGLE.replace("edge", "col").replace("\n", "\r\n\r\n").replace(" ", "\t"),
        TRIANGLE.replace("4 3", "4 6") + "e 2 1\ne 3 2\ne 1 3\n",
        TRIANGLE + "e 2 1\ne 3 2\ne 1 3",
        TRIANGLE + "c\nv 1 0.5 0.5\n",
        TRIANGLE.encode("utf-8-sig") + "c Brélaz\n".encode("latin-1"),
    ],
    ids=range(7),
)
def test_graphs_as_they_are_published(read, content, caplog):
    problem = read(content, "g.col", colours=3)
    assert problem.names == ["v1", "v2", "v3", "v4"]
    assert [c.scope for c in problem.constraints] == [(0, 1), (1, 2), (0, 2)]
    assert count_solutions(problem) == 18
    assert not caplog.messages


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (TRIANGLE.replace("4 3", "4 4") + "e 4 4\n", "self-loop on vertex 4"),
        (TRIANGLE.replace("4 3", "4 5"), "lists 3 edges and declares 5"),
        (TRIANGLE.replace("4 3", "4 6"), "lists 3 edges and declares 6"),
        (TRIANGLE.replace("4 3", "4 1"), "lists 3 edges and declares 1"),
        (TRIANGLE + "n 1 17\n", "ignored the weights"),
        (TRIANGLE.replace("e 1 2", "e 1 2 9"), "ignored the weights"),
    ],
    ids=range(6),
)
def test_oddities_get_a_notice(read, content, notice, caplog):
    assert count_solutions(read(content, "g.col", colours=3)) == 18
    assert notice in caplog.text


@pytest.mark.parametrize(
    ("content", "colours", "cause"),
    [
        (TRIANGLE, None, "needs a number of colours"),
        (TRIANGLE, 0, "at least 1"),
        (TRIANGLE + "e 1 5\n", 3, "line 6.*from 1 to 4"),
        (TRIANGLE + "e 0 1\n", 3, "from 1 to 4"),
        (TRIANGLE + "e 1", 3, "two vertices"),
        (TRIANGLE + "f 1 2\n", 3, "line 6, 'f 1 2'"),
        (TRIANGLE.replace("4 3", "4 9").strip(), 3, "truncated"),
        (TRIANGLE.replace("4 3", "4 6").strip(), 3, "truncated"),
        (TRIANGLE + "e 1 4 e 2 4\n", 3, "only one number"),
        (TRIANGLE + "e 1 4 2,3\n", 3, "only one number"),
        ("p cnf 2 1\n1 -2 0\n", 3, "'p cnf 2 1'"),
        ("p edge 99999999999 1\n", 3, "past the limit"),
        ("name,age\nAda,36\n", 3, "line 1"),
        ("c nothing else\n", 3, "not a DIMACS graph"),
    ],
    ids=range(14),
)
def test_bad_graphs_name_the_cause(read, content, colours, cause):
    with pytest.raises(InputError, match=f"g.col: .*{cause}"):
        read(content, "g.col", colours=colours)


@pytest.mark.parametrize(
    "content", ["var 1..3: x;\nsolve satisfy;\n", "c,d\n1,2\n", b"PK\3\4\0\xff"]
)
def test_a_file_of_no_known_format_is_called_that(read, content):
    with pytest.raises(InputError, match=r"a\.dat: the file is of no known format"):
        read(content, "a.dat")


def test_a_graph_is_known_by_its_header_under_any_name(read):
    assert count_solutions(read(TRIANGLE, "graph.txt", colours=3)) == 18
