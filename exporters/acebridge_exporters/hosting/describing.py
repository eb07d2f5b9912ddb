"""A user's model that cannot be inspected, as a Problem that learning and comparing can take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from acebridge.solver import Run
from acebridge_exporters.hosting.host import Report, SearchingHost
from acebridge_exporters.hosting.probing import check_description, probed
from acebridge_problems import InputError, Origin, Problem
from acebridge_problems.constraints.table import FALSE


@dataclass(frozen=True)
class Model:
    """`Origin.model`. It keeps the `owner` of the variables alive."""

    owner: object
    variables: list[Any]
    description: Problem | None
    """The user's. Without one each run probes, as their own would."""
    listed: list[int]
    """The variables that the Problem has. Probing leaves out those beyond our integers."""

    def finish(self, run: Run) -> Run:
        run.values = run.values and [run.values[x] for x in self.listed]
        return run


def described(
    solver: str,
    owner: object,
    variables: list[Any],
    description: Problem | None,
    probe: Callable[[], tuple[Problem, list[int]] | None],
) -> Problem:
    """`probe` gives `probe_root` of the model, or None if propagation refutes it."""
    if description is not None:
        check_description(description, len(variables))
        if len(description.names) != len(variables):
            raise InputError("give a variable for each of the description's, auxiliary ones too")
        problem, listed = description, list(range(len(variables)))
    else:
        problem, listed = probe() or (Problem("model", constraints=[FALSE]), [])
    model = Model(owner, variables, description, listed)
    return replace(problem, origin=Origin(solver, model, complete=False))


def probe_root(host: SearchingHost) -> tuple[Problem, list[int]]:
    domains = host.domains()
    whole = probed(host, domains, Report(""))
    listed = [x for x, own in enumerate(domains) if own]
    place = {x: index for index, x in enumerate(listed)}
    constraints = [replace(c, scope=tuple(place[x] for x in c.scope)) for c in whole.constraints]
    names, kept = [whole.names[x] for x in listed], [whole.domains[x] for x in listed]
    return Problem(whole.name, names, kept, constraints), listed


def is_list_of(model: object, module: Any, kind: str) -> bool:
    """Whether `model` is a list of the variables of a solver, which may not have been imported."""
    if module is None or not isinstance(model, list | tuple) or not model:
        return False
    return all(isinstance(each, getattr(module, kind)) for each in model)
