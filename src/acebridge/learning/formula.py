"""What screening tunes: products of powers of metrics, and a few switches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from acebridge.engine.program import HISTORY, program_fields
from acebridge.heuristic import Advisor, Beliefs, Group, Heuristic, Restarts, Shortcut, Stage


@dataclass(frozen=True)
class Term:
    """A factor that is positive wherever it matters, with `{}` for each inner exponent."""

    template: str
    power: float = 1.0
    inner: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"({self.template.format(*self.inner)})**{self.power}"


Product = tuple[Term, ...]


@dataclass(frozen=True)
class Formula:
    """The largest product wins. Its scale is free, so the first term's power is never tuned."""

    variable: Product
    value: Product = ()
    restarts: Restarts | None = None
    beliefs: Beliefs = Beliefs()  # noqa: RUF009
    saves_phase: bool = False
    shortcut: Shortcut | None = None

    def heuristic(self) -> Heuristic:
        phase = ((Advisor("max", "saved"),),) if self.saves_phase else ()
        return Heuristic(
            (Stage(_groups(self.variable), phase + _groups(self.value)),),
            "random" if self.restarts else "lexical",
            restarts=self.restarts,
            beliefs=self.beliefs,
            shortcut=self.shortcut,
        )

    def uses_beliefs(self) -> bool:
        return any("beliefs" in metric.needs for metric in self.heuristic().metrics())

    def is_expensive(self) -> bool:
        """Whether each node counts supports all over the problem."""
        program = program_fields(Formula(self.variable).heuristic())
        return self.uses_beliefs() or "needs_densities" in program

    def adapts(self) -> bool:
        """Whether a restart would find its variable order changed."""
        metrics = Formula(self.variable).heuristic().metrics()
        return any(metric.ages or HISTORY.intersection(metric.needs) for metric in metrics)

    def exponents(self) -> list[float]:
        return [
            exponent
            for terms in (self.variable, self.value)
            for place, term in enumerate(terms)
            for exponent in ((term.power, *term.inner) if place else term.inner)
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
