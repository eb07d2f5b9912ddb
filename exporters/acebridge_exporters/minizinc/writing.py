"""A Problem and a search annotation as the text of a MiniZinc model."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

import acebridge_problems as ap
from acebridge_exporters.hosting import posting
from acebridge_exporters.hosting.tables import allowed_by
from acebridge_exporters.minizinc.annotation import NAME, Annotation
from acebridge_problems import ANY, Constraint, Domain, Problem
from acebridge_problems.domains import Integers, magnitude
from acebridge_problems.limits import Limit
from acebridge_problems.normal import rows_where

GECODE_VALUES = Limit(2**31 - 2, "in absolute value, which Gecode sets")
_LISTED = 2**16
"""MiniZinc's tables list supports. Past this many combinations, other tables become formulas."""
_OPERATORS = {ap.Product: "*", ap.Division: "div", ap.Modulo: "mod"}


def writable(problem: Problem) -> Problem:
    """The problem in constraints and numbers that Gecode takes."""
    problem = posting.lowered_for(NAME, problem, posting.GLOBALS, _accepts)
    GECODE_VALUES.check(max(map(magnitude, problem.domains), default=0), problem.name)
    for c in problem.constraints:
        if isinstance(c, ap.Linear | ap.ConditionalLinear):
            GECODE_VALUES.check(max(map(abs, [c.bound, *c.coefficients])), f"{problem.name}: a sum")
    return problem


def _accepts(c: Constraint, domains: Sequence[Domain]) -> bool:
    """Gecode's circuit leaves no node out."""
    if isinstance(c, ap.Circuit) and posting.allows_loops(c, domains):
        return False
    return posting.is_common(c, domains)


def model_text(
    problem: Problem,
    annotation: Annotation,
    whole_cliques: bool,
    check_time: Callable[[], None] = lambda: None,
) -> str:
    """All but the output item. The problem is `writable`."""
    writer, lines = _Writer(problem, annotation, whole_cliques), []
    for line in writer.lines():
        check_time()
        lines.append(line)
    # Not "globals.mzn", which Debian's MiniZinc cannot compile for its own Gecode.
    includes = [f'include "{name}.mzn";' for name in sorted(writer.predicates)]
    return "\n".join([*includes, *writer.relations, *lines, ""])


def named_output(problem: Problem) -> str:
    items = []
    for x, name in enumerate(problem.names):
        shown = f"show(x{x})"
        if x in problem.symbolic:
            symbols = _listed(_string(str(symbol)) for symbol in problem.symbols)
            shown = f"{symbols}[fix(x{x}) + 1]"
        if x not in problem.auxiliary:
            items.append(f'  {_string(f"{name} = ")}, {shown}, "\\n",\n')
    if objective := problem.objective:
        figure = f"{objective.scale!r} * fix(x{objective.variable}) + {objective.offset!r}"
        items.append(f'  "% objective: ", show({figure}), "\\n",\n')
    return f"output [\n{''.join(items)}];\n"


def _string(text: str) -> str:
    plain = "".join(character if character.isprintable() else " " for character in text)
    return '"' + plain.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _listed(items: Iterable[object]) -> str:
    return f"[{','.join(map(str, items))}]"


def _array(scope: Iterable[int], shift: int = 0) -> str:
    return _listed(f"x{x}{shift:+}" if shift else f"x{x}" for x in scope)


def _equalities(scope: Iterable[int], values: Iterable[int]) -> list[str]:
    return [f"x{x}={a}" for x, a in zip(scope, values, strict=True) if a != ANY]


def _set(domain: Domain) -> str:
    if isinstance(domain, range) and domain:
        return f"{domain[0]}..{domain[-1]}"
    return "{" + ",".join(map(str, domain or [0])) + "}"


