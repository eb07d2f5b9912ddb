"""The objective of an XCSP3 instance."""

from acebridge_problems.decompose.counting import distinct_count
from acebridge_problems.errors import InputError
from acebridge_problems.formats.xcsp3_parts import Parts
from acebridge_problems.model import Objective
from acebridge_problems.terms import Term, call, total

_KINDS = ("expression", "sum", "product", "minimum", "maximum", "nvalues")


def read_objective(c: Parts) -> Objective:
    """`c` is a <minimize> or a <maximize>."""
    if c.tag not in ("minimize", "maximize"):
        raise InputError("it is not supported, only <minimize> and <maximize>")
    kind = c.choice("", "type", *_KINDS)
    term = c.parsed([c.text("list").strip()])[0] if kind == "expression" else _aggregate(c, kind)
    c.check_all_read()
    return Objective(c.d.sum_variable(term).x, maximise=c.tag == "maximize")


def _aggregate(c: Parts, kind: str) -> Term:
    terms = c.terms()
    if not terms:
        raise InputError("<list> is empty")
    if c.count("coeffs"):
        pairs = zip(c.terms("coeffs", length=len(terms)), terms, strict=True)
        terms = [term if factor == 1 else call("mul", factor, term) for factor, term in pairs]
    if kind == "sum":
        return total(terms)
    if kind == "nvalues":
        return distinct_count(c.d, terms)
    return call({"product": "mul", "minimum": "min", "maximum": "max"}[kind], *terms)
