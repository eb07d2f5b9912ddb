"""A Problem and a search as the text of a MiniZinc model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from acebridge_problems import (
    ANY,
    AllDifferent,
    Clause,
    Constraint,
    Domain,
    Element,
    InputError,
    Linear,
    Problem,
    Table,
)
from acebridge_problems.domains import Integers, as_array
from acebridge_problems.normal import rows_where

_LISTED = 2**16
"""MiniZinc's tables list supports. Past this many combinations, other tables become formulas."""


@dataclass
class Annotation:
    variables: list[int] = field(default_factory=list)
    select: str = ""
    """One of MiniZinc's variable choices. Without one, the solver searches in its own way."""
    ranked: dict[int, list[int]] = field(default_factory=dict)
    """All the values of some variables, best first. The others take their smallest first."""
    hint: dict[int, int] = field(default_factory=dict)
    """An assignment to try, as one decision, before anything else."""
    restarts: bool = False


def model_text(problem: Problem, annotation: Annotation, strength: str = "") -> str:
    """All but the output item. `strength` annotates each allDifferent."""
    return "\n".join(_Writer(problem, annotation, strength).lines()) + "\n"


def named_output(problem: Problem) -> str:
    items = []
    for x, name in enumerate(problem.names):
        shown = f"show(x{x})"
        if x in problem.symbolic:
            symbols = _listed(_string(str(symbol)) for symbol in problem.symbols)
            shown = f"{symbols}[fix(x{x}) + 1]"
        if x not in problem.auxiliary:
            items.append(f'  {_string(f"{name} = ")}, {shown}, "\\n",\n')
    return f"output [\n{''.join(items)}];\n"


def _string(text: str) -> str:
    plain = "".join(character if character.isprintable() else " " for character in text)
    return '"' + plain.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _listed(items: Iterable[object]) -> str:
    return f"[{','.join(map(str, items))}]"


def _set(domain: Domain) -> str:
    if isinstance(domain, range) and domain:
        return f"{domain[0]}..{domain[-1]}"
    return "{" + ",".join(map(str, domain or [0])) + "}"


class _Writer:
    """Variable i is `xi`. If its values are ranked, search is on `ri`, the rank of its value."""

    def __init__(self, problem: Problem, annotation: Annotation, strength: str) -> None:
        self.problem, self.annotation, self.strength = problem, annotation, strength
        self.ranked = annotation.ranked

    def lines(self) -> Iterator[str]:
        problem = self.problem
        yield 'include "alldifferent.mzn";\ninclude "table.mzn";\n'
        yield from (f"var {_set(domain)}: x{x};" for x, domain in enumerate(problem.domains))
        if not all(problem.domains):
            yield "constraint false;\nsolve satisfy;"
            return
        for x, values in self.ranked.items():
            pairs = np.stack([np.arange(len(values)), values], axis=1)
            yield f"var 0..{len(values) - 1}: r{x};"
            yield f"constraint {_table([f'r{x}', f'x{x}'], pairs)};"
        yield from (f"constraint {self._constraint(c)};" for c in problem.constraints)
        yield from self._solve()

    def _searched(self, x: int) -> str:
        return f"r{x}" if x in self.ranked else f"x{x}"

    def _solve(self) -> Iterator[str]:
        annotation, steps = self.annotation, []
        if annotation.hint:
            values = _listed(f"x{x}={value}" for x, value in annotation.hint.items())
            yield f"var bool: hinted = forall({values});"
            steps.append("bool_search([hinted], input_order, indomain_max)")
        if annotation.select and annotation.variables:
            variables = _listed(map(self._searched, annotation.variables))
            steps.append(f"int_search({variables}, {annotation.select}, indomain_min)")
        search = f"\n  :: seq_search([{', '.join(steps)}])" * bool(steps)
        if annotation.restarts:
            yield "% For one solution, run with -D restarts=true. A search for more would not end."
            yield "opt bool: restarts;"
            search += (
                "\n  :: if occurs(restarts) /\\ deopt(restarts)"
                " then restart_geometric(1.5, 10) else restart_none endif"
            )
        yield f"solve{search} satisfy;"

    def _constraint(self, c: Constraint) -> str:
        names = [f"x{x}" for x in c.scope]
        match c:
            case Table() | AllDifferent() | Clause() | Linear() if not names:
                return str(c.allows([])).lower()
            case Table():
                return self._table(c)
            case AllDifferent() if len(names) == 2:
                return " != ".join(names)
            case AllDifferent():
                return f"alldifferent({_listed(names)}){self.strength}"
            case Clause():
                literals = zip(names, c.equal, c.values, strict=True)
                return " \\/ ".join(f"{x} {'=' if same else '!='} {a}" for x, same, a in literals)
            case Linear():
                terms = zip(c.coefficients, names, strict=True)
                return f"sum({_listed(f'{a}*{x}' for a, x in terms)}) {c.relation} {c.bound}"
            case Element() if len(names) == 2:
                return "false"
            case Element():
                return f"{_listed(names[2:])}[{names[0]} + {1 - c.start}] = {names[1]}"
        raise InputError(
            f"{self.problem.name}: only the model's own solver can enforce its {c.kind}"
        )

    def _table(self, table: Table) -> str:
        """It goes on the ranks, so that its failures count for the variables that are searched."""
        domains, rows = [self.problem.domains[x] for x in table.scope], table.tuples
        if not table.supports or ANY in rows:
            if math.prod(map(len, domains)) > _LISTED:
                return _formula(table)
            rows = rows_where(_matching(rows, domains) == table.supports, domains)
        rows = rows.copy()
        for column, x in enumerate(table.scope):
            if x in self.ranked:
                ranks = np.equal.outer(rows[:, column], self.ranked[x])
                rows[:, column] = np.where(ranks.any(axis=1), ranks.argmax(axis=1), -1)
        return _table(list(map(self._searched, table.scope)), rows)


def _table(names: list[str], rows: Integers) -> str:
    if not len(rows):
        return "false"
    cells = _listed(rows.ravel().tolist())
    return f"table({_listed(names)}, array2d(1..{len(rows)}, 1..{len(names)}, {cells}))"


def _matching(rows: Integers, domains: Sequence[Domain]) -> np.ndarray:
    """Whether some row matches, with an axis for each domain."""
    matched = np.zeros([len(domain) for domain in domains], bool)
    places = [{a: place for place, a in enumerate(as_array(d).tolist())} for d in domains]
    for row in rows.tolist():
        at = [slice(None) if a == ANY else own.get(a) for a, own in zip(row, places, strict=True)]
        if None not in at:
            matched[tuple(at)] = True
    return matched


def _formula(table: Table) -> str:
    rows = (
        _listed(["true", *(f"x{x}={a}" for x, a in zip(table.scope, row, strict=True) if a != ANY)])
        for row in table.tuples.tolist()
    )
    matches = _listed(["false", *(f"forall({row})" for row in rows)])
    return f"{'not ' * (not table.supports)}exists({matches})"
