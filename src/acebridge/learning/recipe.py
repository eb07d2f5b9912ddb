"""The shape of what the expression learner tunes: products of powers, and a few switches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from acebridge.engine.program import HISTORY, program_fields
from acebridge.heuristic import Advisor, Beliefs, Group, Heuristic, Restarts, Shortcut, Stage
from acebridge.heuristic.expression import parse, walk
from acebridge.heuristic.model import RAPID_RESTARTS
from acebridge.kernel.metrics import Metric, Subject


@dataclass(frozen=True)
class Term:
    """A factor that is positive wherever it matters, with `{}` for each inner exponent."""

    template: str
    power: float = 1.0
    inner: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"({self.template.format(*self.inner)})**{self.power}"

    def uses_beliefs(self, subject: Subject) -> bool:
        nodes = walk(parse(str(self), subject))
        return any(isinstance(node, Metric) and "beliefs" in node.needs for node in nodes)


Product = tuple[Term, ...]


@dataclass(frozen=True)
class Recipe:
    """The largest product wins. Its scale is free, so the first term's power is never tuned."""

    variable: Product
    value: Product = ()
    restarts: Restarts | None = None
    beliefs: Beliefs = Beliefs()  # noqa: RUF009
    saves_phase: bool = False
    shortcut: Shortcut | None = None

    def heuristic(self) -> Heuristic:
        phase = ((Advisor("max", "saved"),),) * self.saves_phase
        return Heuristic(
            (Stage(_groups(self.variable), phase + _groups(self.value)),),
            "random" if self.restarts else "lexical",
            restarts=self.restarts,
            beliefs=self.beliefs,
            shortcut=self.shortcut,
        )

    def uses_beliefs(self) -> bool:
        return any("beliefs" in metric.needs for metric in self.heuristic().metrics())

    def is_dear(self) -> bool:
        """Whether each node counts supports all over the problem."""
        program = program_fields(Recipe(self.variable).heuristic())
        return self.uses_beliefs() or "needs_densities" in program

    def adapts(self) -> bool:
        """Whether a restart would find its variable order changed."""
        metrics = Recipe(self.variable).heuristic().metrics()
        return any(metric.ages or HISTORY.intersection(metric.needs) for metric in metrics)

    def exponents(self) -> list[float]:
        return [
            exponent
            for terms in (self.variable, self.value)
            for place, term in enumerate(terms)
            for exponent in (term.power,) * (place > 0) + term.inner
        ]

    def with_exponents(self, exponents: Sequence[float], digits: int = 2) -> Self:
        numbers = (round(float(exponent), digits) + 0.0 for exponent in exponents)

        def refill(terms: Product) -> Product:
            return tuple(
                Term(
                    t.template,
                    next(numbers) if place else t.power,
                    tuple(next(numbers) for _ in t.inner),
                )
                for place, t in enumerate(terms)
            )

        return replace(self, variable=refill(self.variable), value=refill(self.value))


def _groups(terms: Product) -> tuple[Group, ...]:
    factors = [str(term) for term in terms if term.power]
    return ((Advisor("max", "*".join(factors)),),) if factors else ()


_PER_VALUE = Term("dom", -1)
_WEIGHTS, _CONFIDENCE = Term("wdeg"), Term("confidence")
_PRESSURE = Term("tsum(tdeg**{}*dom**{})", 1, (1, -1))
_FORK = Term("vsum(squeeze(tdeg**{}*dom**{})**{})", -1, (1, -1, -1))
_DEEP_FORK = Term("vsum(squeeze(vsum(1/squeeze(tdeg/dom))**{})**{})", -1, (-1.3, -1))
"""Each neighbour weighs as much as branching on it would achieve."""
_PICKS, _DOM = Term("picks"), Term("dom", 0)
_STEADY_SEEDS = (
    (_PER_VALUE, Term("ddeg")),
    (_PER_VALUE, Term("tdeg")),
    (_PER_VALUE, replace(_PRESSURE, power=0.7)),
    (_FORK, _DOM),
    (_DEEP_FORK, _DOM),
    (_FORK, _DOM, _CONFIDENCE),
)
_ADAPTIVE_SEEDS = (
    (_PER_VALUE, _WEIGHTS),
    (_PER_VALUE, _PICKS),
    (_PER_VALUE, Term("chs")),
    (_PER_VALUE, Term("failrate + recency")),
    (_PER_VALUE, _WEIGHTS, _CONFIDENCE),
    (_FORK, _DOM, _WEIGHTS),
    (_FORK, _DOM, replace(_PICKS, power=0.7)),
    (_FORK, _DOM, _PICKS, _CONFIDENCE),
    (_FORK, _DOM, Term("exp(random)"), replace(_CONFIDENCE, power=2)),
)
"""Only these restart: a steady order would make the same first mistake each time."""
_QUICK_FORK = Term("vsum(1/squeeze(ddeg/dom))", -1)
_SHORTLISTED_SEEDS = (
    (_QUICK_FORK, _DOM),
    (_QUICK_FORK, _DOM, replace(_WEIGHTS, power=0.5)),
    (_QUICK_FORK, _DOM, _WEIGHTS, _CONFIDENCE),
)
"""For time. Only the variables scored have supports counted, so a shortlist saves nearly all."""
SHORTLIST = 6
VALUE_ORDERS = ((), (Term("promise"),), (Term("belief"),))
SLOW = Restarts(10, 1.5, nogoods=True)
DECIMATION = Recipe(
    (Term("entropy", -1), Term("exp(random)", 0.2)), VALUE_ORDERS[-1], RAPID_RESTARTS
)
"""Fix the surest variable, and start again at a dead end. It only pays on large problems."""
SHORTCUT_ORDERS = ("dom/ddeg", "dom/wdeg")

