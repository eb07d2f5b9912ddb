"""A metric is one decorated function. Its name is a word of the expression language."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypeVar

from acebridge.kernel.marks import compiled, inline

F = TypeVar("F", bound=Callable[..., float])
Subject: TypeAlias = Literal["variable", "value"]


@dataclass(frozen=True)
class Metric:
    name: str
    subject: Subject
    function: Callable[..., float]
    needs: tuple[str, ...]
    reach: int
    ages: bool

    @property
    def about(self) -> str:
        return " ".join((self.function.__doc__ or "").split())


METRICS: list[Metric] = []


def metric(
    *needs: str, reach: int = 0, ages: bool = False, name: str | None = None
) -> Callable[[F], F]:
    """Register a function of `(s, x)` as a variable metric, or of `(s, x, a)` as a value metric.

    `needs` names the `Program.needs_*` flags that it relies on. `reach` is 1 if it reads the
    domains of x's neighbours. `ages` says that a failure anywhere can change it. The docstring
    is what users see.
    """

    def register(function: F) -> F:
        subject: Subject = "variable" if function.__code__.co_argcount == 2 else "value"
        METRICS.append(Metric(name or function.__name__, subject, function, needs, reach, ages))
        return inline(function)

    return register


def build_dispatcher() -> Callable[..., None]:
    """The function `measure`: one branch a metric, each with its own loop."""
    lines = ["def measure(s, metric, owners, subjects, count, out):"]
    namespace: dict[str, Any] = {"__name__": __name__}
    for index, each in enumerate(METRICS):
        namespace[f"metric_{index}"] = each.function
        arguments = "s, subjects[i]" if each.subject == "variable" else "s, owners[i], subjects[i]"
        lines += [
            f"    if metric == {index}:",
            "        for i in range(count):",
            f"            s.registers[out + i] = metric_{index}({arguments})",
            "        return",
        ]
    exec("\n".join(lines), namespace)
    return compiled(namespace["measure"])
