"""The structure of XCSP3 files, and what is refused in them."""

import gzip
import lzma

import pytest

from acebridge_problems import InputError, limits, lower, narrowed
from enumeration import count_solutions, named_solutions

X = '<array id="x" size="[4]"> 0..3 </array>'
SMALL = (
    '<instance format="XCSP3" type="CSP">\n<variables>\n<array id="x" size="[3]"> 0..2 </array>\n'
    "</variables>\n<constraints>\n<allDifferent> x[] </allDifferent>\n</constraints>\n</instance>\n"
)
SYMBOLIC = SMALL.replace("size=", 'type="symbolic" size=')


def scopes(problem):
    return [c.scope for c in problem.constraints]


def test_arrays_have_any_dimension_mixed_domains_and_gaps(xcsp3):
    problem = xcsp3(
        '<array id="a" size="[2][1][2]"><domain id="d" for="a[0][][]"> -2 0..1 </domain>'
        '<domain for="others"> 7 </domain></array>'
        '<array id="b" size="[3]"><domain for="b[0] b[2]" as="d"/></array>'
        '<var id="c"> 3 1 </var><var id="e" as="c"/><array id="f" size="[1]" as="e"/>',
        "<allDifferent> b[] a[][0][1] </allDifferent>",
    )
    assert dict(zip(problem.names, map(list, problem.domains), strict=True)) == {
        **dict.fromkeys(["a[0][0][0]", "a[0][0][1]", "b[0]", "b[2]"], [-2, 0, 1]),  # noqa: RUF024
        "a[1][0][0]": [7],
        "a[1][0][1]": [7],
        "c": [1, 3],
        "e": [1, 3],
        "f[0]": [1, 3],
    }
    assert scopes(problem) == [(4, 5, 1, 3)]


def test_a_matrix_may_be_a_slice_of_a_larger_array(xcsp3):
    problem = xcsp3(
        '<array id="a" size="[2][2][3]"> 0..5 </array>',
        "<allDifferent><matrix> a[][1][1..2] </matrix></allDifferent>",
    )
    assert scopes(problem) == [(4, 5), (10, 11), (4, 10), (5, 11)]


def test_symbolic_variables(xcsp3):
    problem = xcsp3(
        '<array id="c" size="[3]" type="symbolic"> red green blue </array><var id="n">0 1</var>',
        "<allDifferent> c[] </allDifferent><intension> notin(c[0],set(red,blue)) </intension>"
        "<extension><list> c[1] n </list><supports> (red,1)(pink,0)(blue,*) </supports></extension>"
        "<instantiation><list> c[2] </list><values> blue </values></instantiation>",
    )
    assert named_solutions(problem) == [("green", "red", "blue", 1)]


def test_symbols_may_be_in_any_script(xcsp3):
    symbols = ["dark-red", "ble\u0301", "红", "1st"]
    problem = xcsp3(f'<var id="c" type="symbolic"> {" ".join(symbols)} </var>', "")
    assert problem.symbols == symbols


def test_a_name_of_both_a_variable_and_a_symbol_is_refused_where_it_could_be_either(xcsp3):
    variables = '<var id="a" type="symbolic"> a b </var><var id="c" as="a"/>'
    assert count_solutions(xcsp3(variables, "<allDifferent> a c </allDifferent>")) == 2
    with pytest.raises(InputError, match="a is both a variable and a symbol"):
        xcsp3(variables, "<intension> eq(c,a) </intension>")


def test_groups_blocks_and_aliases(xcsp3):
    problem = xcsp3(
        X,
        '<block class="clues"><block><group note="n"><sum><list> %... </list>'
        "<condition> (eq,%0) </condition></sum><args> 6 x[] </args><args> 1 x[0..1] </args></group>"
        "</block></block><group><intension><function> eq(%0,add(%...)) </function></intension>"
        "<args> x[3] x[1..2] </args></group>"
        '<extension><list> x[0..1] </list><conflicts id="t"> (1,0)(3,3) </conflicts></extension>'
        '<extension><list> x[2..3] </list><conflicts as="t"/></extension>',
    )
    assert named_solutions(problem) == [(0, 1, 2, 3)]


