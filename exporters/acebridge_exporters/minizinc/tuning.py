"""What learning may change: the settings of a static order, or the search of a user's model."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from acebridge.heuristic import Heuristic
from acebridge.solver import Native, Options, Step, Tuning, Validation
from acebridge.solving import own_search, search_for
from acebridge_exporters.hosting.runs import own_model
from acebridge_exporters.minizinc.annotation import NAME, settings_of
from acebridge_exporters.minizinc.own.flattening import backend_of, flattened
from acebridge_exporters.minizinc.own.search import ModelSearch
from acebridge_exporters.minizinc.own.source import read_source
from acebridge_exporters.minizinc.own.space import space_of
from acebridge_exporters.static_order import order_variants
from acebridge_problems import Problem


class MiniZincTuning(Tuning):
    def neighbours(self, heuristic: Heuristic, problem: Problem) -> Iterator[Heuristic]:
        if isinstance(search_for(heuristic, NAME), Native):
            return
        settings = settings_of(heuristic)
        for select in ("input_order", "first_fail", "dom_w_deg"):
            if select != settings.select:
                yield _changed(heuristic, select=select)
        if settings.select == "dom_w_deg":
            yield _changed(heuristic, restarts=not settings.restarts)
        yield from order_variants(heuristic, NAME)

    def validated(
        self, heuristic: Heuristic, validation: Validation, fallback: Heuristic | None
    ) -> Heuristic:
        """A static order does not adapt as search goes on, so it must know where it held."""
        if isinstance(search_for(heuristic, NAME), Native):
            return heuristic
        return _changed(heuristic, validated={"variables": validation.variables})

    def steps(self, problem: Problem, options: Options, time_limit: float | None) -> list[Step]:
        if not (model := own_model(problem, NAME)):
            return []
        source, backend = read_source(model.model), backend_of(options.parameters)
        space = space_of(source, backend)
        flat = flattened(source, model.data, backend, space.parts)

        def neighbours(
            step: Callable[[ModelSearch], Iterator[ModelSearch]], leader: Heuristic
        ) -> Iterator[Heuristic]:
            search = settings_of(leader).model or space.written
            return (as_heuristic(each) for each in step(search) if each != search)

        steps = space.steps(flat, time_limit is not None)
        return [Step(title, share, partial(neighbours, step)) for title, share, step in steps]

    def own_search(self, heuristic: Heuristic) -> str:
        if not (search := settings_of(heuristic).model):
            return ""
        annotations = search.annotations(lambda number: f"<part {number + 1} of the model's own>")
        return " ".join(" :: ".join(annotations).split()).replace("([ ", "([") or "no annotation"

    def caveats(self, heuristic: Heuristic) -> list[str]:
        search = settings_of(heuristic).model
        if search and search.lns:
            return [
                "It is a large-neighbourhood search, which needs a time limit and proves nothing."
            ]
        return []


def as_heuristic(search: ModelSearch) -> Heuristic:
    """On any other model or solver, it is a safe classic."""
    data = asdict(search)
    data["phases"] = list(data["phases"])
    return replace(own_search(NAME, "default"), name="", settings={NAME: {"model": data}})


def _changed(heuristic: Heuristic, **changes: Any) -> Heuristic:
    own = {**heuristic.settings.get(NAME, {}), **changes}
    return replace(heuristic, settings={**heuristic.settings, NAME: own})