_SINGLE_METRICS = "ddeg deg tdeg wdeg chs cacd picks failrate places maxsd confidence"
PROPOSALS = (
    *(Term(metric) for metric in _SINGLE_METRICS.split()),
    *map(Term, ("1 + recency", "1 + overfull", "1 + lastconflict", "0.2 + entropy", "exp(random)")),
    _PRESSURE,
    Term("nsum(dom**{})", 1, (-1,)),
    Term("wsum(dom**{})", 1, (-1,)),
    Term("vsum(belief**{})", 1, (0.3,)),
    Term("tsum(confidence)"),
)
"""Factors that a variable order may gain."""


VALUE_FACTORS = (Term("exp(random)"), Term("squeeze(tdeg/dom) + 0.1"))
"""With restarts, it can pay to try a likely value that is not the likeliest, or is soon refuted."""


def seeds(orders_values: bool, timed: bool) -> Iterator[Recipe]:
    """The untuned starting points."""
    if timed:
        yield from _shortlisted_seeds(orders_values)
    for seed in _plain_seeds(orders_values):
        if not timed or not seed.is_dear():
            yield seed
            continue
        adaptive, beliefs = seed.adapts(), seed.uses_beliefs()
        shortcut = Shortcut("min", SHORTCUT_ORDERS[adaptive], 0.97, 100 if beliefs else 20)
        seed = replace(seed, beliefs=Beliefs(1) if beliefs else seed.beliefs)
        yield replace(seed, restarts=seed.restarts and SLOW, shortcut=shortcut)
        if seed.restarts == RAPID_RESTARTS:
            yield seed


def _shortlisted_seeds(orders_values: bool) -> Iterator[Recipe]:
    for seed in map(Recipe, _SHORTLISTED_SEEDS):
        beliefs, adaptive = seed.uses_beliefs(), seed.adapts()
        paces = [(0.97, 100)] if beliefs else [(0.85, 20), (0.85, 200)]
        values = VALUE_ORDERS[2:] if beliefs else VALUE_ORDERS[:2]
        for (share, warm_up), value in product(paces, values):
            if orders_values or not value:
                yield replace(
                    seed,
                    value=value,
                    restarts=SLOW if adaptive and value else None,
                    beliefs=Beliefs(1) if beliefs else seed.beliefs,
                    shortcut=Shortcut("min", SHORTCUT_ORDERS[adaptive], share, warm_up, SHORTLIST),
                )


def _plain_seeds(orders_values: bool) -> Iterator[Recipe]:
    value_orders = VALUE_ORDERS if orders_values else ((),)
    for variable, value in product(_STEADY_SEEDS + _ADAPTIVE_SEEDS, value_orders):
        adaptive = variable in _ADAPTIVE_SEEDS
        if not orders_values:  # the value to be sure of is then the smallest
            variable = tuple(
                Term("firstbelief", t.power) if t.template == "confidence" else t for t in variable
            )
        # Beliefs that the variable order pays for are always the better value order.
        if orders_values and Recipe(variable).uses_beliefs() and value != VALUE_ORDERS[-1]:
            continue
        seed = Recipe(variable, value)
        yield seed
        if adaptive:  # short dives are only worth repeating when they are well guided
            yield replace(seed, restarts=RAPID_RESTARTS if seed.uses_beliefs() else SLOW)
