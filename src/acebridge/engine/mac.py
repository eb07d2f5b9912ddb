"""Our own solver, `ace`."""

import json
from importlib.metadata import version

from acebridge.engine.default import default_turns
from acebridge.engine.network import network_of
from acebridge.engine.searches.turns import Turns
from acebridge.heuristic import Heuristic, parse_heuristic
from acebridge.heuristic.storage import to_document
from acebridge.kernel.registry import ENCODERS
from acebridge.kernel.state import State
from acebridge.solver import Abilities, Export, Native, Options, Run, Search
from acebridge_problems import InputError, Opaque, Problem


class Mac:
    name = "ace"
    abilities = Abilities(
        branchings=("binary", "k-way"),
        restarts=True,
        nogoods=True,
        constraints=ENCODERS.keys(),
        optimises=True,
        whole_search=True,
    )
    natives = ("dom", "dom/wdeg")

    def version(self) -> str:
        return version("acebridge")

    def read(self, model: object) -> Problem | None:
        return model if isinstance(model, Problem) else None

    def solve(self, problem: Problem, search: Search, options: Options) -> Run:
        if Opaque in set(map(type, problem.constraints)):
            kind = next(c.kind for c in problem.constraints if isinstance(c, Opaque))
            raise InputError(f"{problem.name}: only the model's own solver can enforce its {kind}")
        network = network_of(problem, options.propagation)
        if search == Native("default"):
            turns = Turns(network, options)
            return turns.run(default_turns(turns, network, options))
        heuristic = parse_heuristic(search.name) if isinstance(search, Native) else search
        run = solve_network(network, heuristic, options)
        for phase in heuristic.phases:
            if not len(network.source.having(phase.roles)):
                wanted, known = ", ".join(phase.roles), ", ".join(network.source.roles)
                run.adapted += (f"no variable has the role {wanted}; the roles are {known}",)
        return run

    def export(self, heuristic: Heuristic, request: Export) -> str:
        return json.dumps(to_document(heuristic), indent=2) + "\n"


SOLVER = Mac()


def solve_network(network: State, heuristic: Heuristic, options: Options) -> Run:
    turns = Turns(network, options)
    return turns.run(turns.of(heuristic))
