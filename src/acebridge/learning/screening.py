"""Screening in our kernel: race starting points, add factors, tune, switch and simplify."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from cmaes import CMA

from acebridge.heuristic import Heuristic, Restarts, Shortcut
from acebridge.heuristic.algebra import simplified
from acebridge.heuristic.storage import to_document
from acebridge.learning import seeds
from acebridge.learning.formula import Formula, Term
from acebridge.learning.forr.automatic import promising_advisors
from acebridge.learning.measures import Time
from acebridge.learning.racing import Racer, beats
from acebridge.learning.sizes import Sets

_POPULATION, _GENERATIONS, _SIGMA = 12, 30, 0.35
_FINALISTS, _NEW_FACTORS, _ADVISED_FACTORS, _SIMPLIFICATIONS = 4, 2, 4, 3


@dataclass
class Screening:
    racer: Racer
    sets: Sets
    advised: bool
    """Whether FORR's weight learning proposes factors too."""
    curve: list[list[float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.task, self.shares = self.racer.task, self.racer.task.parameters
        self.timed = isinstance(self.racer.measure, Time)

    def candidates(self) -> list[Heuristic]:
        """For the last comparison, where each must beat those before it."""
        starts = list(seeds.starting_points(self.task.orders_values, self.timed))
        start = tuned = self._keep(self._best_start(starts, self.shares.starts))
        for step in (self._add_factors, self._tune):
            tuned = step(tuned)
        tuned = self._keep(self._simplify(self._keep(self._switch(tuned, start))))
        formulas = [tuned, start]
        if tuned.restarts and self.shares.steady:
            # Races overrate restarts that often win but lose in total.
            steady = [each for each in starts if not each.restarts]
            formulas.insert(0, self._best_start(steady, self.shares.steady))
        if self.task.targets and self.task.orders_values:
            formulas.append(seeds.DECIMATION)
        history = {"start": to_document(simplified(start.heuristic())), "curve": self.curve}
        return [replace(simplified(each.heuristic()), provenance=history) for each in formulas]

    def _keep(self, formula: Formula) -> Formula:
        self.task.best = formula.heuristic()
        return formula

    def _best_start(self, starts: list[Formula], share: float) -> Formula:
        """The best few on the training problems go on to the larger ones."""
        self.racer.step = "Racing starting points"
        for problems in (self.sets.training, self.sets.validation):
            alive, _ = self.racer.race(_heuristics(starts), problems, share / 2)
            starts = [starts[place] for place in alive[:_FINALISTS]]
        return starts[0]

    def _add_factors(self, formula: Formula) -> Formula:
        """Race it with each factor, and give those that lead it a small power to tune from."""
        if not self.shares.factors:
            return formula
        terms = {term.template.split(" + ")[-1]: term for term in seeds.FACTORS}
        if self.advised:
            advisors = promising_advisors(self.task, math.ceil(30 * self.task.effort))
            names = dict.fromkeys(a.expression for subject, a in advisors if subject == "variable")
            # A factor must be positive.
            new = [name for name in names if name not in (*terms, "dom") and "-" not in name]
            terms |= {name: Term(f"1 + {name}") for name in new[:_ADVISED_FACTORS]}
        self.racer.step = "Trying new factors"
        used = {term.template for term in formula.variable}
        added = [
            replace(term, power=power)
            for term, power in product(terms.values(), (0.5, -0.5))
            if term.template not in used
            and (formula.uses_beliefs() or not Formula((term,)).uses_beliefs())
        ]
        grown = [formula, *(replace(formula, variable=(*formula.variable, t)) for t in added)]
        alive, _ = self.racer.race(_heuristics(grown), self.sets.training, self.shares.factors, 1)
        chosen = [added[place - 1] for place in alive[: min(alive.index(0), _NEW_FACTORS)]]
        halved = (replace(term, power=term.power / 2) for term in chosen)
        return replace(formula, variable=(*formula.variable, *halved))

    def _tune(self, formula: Formula) -> Formula:
        """CMA-ES on the exponents. Each generation meets fresh problems."""
        racer, problems, share = self.racer, self.sets.training, self.shares.exponents
        racer.step, end = "Tuning exponents", racer.spent + share * racer.total
        means = [np.array([*formula.exponents(), 0.0])]  # CMA-ES needs two dimensions
        search = CMA(
            means[0].copy(), _SIGMA, seed=self.task.seed % 2**32, population_size=_POPULATION
        )
        while racer.spent < end and len(means) <= 2 * _GENERATIONS:
            points = [search.ask() for _ in range(_POPULATION)]
            population = _heuristics([formula.with_exponents(point) for point in points])
            costs = racer.costs(racer.sample(population, problems, share / _GENERATIONS), problems)
            search.tell(list(zip(points, (costs**problems.power).mean(axis=1), strict=True)))
            means.append(search.mean.copy())
            self.curve.append([round(racer.spent, 2), float(f"{costs.mean():.4g}")])
        # The mean wanders with the noise of each generation, so average where it has lately been.
        return formula.with_exponents(np.mean(means[len(means) // 2 :], axis=0).tolist(), digits=1)

    def _switch(self, formula: Formula, start: Formula) -> Formula:
        """Restarts, beliefs, values and shortcuts act on the tail, so larger problems judge."""
        self.racer.step = "Choosing restarts, values and stages"
        for options in (_restart_options, self._other_options):
            formulas = [formula, *options(formula), start]
            share = self.shares.switches / 2
            formula = formulas[
                self.racer.challenge(_heuristics(formulas), self.sets.validation, share)
            ]
        return formula

    def _other_options(self, formula: Formula) -> Iterator[Formula]:
        if formula.uses_beliefs():
            yield from (replace(formula, beliefs=each) for each in seeds.BELIEFS)
        if self.task.orders_values:
            yield from (replace(formula, value=value) for value in seeds.VALUE_ORDERS)
        if formula.value and formula.restarts:
            yield replace(formula, saves_phase=True)
            yield from (replace(formula, value=(*formula.value, t)) for t in seeds.VALUE_FACTORS)
        if self.timed and formula.is_expensive():
            yield replace(formula, shortcut=None)
            listed = formula.shortcut.shortlist if formula.shortcut else None
            shares = (0.7, 0.95) if listed else (0.9, 0.98)
            for order, share, warm_up in product(seeds.CHEAP_ORDERS, shares, (20, 100)):
                yield replace(formula, shortcut=Shortcut("min", order, share, warm_up, listed))
        if cheap := formula.shortcut:
            for length in seeds.SHORTLISTS:
                yield replace(formula, shortcut=replace(cheap, shortlist=length))

    def _simplify(self, formula: Formula) -> Formula:
        """Drop a factor unless the formula is probably better with it."""
        racer, problems = self.racer, self.sets.training
        racer.step, share = "Simplifying", self.shares.simplifying / _SIMPLIFICATIONS
        formula = replace(formula, variable=tuple(term for term in formula.variable if term.power))
        for _ in range(_SIMPLIFICATIONS if share else 0):
            terms = formula.variable
            shorter = [
                replace(formula, variable=terms[:i] + terms[i + 1 :]) for i in range(1, len(terms))
            ]
            shorter = [each for each in shorter if each.adapts() or not each.restarts]
            if not shorter:
                break
            runs = racer.sample(_heuristics([formula, *shorter]), problems, share)
            whole, *others = racer.costs(runs, problems) ** problems.power
            best = int(np.mean(others, axis=1).argmin())
            if beats(whole, others[best], racer.budget.margin, confidence=0.6):
                break
            formula = shorter[best]
        return formula


def _restart_options(formula: Formula) -> Iterator[Formula]:
    yield replace(formula, restarts=None)
    if not formula.adapts():
        formula = replace(formula, variable=(*formula.variable, Term("picks", 0.5)))
    for first, growth in seeds.RESTARTS:
        yield replace(formula, restarts=Restarts(first, growth, nogoods=True))


def _heuristics(formulas: Sequence[Formula]) -> list[Heuristic]:
    return [formula.heuristic() for formula in formulas]