@pytest.mark.parametrize(
    ("slide", "lists", "template", "expected"),
    [
        ("", "<list> x[] </list>", "%0 %1", [(0, 1), (1, 2), (2, 3)]),
        ("", '<list offset="2" collect="2"> x[] </list>', "%0 %1", [(0, 1), (2, 3)]),
        ("", '<list collect="3"> x[] </list>', "%...", [(0, 1, 2), (1, 2, 3)]),
        ('circular="true"', "<list> x[] </list>", "%0 %1", [(0, 1), (1, 2), (2, 3), (3, 0)]),
        ('circular="true"', '<list offset="2"> x[] </list>', "%0 %1 %2", [(0, 1, 2), (2, 3, 0)]),
        (
            "",
            '<list collect="2"> x[0..2] </list><list> x[3] x[0] </list>',
            "%0 %1 %2",
            [(0, 1, 3), (1, 2, 0)],
        ),
    ],
)
def test_slides(xcsp3, slide, lists, template, expected):
    problem = xcsp3(X, f"<slide {slide}>{lists}<allDifferent> {template} </allDifferent></slide>")
    assert scopes(problem) == expected


def test_an_empty_domain_is_unsatisfiable(xcsp3):
    problem = xcsp3(
        X + '<var id="y"/>', "<sum><list>mul(y,y) x[]</list><condition>(eq,1)</condition></sum>"
    )
    assert count_solutions(narrowed(problem)) == 0


