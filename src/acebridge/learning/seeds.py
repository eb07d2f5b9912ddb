"""What learning starts from and may try, as data. Every variable order prefers its maximum."""

from acebridge.heuristic import CLASSICS, Beliefs, Restarts

# Where nothing tells the classics apart, the first wins, so it is the most robust.
BASELINES = ("dom/wdeg", *(c + more for c in CLASSICS for more in ("", "+restarts", "+nogoods")))
SCOUTS = ("dom/wdeg", "dom/wdeg+bp+nogoods")  # they measure how hard problems are

_BRANCHES = "vsum(1/squeeze(tdeg/dom))"  # small if each value removes many others
_QUICK_BRANCHES = "vsum(1/squeeze(ddeg/dom))"
VARIABLE_ORDERS = (
    *("ddeg/dom", "tdeg/dom", "tsum(tdeg/dom)**0.7/dom", "wdeg/dom", "picks/dom", "chs/dom"),
    *("(failrate + recency)/dom", "wdeg*confidence/dom", f"1/vsum(1/squeeze({_BRANCHES}**-1.3))"),
    *(f"{factor}/{_BRANCHES}" for factor in ("1", "wdeg", "picks**0.7", "confidence")),
    *(f"picks*confidence/{_BRANCHES}", f"exp(random)*confidence**2/{_BRANCHES}"),
)
VALUE_ORDERS = ("", "promise", "belief")
SHORTLISTED = (  # for time: they count supports only for the variables that they score
    *((f"1/{_QUICK_BRANCHES}", value) for value in ("", "promise")),
    *((f"wdeg**0.5/{_QUICK_BRANCHES}", value) for value in ("", "promise")),
    (f"wdeg*confidence/{_QUICK_BRANCHES}", "belief"),
)
# Fix the surest variable, and start again at a dead end. It only pays on large problems.
DECIMATION = "exp(random)**0.2/entropy", "belief"

FACTORS = (
    *("dom", "ddeg", "deg", "tdeg", "wdeg", "chs", "cacd", "picks", "failrate", "places", "maxsd"),
    *("1 + recency", "1 + overfull", "1 + lastconflict", "exp(random)", "tsum(tdeg/dom)"),
    *("nsum(1/dom)", "wsum(1/dom)", "confidence", "0.2 + entropy", "vsum(belief**0.3)"),
)
# With restarts, it can pay to try a likely value that is not the likeliest, or is soon refuted.
VALUE_FACTORS = ("exp(random)", "squeeze(tdeg/dom) + 0.1")
SLOW_RESTARTS = Restarts(10, 1.5, nogoods=True)
_SCHEDULES = (1, 1.01), (1, 1.05), (1, 1.2), (10, 1.5), (200, 2)
RESTARTS = tuple(Restarts(first, growth, nogoods=True) for first, growth in _SCHEDULES)
BELIEFS = (Beliefs(1), Beliefs(2), Beliefs(6), Beliefs(6, 0.3), Beliefs(12, 0.2))
CHEAP_ORDERS = ("dom/ddeg", "dom/wdeg")

# They also race in a solver that calls back at each node, or in one that takes a static order.
DYNAMIC_ORDERS = ("dom/wdeg", "dom/wdeg+nogoods", "dom/ddeg", "dom/tdeg+promise")
STATIC_ORDERS = (
    *("dom/tdeg+bp", "max-marginal", "dom/tdeg+promise", "brelaz", "lex"),
    f"max: picks*confidence/{_BRANCHES}; value max: belief; random-ties",
)
