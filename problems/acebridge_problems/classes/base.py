"""What all classes of generated problems share: parameters, options and seeded drawing."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from acebridge_problems import limits
from acebridge_problems.copies import random_generator
from acebridge_problems.errors import InputError
from acebridge_problems.problem import Problem

CountSolutions: TypeAlias = Callable[[Problem, int], int]
"""The number of solutions of a problem, counted no further than the given limit."""

# For each option, how far to count and the count that it asks for.
FILTERS = {"sat": (1, 1), "unsat": (1, 0), "unique": (2, 1), "several": (2, 2)}


def parameter(low: float, high: float = math.inf, **default: float) -> Any:
    """A field of a class, with the values that it may take."""
    return field(metadata={"low": low, "high": high}, **default)  # type: ignore[call-overload]


@dataclass(frozen=True, kw_only=True)
class ProblemClass(ABC):
    """A family of problems with its parameters. `str` gives the text that `parse_class` reads."""

    family: ClassVar[str]
    size_key: ClassVar[str] = "n"
    knob: ClassVar[str | None] = None
    """The parameter that moves kappa and leaves the size."""
    known_options: ClassVar[tuple[str, ...]] = ("planted", *FILTERS)

    options: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for entry in self.parameter_fields():
            object.__setattr__(self, entry.name, _checked(entry, getattr(self, entry.name)))
        for option in self.options:
            if option not in self.known_options:
                known = ", ".join(self.known_options)
                raise InputError(f"unknown option {option!r}; {self.family} takes {known}")
        options = tuple(option for option in self.known_options if option in self.options)
        object.__setattr__(self, "options", options)
        if len(filters := [option for option in options if option in FILTERS]) > 1:
            raise InputError(f"choose one of the options {' and '.join(filters)}")
        if "unsat" in options and self.planted:
            raise InputError("these problems are built around a solution, so none is unsat")
        self._check()

    @classmethod
    def parameter_fields(cls) -> list[Field[Any]]:
        return [entry for entry in fields(cls) if entry.metadata]

    @property
    def parameters(self) -> dict[str, float]:
        return {entry.name: getattr(self, entry.name) for entry in self.parameter_fields()}

    def __str__(self) -> str:
        return ",".join([f"{self.family}:{self._parameter_text()}", *self.options])

    @property
    def size(self) -> int:
        return int(self.parameters[self.size_key])

    @property
    def planted(self) -> bool:
        return "planted" in self.options

    @property
    @abstractmethod
    def kappa(self) -> float:
        """Constrainedness (Gent et al., 1996). The hardest problems lie near 1."""

    def with_parameter(self, key: str, value: float) -> Self:
        if key not in self.parameters:
            known = ", ".join(self.parameters)
            raise InputError(f"unknown parameter {key!r}; {self.family} takes {known}")
        change: dict[str, Any] = {key: value}
        return replace(self, **change)

    def resized(self, size: int) -> Self:
        """The same family at another size, about as constrained."""
        return self.with_parameter(self.size_key, size)

    def with_kappa(self, kappa: float) -> Self | None:
        """The class of this size whose kappa is nearest, or None if the family has no knob."""
        knob = self.knob
        if knob is None:
            return None
        loose, tight = self._knob_range()
        for _ in range(40):
            middle = (loose + tight) / 2
            if self.with_parameter(knob, middle).kappa < kappa:
                loose = middle
            else:
                tight = middle
        low, high = sorted(self._knob_range())
        nearby = [
            significant(value * nudge) for value in (loose, tight) for nudge in (0.999, 1.001)
        ]
        candidates = [self.with_parameter(knob, min(max(value, low), high)) for value in nearby]
        return min(candidates, key=lambda candidate: abs(candidate.kappa - kappa))

    def generate(
        self, seed: int | tuple[int, ...], count_solutions: CountSolutions | None = None
    ) -> Problem:
        """One problem, the same for the same seed. The options in FILTERS need the counter."""
        rng = random_generator(seed)
        wanted = next((option for option in self.options if option in FILTERS), None)
        if wanted is None or (wanted == "sat" and self.planted):
            problem = self._draw(rng)
        elif count_solutions is None:
            raise InputError(f"{self}: the option {wanted} needs a solver to count solutions")
        else:
            problem = self._draw_until(wanted, rng, count_solutions)
        label = ".".join(map(str, seed)) if isinstance(seed, tuple) else seed
        problem.name = f"{self}#{label}"
        problem.pairwise = True
        return problem

    def _draw_until(self, wanted: str, rng: np.random.Generator, count: CountSolutions) -> Problem:
        limit, solutions = FILTERS[wanted]
        advice = f"kappa is {self.kappa:.2f}, and solutions run out near 1"
        if solutions and not self.planted and self._log_solutions() < math.log(1e-9):
            raise InputError(f"{self}: almost no problem of this class has a solution ({advice})")
        attempts = drawn = 0
        while attempts < limits.ATTEMPTS and drawn < limits.CONSTRAINTS.most // 10:
            problem = self._draw(rng)
            problem.pairwise = True
            if min(count(problem, limit), limit) == solutions:
                return problem
            attempts += 1
            drawn += len(problem.constraints)
        raise InputError(f"{self}: none of {attempts} problems drawn was {wanted} ({advice})")

    @abstractmethod
    def _draw(self, rng: np.random.Generator) -> Problem: ...

    @abstractmethod
    def _check(self) -> None:
        """Raise InputError if the parameters do not fit together or pass a limit."""

    def _log_solutions(self) -> float:
        """The logarithm of the expected number of solutions, where it is known."""
        return math.inf

    def _knob_range(self) -> tuple[float, float]:
        """The loosest and the tightest setting of the knob."""
        return 0.0, 1.0

    def _parameter_text(self) -> str:
        return ",".join(f"{key}={number_text(value)}" for key, value in self.parameters.items())


def _checked(entry: Field[Any], value: Any) -> float:
    low, high = entry.metadata["low"], entry.metadata["high"]
    whole = entry.type is int
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (low <= number <= min(high, 1e15)) or (whole and not number.is_integer()):
        span = f"from {low:,} to {high:,}" if high < math.inf else f"of at least {low}"
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{entry.name} must be {kind} {span}, not {value!r}")
    return int(number) if whole else abs(number)


def number_text(value: float) -> str:
    text = np.format_float_positional(value, trim="-")
    return text[1:] if text.startswith("0.") else text


def significant(value: float) -> float:
    return float(f"{value:.4g}")


def nearest(value: float) -> int:
    """Halves round up, even where floating point puts them just below."""
    return math.floor(value + 0.5 + 1e-9)


def blank_problem(variables: int, values: int) -> Problem:
    return Problem(names=[f"x[{x}]" for x in range(variables)], domains=[range(values)] * variables)


def check_size(variables: int, values: int, constraints: float, cells: float = 0) -> None:
    limits.VARIABLES.check(variables, "the class")
    limits.DOMAIN_SIZE.check(values, "the class")
    limits.TOTAL_VALUES.check(variables * values, "the class")
    limits.CONSTRAINTS.check(constraints, "the class")
    limits.TABLE_CELLS.check(cells, "the class")