class _Writer:
    """Variable i is `xi`. If its values are ranked, search is on `ri`, the rank of its value."""

    def __init__(self, problem: Problem, annotation: Annotation, whole_cliques: bool) -> None:
        self.problem, self.annotation, self.whole_cliques = problem, annotation, whole_cliques
        self.ranked = annotation.ranked
        self.predicates: set[str] = set()
        self.relations: list[str] = []
        """The declarations of the tables' rows, which constraints share."""
        self._relation_names: dict[object, str] = {}

    def lines(self) -> Iterator[str]:
        problem = self.problem
        yield from (f"var {_set(domain)}: x{x};" for x, domain in enumerate(problem.domains))
        if not all(problem.domains):
            yield "constraint false;\nsolve satisfy;"
            return
        for x, values in self.ranked.items():
            pairs = self._relation(np.stack([np.arange(len(values)), values], axis=1))
            yield f"var 0..{len(values) - 1}: r{x};"
            yield f"constraint {self._call('table', f'[r{x},x{x}]', pairs)};"
        yield from (f"constraint {self._constraint(c)};" for c in problem.constraints)
        yield from self._solve()

    def _call(self, predicate: str, *arguments: object) -> str:
        self.predicates.add(predicate)
        return f"{predicate}({', '.join(map(str, arguments))})"

    def _searched(self, x: int) -> str:
        return f"r{x}" if x in self.ranked else f"x{x}"

    def _solve(self) -> Iterator[str]:
        annotation, steps = self.annotation, []
        if hint := annotation.hint:
            yield f"var bool: hinted = forall({_listed(_equalities(hint, hint.values()))});"
            steps.append("bool_search([hinted], input_order, indomain_max)")
        if annotation.select and annotation.variables:
            variables = _listed(map(self._searched, annotation.variables))
            steps.append(f"int_search({variables}, {annotation.select}, indomain_min)")
        search = f"\n  :: seq_search([{', '.join(steps)}])" if steps else ""
        if annotation.restarts:
            yield "% For one solution or the best, use -D restarts=true. A count would not end."
            yield "opt bool: restarts;"
            search += (
                "\n  :: if occurs(restarts) /\\ deopt(restarts)"
                " then restart_geometric(1.5, 10) else restart_none endif"
            )
        goal = "satisfy"
        if objective := self.problem.objective:
            goal = f"{'maximize' if objective.maximise else 'minimize'} x{objective.variable}"
        yield f"solve{search} {goal};"

    def _constraint(self, c: Constraint) -> str:
        names = [f"x{x}" for x in c.scope]
        match c:
            case _ if not names:
                return str(c.allows([])).lower()
            case ap.Table():
                return self._table(c)
            case ap.AllDifferent() if len(names) == 2:
                return " != ".join(names)
            case ap.AllDifferent():
                call = self._call("alldifferent", _listed(names))
                return f"{call} :: domain" if self.whole_cliques else call
            case ap.Clause():
                literals = zip(names, c.equal, c.values, strict=True)
                return " \\/ ".join(f"{x} {'=' if same else '!='} {a}" for x, same, a in literals)
            case ap.Linear():
                terms = zip(c.coefficients, names, strict=True)
                return f"sum({_listed(f'{a}*{x}' for a, x in terms)}) {c.relation} {c.bound}"
            case ap.Element() if len(names) == 2:
                return "false"
            case ap.Element():
                return f"{_listed(names[2:])}[{names[0]} + {1 - c.start}] = {names[1]}"
            case ap.ConditionalLinear():
                conditions = " /\\ ".join(_equalities(c.conditions, c.values)) or "true"
                return f"{conditions} -> {self._constraint(c.consequence)}"
            case ap.ExactlyOne():
                return f"sum({_listed(_equalities(c.scope, c.values))}) = 1"
            case ap.Maximum() | ap.Minimum():
                return f"{names[0]} = {c.op}({_listed(names[1:])})"
            case ap.Product() | ap.Division() | ap.Modulo():
                return f"{names[0]} = {names[1]} {_OPERATORS[type(c)]} {names[2]}"
            case ap.NoOverlap() | ap.Cumulative():
                return self._resource(c)
            case ap.NoOverlap2D():
                return self._call("diffn", *map(_array, (c.xs, c.ys, c.widths, c.heights)))
            case ap.Circuit():
                return self._call("circuit", _array(c.scope, 1 - c.start))
            case ap.Cardinality():
                return self._cardinality(c)
            case ap.Lex():
                predicate = "lex_less" if c.strict else "lex_lesseq"
                return self._call(predicate, _array(c.left), _array(c.right))
            case ap.Inverse():
                forward = _array(c.forward, 1 - c.backward_start)
                return self._call("inverse", forward, _array(c.backward, 1 - c.forward_start))
        raise posting.unknown_kind(c, NAME)

    def _resource(self, c: ap.NoOverlap | ap.Cumulative) -> str:
        """An absent task is one of height 0."""
        if not (tasks := posting.tasks_of(c, self.problem.domains)):
            return "true"
        starts, sizes = (_array(task[place] or 0 for task in tasks) for place in (0, 1))
        heights = _listed(f"x{p}" if d is None else f"x{p}*x{d}" for _, _, p, d in tasks)
        capacity = f"x{c.capacity}" if isinstance(c, ap.Cumulative) else 1
        return self._call("cumulative", starts, sizes, heights, capacity)

    def _cardinality(self, c: ap.Cardinality) -> str:
        counts = f"array[1..{len(c.values)}] of var 0..{len(c.items)}: counts"
        call = self._call("global_cardinality", _array(c.items), _listed(c.values), "counts")
        ranges = [
            f"x{low} <= counts[{k}] /\\ counts[{k}] <= x{high}"
            for k, (low, high) in enumerate(zip(c.lows, c.highs, strict=True), 1)
        ]
        return f"let {{ {counts} }} in " + " /\\ ".join([call, *ranges])

    def _table(self, table: ap.Table) -> str:
        """It goes on the ranks, so that its failures count for the variables that are searched."""
        domains, rows = [self.problem.domains[x] for x in table.scope], table.tuples
        ranks = [tuple(self.ranked.get(x, ())) for x in table.scope]
        key = (id(rows), table.supports, *domains, *ranks)
        if key not in self._relation_names:
            if not table.supports or ANY in rows:
                if math.prod(map(len, domains)) > _LISTED:
                    return _formula(table)
                rows = rows_where(allowed_by(table, domains), domains)
            rows = rows.copy()
            for column, ranked in enumerate(ranks):
                if ranked:
                    found = np.equal.outer(rows[:, column], ranked)
                    rows[:, column] = np.where(found.any(axis=1), found.argmax(axis=1), -1)
            if not len(rows):
                return "false"
            self._relation_names[key] = self._relation(rows)
        names = _listed(map(self._searched, table.scope))
        return self._call("table", names, self._relation_names[key])

    def _relation(self, rows: Integers) -> str:
        name, shape = f"t{len(self.relations)}", f"1..{rows.shape[0]}, 1..{rows.shape[1]}"
        cells = _listed(rows.ravel().tolist())
        self.relations.append(f"array[int, int] of int: {name} = array2d({shape}, {cells});")
        return name


def _formula(table: ap.Table) -> str:
    rows = (_listed(["true", *_equalities(table.scope, row)]) for row in table.tuples.tolist())
    matches = f"exists({_listed(['false', *(f'forall({row})' for row in rows)])})"
    return matches if table.supports else f"not {matches}"
