"""What learning starts from and may add. Each is an ordinary candidate, kept only if it wins."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from acebridge.heuristic import CLASSICS, Beliefs, Restarts, Shortcut
from acebridge.heuristic.model import RAPID_RESTARTS
from acebridge.learning.formula import Formula, Term

BASELINES = tuple(name + more for name in CLASSICS for more in ("", "+restarts", "+nogoods"))
SCOUTS = ("dom/wdeg", "dom/wdeg+bp+nogoods")
"""They measure how hard problems are."""
DYNAMIC_ORDERS = ("dom/wdeg", "dom/wdeg+nogoods", "dom/ddeg", "dom/tdeg+promise")
"""For a solver that calls back at each node. The next are for one that takes a static order."""
STATIC_ORDERS = (
    *("dom/tdeg+bp", "max-marginal", "dom/tdeg+promise", "brelaz", "lex"),
    "max: picks*confidence/vsum(1/squeeze(tdeg/dom)); value max: belief; random-ties",
)

_PER_VALUE, _DOM = Term("dom", -1), Term("dom", 0)
_WDEG, _PICKS, _CONFIDENCE = Term("wdeg"), Term("picks"), Term("confidence")
_TIGHTNESS = Term("tsum(tdeg**{}*dom**{})", 1, (1, -1))
# The fewer of its neighbours' values that each value leaves, the smaller the subtrees.
_SUBTREES = Term("vsum(squeeze(tdeg**{}*dom**{})**{})", -1, (1, -1, -1))
_SUBTREES_TWO_DEEP = Term("vsum(squeeze(vsum(1/squeeze(tdeg/dom))**{})**{})", -1, (-1.3, -1))
_QUICK_SUBTREES = Term("vsum(1/squeeze(ddeg/dom))", -1)
VARIABLE_ORDERS = (
    (_PER_VALUE, Term("ddeg")),
    (_PER_VALUE, Term("tdeg")),
    (_PER_VALUE, replace(_TIGHTNESS, power=0.7)),
    (_SUBTREES, _DOM),
    (_SUBTREES_TWO_DEEP, _DOM),
    (_SUBTREES, _DOM, _CONFIDENCE),
    (_PER_VALUE, _WDEG),
    (_PER_VALUE, _PICKS),
    (_PER_VALUE, Term("chs")),
    (_PER_VALUE, Term("failrate + recency")),
    (_PER_VALUE, _WDEG, _CONFIDENCE),
    (_SUBTREES, _DOM, _WDEG),
    (_SUBTREES, _DOM, Term("picks", 0.7)),
    (_SUBTREES, _DOM, _PICKS, _CONFIDENCE),
    (_SUBTREES, _DOM, Term("exp(random)"), Term("confidence", 2)),
)
VALUE_ORDERS = SMALLEST, PROMISE, BELIEF = (), (Term("promise"),), (Term("belief"),)
SLOW_RESTARTS = Restarts(10, 1.5, nogoods=True)
RESTARTS = ((1, 1.01), (1, 1.05), (1, 1.2), (10, 1.5), (200, 2))
BELIEFS = (Beliefs(1), Beliefs(2), Beliefs(6), Beliefs(6, 0.3), Beliefs(12, 0.2))
CHEAP_ORDERS = ("dom/ddeg", "dom/wdeg")
SHORTLISTS = (3, 6, 12)
SHORTLISTED = (
    *(
        Formula(variable, value, restarts, shortcut=Shortcut("min", cheap, 0.85, warm_up, 6))
        for variable, value, restarts, cheap in (
            ((_QUICK_SUBTREES, _DOM), SMALLEST, None, "dom/ddeg"),
            ((_QUICK_SUBTREES, _DOM), PROMISE, None, "dom/ddeg"),
            ((_QUICK_SUBTREES, _DOM, Term("wdeg", 0.5)), SMALLEST, None, "dom/wdeg"),
            ((_QUICK_SUBTREES, _DOM, Term("wdeg", 0.5)), PROMISE, SLOW_RESTARTS, "dom/wdeg"),
        )
        for warm_up in (20, 200)
    ),
    Formula(
        (_QUICK_SUBTREES, _DOM, _WDEG, _CONFIDENCE),
        *(BELIEF, SLOW_RESTARTS, Beliefs(1)),
        shortcut=Shortcut("min", "dom/wdeg", 0.97, 100, 6),
    ),
)
"""For time. They count supports only for the variables scored, so a shortlist saves nearly all."""
DECIMATION = Formula((Term("entropy", -1), Term("exp(random)", 0.2)), BELIEF, RAPID_RESTARTS)
"""Fix the surest variable, and start again at a dead end. It only pays on large problems."""
FACTORS = (
    *map(Term, ("ddeg", "deg", "tdeg", "wdeg", "chs", "cacd", "picks", "failrate", "places")),
    *map(Term, ("maxsd", "confidence", "tsum(confidence)", "0.2 + entropy", "exp(random)")),
    *map(Term, ("1 + recency", "1 + overfull", "1 + lastconflict")),
    *(_TIGHTNESS, Term("nsum(dom**{})", 1, (-1,)), Term("wsum(dom**{})", 1, (-1,))),
    Term("vsum(belief**{})", 1, (0.3,)),
)
VALUE_FACTORS = (Term("exp(random)"), Term("squeeze(tdeg/dom) + 0.1"))
"""With restarts, it can pay to try a likely value that is not the likeliest, or is soon refuted."""


def starting_points(orders_values: bool, timed: bool) -> Iterator[Formula]:
    """Each variable order with each value order, and with restarts if a restart changes it."""
    if timed:
        yield from (each for each in SHORTLISTED if orders_values or not each.value)
    for variable, value in product(VARIABLE_ORDERS, VALUE_ORDERS if orders_values else [SMALLEST]):
        if not orders_values:  # the value to be sure of is then the smallest
            sure = [
                replace(t, template=t.template.replace("confidence", "firstbelief"))
                for t in variable
            ]
            variable = tuple(sure)
        elif value != BELIEF and Formula(variable).uses_beliefs():
            continue  # beliefs that are already paid for are the better value order
        seed = Formula(variable, value)
        beliefs, adapts = seed.uses_beliefs(), seed.adapts()
        if timed and beliefs:
            seed = replace(seed, beliefs=Beliefs(1))
        if adapts and beliefs:  # short dives are only worth repeating when they are well guided
            yield replace(seed, restarts=RAPID_RESTARTS)
        if timed and seed.is_expensive():
            shortcut = Shortcut("min", CHEAP_ORDERS[adapts], 0.97, 100 if beliefs else 20)
            seed = replace(seed, shortcut=shortcut)
        yield seed
        if adapts and (timed or not beliefs):
            yield replace(seed, restarts=SLOW_RESTARTS)
