"""The expression learner: race the seeds, grow the winner, tune it, then cut what does not pay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from cmaes import CMA

from acebridge.heuristic import Beliefs, Heuristic, Restarts, Shortcut
from acebridge.learning.arena import Arena, Pool, evidence
from acebridge.learning.recipe import (
    PROPOSALS,
    SHORTCUT_ORDERS,
    SHORTLIST,
    VALUE_FACTORS,
    VALUE_ORDERS,
    Recipe,
    Term,
    seeds,
)

_POPULATION = 12
_NUDGE = 0.5
"""The power with which a proposed factor is tried."""


@dataclass
class ExpressionLearner:
    """The numbers passed to each step are its share of the budget."""

    arena: Arena
    training: Pool
    validation: Pool
    proposals: Sequence[Term] = PROPOSALS
    curve: list[list[float]] = field(default_factory=list)

    def learn(self) -> tuple[Recipe, Recipe]:
        """The learned recipe, and the untuned one that it started from."""
        # Time turns on which metrics are paid for, far more than on their exponents.
        seeding, tuning = (0.32, 0.5) if self.arena.task.counts_work else (0.12, 1)
        start = self._keep(self._race_seeds(seeding))
        recipe = self._keep(self._tune(self._grow(start, 0.10 * tuning), 0.28 * tuning))
        if self.arena.task.counts_work:  # a slope does not show what a new metric costs at all
            pair = [start, recipe]
            recipe = self._keep(pair[self.arena.challenge(_heuristics(pair), self.training, 0.03)])
        recipe = self._keep(self._switch(recipe, 0.16))
        return self._keep(self._simplify(recipe, 0.12)), start

    def best_steady(self, share: float) -> Recipe:
        """The starting point of least total cost that does not restart."""
        recipes = [recipe for recipe in self._seeds() if not recipe.restarts]
        return recipes[self.arena.race(_heuristics(recipes), self.training, share, 1)[0][0]]

    def _seeds(self) -> list[Recipe]:
        return list(seeds(self.arena.task.orders_values, self.arena.task.counts_work))

    def _keep(self, recipe: Recipe) -> Recipe:
        self.arena.task.best = recipe.heuristic()
        return recipe

    def _race_seeds(self, share: float) -> Recipe:
        """A few of the best on small problems go on to the larger ones."""
        self.arena.step = "Racing starting points"
        recipes = self._seeds()
        alive, _ = self.arena.race(_heuristics(recipes), self.training, share / 2)
        recipes = [recipes[index] for index in alive]
        alive, _ = self.arena.race(_heuristics(recipes), self.validation, share / 2, 0.75)
        return recipes[alive[0]]

    def _grow(self, recipe: Recipe, share: float) -> Recipe:
        """Try the proposed factors a few at a time, and keep those that a regression credits."""
        self.arena.step = "Trying new factors"
        used = {term.template for term in recipe.variable}
        # A shortlist saves nothing on a factor that counts supports for every variable.
        pays_for_supports = recipe.is_dear() and not (recipe.shortcut and recipe.shortcut.shortlist)
        terms = [
            term
            for term in self.proposals
            if term.template not in used
            and (recipe.uses_beliefs() or not term.uses_beliefs("variable"))
            and (
                pays_for_supports
                or not self.arena.task.counts_work
                or not Recipe((term,)).is_dear()
            )
        ]
        rng, designs, losses = np.random.default_rng(self.arena.task.seed), [], []
        end = self.arena.spent + share * self.arena.budget
        count = int(
            np.clip(share * self.arena.budget / self.training.work / _POPULATION / 60, 2, 12)
        )
        while self.arena.spent < end:
            design = np.zeros((_POPULATION, len(terms)))
            for row in design[::2]:
                row[rng.choice(len(terms), 3, replace=False)] = rng.choice([-_NUDGE, _NUDGE], 3)
            design[1::2] = -design[::2]
            loss = self._losses([_with_terms(recipe, terms, row) for row in design], count)
            designs.append(design[::2])
            losses.append(loss[::2] - loss[1::2])
        design, loss = np.vstack(designs), np.concatenate(losses)
        precision = design.T @ design + 0.1 * np.eye(len(terms))
        slope = np.linalg.solve(precision, design.T @ loss)
        strength = (
            np.abs(slope) * np.sqrt(np.diag(precision)) / ((loss - design @ slope).std() + 1e-12)
        )
        chosen = [
            index
            for index in np.argsort(-strength.round(6), kind="stable")[:3]
            if strength[index] > 1.5
        ]
        return _with_terms(recipe, [terms[i] for i in chosen], -np.sign(slope[chosen]) * _NUDGE / 2)

    def _losses(self, recipes: list[Recipe], count: int) -> np.ndarray:
        """On the same fresh problems. The square root sees the tail, but is not ruled by it."""
        outcomes = self.arena.run(_heuristics(recipes), self.training, self.training.deal(count))
        self.training.work += 0.2 * (float(outcomes.works.mean()) - self.training.work)
        self.curve.append([round(self.arena.spent, 2), round(float(outcomes.costs.mean()), 2)])
        return np.sqrt(outcomes.costs).mean(axis=1)  # type: ignore[no-any-return]

    def _tune(self, recipe: Recipe, share: float) -> Recipe:
        self.arena.step = "Tuning exponents"
        start = np.array(recipe.exponents(), float)
        # CMA-ES needs two dimensions; a spare one costs nothing.
        search = CMA(
            np.append(start, 0),
            0.35,
            seed=self.arena.task.seed % 2**32,
            population_size=_POPULATION,
        )
        end, means = self.arena.spent + share * self.arena.budget, [start]
        while self.arena.spent < end and len(means) <= 150:
            count = max(int(share * self.arena.budget / self.training.work / _POPULATION / 30), 4)
            points = [search.ask() for _ in range(_POPULATION)]
            losses = self._losses([recipe.with_exponents(point) for point in points], count)
            search.tell(list(zip(points, losses.tolist(), strict=True)))
            means.append(search.mean[:-1].copy())
        # The mean wanders with the noise of each batch, so average where it has lately been.
        return recipe.with_exponents(np.mean(means[len(means) // 2 :], axis=0).tolist(), digits=1)

    def _switch(self, recipe: Recipe, share: float) -> Recipe:
        """Restarts, beliefs, values and stages. They act on the tail, so use larger problems."""
        self.arena.step = "Choosing restarts, values and stages"
        for options, part in ((_restart_options, 0.5), (self._other_options, 0.5)):
            recipes = list(dict.fromkeys([recipe, *options(recipe)]))
            recipe = recipes[
                self.arena.challenge(_heuristics(recipes), self.validation, share * part, 0.75)
            ]
        return recipe

    def _other_options(self, recipe: Recipe) -> Iterator[Recipe]:
        if recipe.uses_beliefs():
            for rounds, damping in ((1, 0), (2, 0), (6, 0), (6, 0.3), (12, 0.2)):
                yield replace(recipe, beliefs=Beliefs(rounds, damping))
        if self.arena.task.orders_values:
            yield from (replace(recipe, value=value) for value in VALUE_ORDERS)
        if recipe.value and recipe.restarts:
            yield replace(recipe, saves_phase=True)
            yield from (replace(recipe, value=(*recipe.value, each)) for each in VALUE_FACTORS)
        if self.arena.task.counts_work and recipe.is_dear():
            yield replace(recipe, shortcut=None)
            listed = recipe.shortcut.shortlist if recipe.shortcut else None
            shares = (0.7, 0.95) if listed else (0.9, 0.98)
            for order, share, warm_up in product(SHORTCUT_ORDERS, shares, (20, 100)):
                yield replace(recipe, shortcut=Shortcut("min", order, share, warm_up, listed))
        if cheap := recipe.shortcut:
            for length in (SHORTLIST // 2, SHORTLIST, 2 * SHORTLIST):
                yield replace(recipe, shortcut=replace(cheap, shortlist=length))

    def _simplify(self, recipe: Recipe, share: float) -> Recipe:
        """Drop a factor while the loss without it is within 1% or within the noise."""
        self.arena.step = "Simplifying"
        recipe = replace(recipe, variable=tuple(term for term in recipe.variable if term.power))
        rounds = 3
        for _ in range(rounds):
            terms = recipe.variable
            shorter = [
                replace(recipe, variable=terms[:i] + terms[i + 1 :]) for i in range(1, len(terms))
            ]
            shorter = [each for each in shorter if each.adapts() or not each.restarts]
            if not shorter:
                break
            count = int(share * self.arena.budget / rounds / len(terms) / self.training.work) + 4
            outcomes = self.arena.run(
                _heuristics([recipe, *shorter]), self.training, self.training.deal(count)
            )
            whole, *others = np.sqrt(outcomes.costs)
            best = int(np.argmin(np.mean(others, axis=1)))
            if evidence(others[best], 1.005 * whole) > 0.5:
                break
            recipe = shorter[best]
        return recipe


def _restart_options(recipe: Recipe) -> Iterator[Recipe]:
    yield replace(recipe, restarts=None)
    if not recipe.adapts():
        recipe = replace(recipe, variable=(*recipe.variable, Term("picks", 0.5)))
    for first, growth in ((1, 1.01), (1, 1.05), (1, 1.2), (10, 1.5), (200, 2)):
        yield replace(recipe, restarts=Restarts(first, growth, nogoods=True))


def _with_terms(recipe: Recipe, terms: Sequence[Term], powers: np.ndarray) -> Recipe:
    added = (replace(term, power=float(p)) for term, p in zip(terms, powers, strict=True) if p)
    return replace(recipe, variable=(*recipe.variable, *added))


def _heuristics(recipes: Sequence[Recipe]) -> list[Heuristic]:
    return [recipe.heuristic() for recipe in recipes]
