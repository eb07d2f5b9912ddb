"""The kinds of constraint on which a parameter, or an order, leaves CP-SAT's answers as they are.

CP-SAT has faults that its default settings hide. So nothing is set on a model unless all its kinds
are listed here, and a kind is listed only if `benchmarks/cp_sat_fuzz` finds no difference on it.
Exported modules hold the text of `kinds_of` and `difference`, which therefore use nothing of ours.
"""

from collections.abc import Mapping, Set
from typing import Any

_LINEAR = {"bool_or", "bool_and", "at_most_one", "exactly_one", "bool_xor", "linear"}
_WITHOUT_PRESOLVE = frozenset(
    {"objective", "all_diff", "element", "table", "automaton", "inverse", "lin_max"}
    | {"interval", "enforced interval", "no_overlap", "cumulative", "circuit", "routes"}
    | {*_LINEAR, *(f"enforced {kind}" for kind in _LINEAR)}
)
_WITH_CUTS = _WITHOUT_PRESOLVE.union(
    {"int_div", "int_mod", "int_prod", "no_overlap_2d", "circuit of odd form"},
    {f"enforced {kind}" for kind in ("all_diff", "element", "table", "inverse", "lin_max")},
)
ORDERABLE = _WITH_CUTS | {"lin_max without an objective"}
"""The kinds on which a decision strategy is safe, in fixed search or in turns."""
SAFE: dict[str, dict[Any, frozenset[str]]] = {
    "cp_model_presolve": {False: _WITHOUT_PRESOLVE},
    "cp_model_probing_level": {0: ORDERABLE},
    "linearization_level": {0: ORDERABLE, 2: _WITH_CUTS - {"enforced interval"}},
    "symmetry_level": {0: ORDERABLE},
    "use_sat_inprocessing": {False: ORDERABLE},
    "optimize_with_core": {True: ORDERABLE},
    "max_presolve_iterations": {1: ORDERABLE},
    "search_branching": {"PORTFOLIO_WITH_QUICK_RESTART_SEARCH": ORDERABLE},
    "variable_activity_decay": {0.95: ORDERABLE},
    "glucose_max_decay": {0.99: ORDERABLE},
    "also_bump_variables_in_conflict_reasons": {True: ORDERABLE},
    "clause_cleanup_period": {2000: ORDERABLE},
    "clause_cleanup_lbd_bound": {3: ORDERABLE},
}
"""All that a heuristic may set: by parameter and value, the kinds on which that is safe."""


def safe_part(parameters: Mapping[str, Any], kinds: Set[str]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if kinds <= SAFE[name][value]}


def kinds_of(proto: Any) -> set[str]:
    """The kinds of constraint in a CpModelProto, and the forms that CP-SAT treats differently."""
    kinds, constraints = set(), proto.constraints
    for c in constraints:
        if kind := c.WhichOneof("constraint"):
            kinds.add(f"enforced {kind}" if c.enforcement_literal else kind)
        if kind == "interval" and c.enforcement_literal:
            terms = zip(c.interval.size.vars, c.interval.size.coeffs, strict=True)
            least = sum(k * proto.variables[x].domain[0 if k > 0 else -1] for x, k in terms)
            if least + c.interval.size.offset < 0:
                kinds.add("interval of negative size")
        elif kind in ("circuit", "routes"):  # it is odd if it repeats a literal or may be empty
            arcs = getattr(c, kind).literals[:]
            loops = any(map(int.__eq__, c.routes.tails[:], c.routes.heads[:]))
            if loops or not 0 < len(arcs) == len({x if x >= 0 else ~x for x in arcs}):
                kinds.add(f"{kind} of odd form")
        elif kind == "cumulative" and any(demand.vars for demand in c.cumulative.demands):
            kinds.add("cumulative with variable demands")
        elif kind == "no_overlap_2d":
            for x, y in zip(c.no_overlap_2d.x_intervals, c.no_overlap_2d.y_intervals, strict=True):
                if {*constraints[x].enforcement_literal} != {*constraints[y].enforcement_literal}:
                    kinds.add("no_overlap_2d with half-optional boxes")
    if proto.HasField("objective") or proto.HasField("floating_point_objective"):
        kinds.add("objective with a domain" if proto.objective.domain else "objective")
    elif kinds & {"lin_max", "enforced lin_max"}:
        kinds.add("lin_max without an objective")
    return kinds


def difference(kinds: Any, learned: Any) -> str:
    """How a model of these kinds is unlike those that a heuristic was learned on, or ""."""
    # Nearly every model has some clauses, sums or intervals, so they tell nothing.
    common = {"bool_or", "bool_and", "at_most_one", "exactly_one", "bool_xor", "linear", "interval"}
    own = {kind.removeprefix("enforced ").split()[0] for kind in kinds} - common
    known = {kind.removeprefix("enforced ").split()[0] for kind in learned} - common
    if own - known or (known - {"objective"} and (own & known) <= {"objective"}):
        return f"this model and those learned on differ in {', '.join(sorted(own ^ known))}"
    return ""