def test_a_wide_domain_keeps_its_holes(xcsp3):
    problem = xcsp3('<var id="y"> -1 2..1000000000 </var>', "<intension> le(y,3) </intension>")
    assert named_solutions(narrowed(problem)) == [(-1,), (2,), (3,)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml.xz", lzma.compress(SMALL.encode())),
        ("a.XML.LZMA", lzma.compress(SMALL.encode(), lzma.FORMAT_ALONE)),
        ("a.xml.gz", gzip.compress(SMALL.encode(), mtime=0)),
        ("a.xml", SMALL.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.txt", SMALL.encode("utf-16")),
        ("a", '\n<?xml version="1.0"?>' + SMALL.replace("x[]", "x[0] <!-- c --> x[1..2]")),
    ],
    ids=range(6),
)
def test_files_as_people_save_them(read, name, content):
    assert count_solutions(read(content, name)) == 6


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ("<stretch><list>x[]</list></stretch>", "constraint stretch is not supported"),
        ("<not><allEqual>x[]</allEqual></not>", "constraint not is not supported"),
        ('<allEqual reifiedBy="x[0]">x[]</allEqual>', "attribute reifiedBy"),
        ('<group type="soft"><allEqual>%...</allEqual><args>x[]</args></group>', "attribute type"),
        ('<extension type="hybrid-1"><list>x[]</list><supports/></extension>', "hybrid-1"),
        ("<allEqual><list>x[]</list><cost>3</cost></allEqual>", "<cost> is not supported"),
        ("<allDifferent>x[] <except>0</except></allDifferent>", "stray text"),
        ('<intension id="c7">eq(x[0],z)</intension>', "'c7'.*undeclared variable 'z'"),
        ("<allDifferent>x[2..4]</allDifferent>", r"undeclared variable 'x\[2..4\]'"),
        ("<intension>eq(sqrt(x[0]),1)</intension>", "operator 'sqrt'"),
        ("<intension>eq(x[0],1.5)</intension>", "'1.5' is not an integer"),
        ("<intension>eq(x[0],1</intension>", "not one whole expression"),
        ("<intension>eq(x[0],1) eq(x[1],1)</intension>", "unexpected"),
        ("<intension>sub(x[0])</intension>", "sub cannot take 1"),
        ("<intension>lt(s,x[0])</intension>", "symbol"),
        ("<intension>eq(s,0)</intension>", "symbol"),
        ("<sum><list>s</list><condition>(eq,0)</condition></sum>", "symbol"),
        ("<sum><list>x[]</list></sum>", "<condition> is missing"),
        ("<sum><list>x[]</list><coeffs>1</coeffs></sum>", "<coeffs> has 1 items where 4"),
        (
            "<extension><list>x[0..1]</list><supports>(0,1)(2)(3,0,1)</supports></extension>",
            "2 int",
        ),
        ("<extension><list>x[0]</list><supports/><conflicts/></extension>", "<supports> is not"),
        ("<group><intension>eq(%0,%1)</intension><args>x[0]</args></group>", "takes 2 arguments"),
        (
            "<group><intension>eq(%0,%1)</intension><args>x[0..2]</args></group>",
            "2 arguments, not 3",
        ),
        ('<slide><list collect="3">x[]</list><allEqual>%0 %1</allEqual></slide>', "not 3"),
        ("<slide><list>x[0]</list><list>x[]</list><allEqual>%0 %1</allEqual></slide>", "windows"),
        ("<intension>or(ne(x[0],x[1],x[2]),x[3])</intension>", "ne on 3 terms.*PyCSP3"),
        ('<element reifiedBy="x[0]"><list>x[]</list><value>1</value></element>', "0/1 variable"),
        ("<extension><list>s</list><supports>a;b</supports></extension>", "'a;b' is not one"),
        ("<extension><list>s s</list><supports>(a,{a,b})</supports></extension>", "not one"),
        ("<instantiation><list>s s</list><values>a, a</values></instantiation>", "'a,' is not one"),
        ("<mdd><list>x[0]</list><transitions>(r,1,t u)</transitions></mdd>", "'t u' is not one"),
        (
            "<regular><list>x[]</list><transitions>(a,1,b)</transitions><start>a</start>"
            "<final>a, b</final></regular>",
            "'a,' is not one",
        ),
        ("<lex><matrix>(x[0],,x[1])(x[2],x[3],)</matrix></lex>", "empty item"),
        ('<allEqual><list as="x"/></allEqual>', "names a <array> from a <list>"),
        ('<allEqual id="s"><list as="s"/></allEqual>', "one other element"),
        ('<slide><list offset="0">x[]</list><allEqual>%0 %1</allEqual></slide>', "offset"),
        ("<intension>eq(x[0],99999999999999999999)</intension>", "past the limit"),
        ("<intension>eq(pow(x[0],999999999999),1)</intension>", "past the limit of 4,096 bits"),
        ("<sum><list>1x999999999999</list></sum>", "past the limit"),
        (f"<intension>{'not(' * 5000}x[0]{')' * 5000}</intension>", "open brackets"),
    ],
    ids=lambda text: text[:40],
)
def test_what_cannot_be_honoured_is_refused_by_name(xcsp3, constraint, cause):
    with pytest.raises(InputError, match=f"case.xml: .*{cause}"):
        xcsp3(X + '<var id="s" type="symbolic"> a b </var>', constraint)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (SMALL[:-30], "truncated"),
        ("<html><body/></html>", "not an XCSP instance"),
        (SMALL.replace('"CSP"', '"COP"'), "objective"),
        (SMALL.replace("</inst", "<objectives><minimize/></objectives></inst"), "objective"),
        (SMALL.replace('"CSP"', '"QCSP"'), "QCSP"),
        (SMALL.replace("constraints>", "constraint>"), "<constraint> is not supported"),
        (SMALL.replace("size=", 'type="real" size='), "'real' is not supported"),
        (SMALL.replace("0..2", "0..+infinity"), "infinity"),
        (SMALL.replace("0..2", "2..0"), "backwards"),
        (SMALL.replace("</variables>", '<var id="x">1</var></variables>'), "declared twice"),
        (SMALL.replace("</variables>", '<var id="y" as="y"/></variables>'), "circle"),
        (SMALL.replace("[3]", "[100000][100000]"), "limit of 2,000,000 variables"),
        (SMALL.replace("size=", 'min="1" size='), "attribute min of <array>"),
        (SMALL.replace("array", "var"), "attribute size of <var>"),
        (SMALL.replace("0..2", '<domain for="x[]" step="2">0..2</domain>'), "attribute step"),
        (SMALL.replace("<variables", '<variables n="3"'), "attribute n of <variables>"),
        (SMALL.replace("format=", 'ub="3" format='), "attribute ub of <instance>"),
        (SMALL.replace("XCSP3", "XCSP4"), "format 'XCSP4'"),
        (SMALL.replace("</inst", "<annotations><sum/></annotations></inst"), "annotation <sum>"),
        (SYMBOLIC.replace("0..2", "red, green"), "'red,' is not one"),
        (SYMBOLIC, "'0..2' is not one"),
        (SYMBOLIC.replace("0..2", "1 a"), "1 is an integer"),
        ('<!DOCTYPE a [<!ENTITY e "0">]>' + SMALL, "entity"),
    ],
    ids=range(24),
)
def test_bad_files_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=f"case.xml: .*{cause}"):
        read(content)


def test_bad_compression_names_the_cause(read, monkeypatch):
    packed = lzma.compress(SMALL.encode())
    for content in (packed[:-20], b"plain text"):
        with pytest.raises(InputError, match=r"a\.xml\.xz: cannot be decompressed"):
            read(content, "a.xml.xz")
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit(1000, "bytes"))
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read(lzma.compress(b" " * 2000 + SMALL.encode()), "a.xml.xz")


def test_a_decomposition_that_would_be_too_large_is_refused_before_it_starts(xcsp3):
    problem = xcsp3(
        '<array id="x" size="[5000]"> 0..9 </array>',
        "<noOverlap><origins> x[] </origins><lengths> 1x5000 </lengths></noOverlap>",
    )
    with pytest.raises(InputError, match="parts of decomposed constraints"):
        lower(problem)
