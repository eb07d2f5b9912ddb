"""Each variable's role, and its place among the variables of that role."""

import re
from collections import Counter, defaultdict

import numpy as np

from acebridge_problems.features.chains import Chains
from acebridge_problems.features.costs import Floats
from acebridge_problems.features.schedule import Schedule
from acebridge_problems.problem import Problem
from acebridge_problems.structure import Structure

_STEM = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"[0-9]{1,15}")


def role_names(problem: Problem, places: list[str]) -> list[str]:
    """The array, or else the place and the first word of the name, unless that word is unique."""
    stems = [found[0] if (found := _STEM.search(name)) else "" for name in problem.names]
    uses = Counter(stems)
    words = []
    for place, stem in zip(places, stems, strict=True):
        if uses[stem] == 1 or stem in ("", place) or place == "objective":
            words.append(place)
        else:
            words.append(stem if place == "other" else f"{place}_{stem}")
    for name, array in problem.arrays.items():
        for x in array.members:
            if x >= 0:
                words[x] = name
    return words


def places_of(
    problem: Problem, structure: Structure, chains: Chains, schedule: Schedule
) -> list[str]:
    """Where each variable occurs."""
    marked, precedences = structure.places, chains.precedences
    spans = [
        p for p in precedences if p.tight and p.before in schedule.starts and (p.lag or p.size)
    ]
    end_moments = {chains.moment(p.after) for p in spans}
    optional = [task for task in schedule.tasks if len(problem.domains[task.presence]) > 1]
    copies = {
        x for p in precedences if p.tight and p.condition is not None and not p.lag for x in p[:2]
    }
    everything = range(len(problem.names))
    # Where a variable occurs in several places, the first of these names it.
    found = {
        "objective": [problem.objective.variable] if problem.objective else [],
        "constant": [x for x in problem.auxiliary if len(problem.domains[x]) == 1],
        "alternative": [task.start for task in optional if task.start in copies],
        "start": schedule.starts,
        "end": [x for x in everything if chains.moment(x) in end_moments],
        "presence": [task.presence for task in optional],
        "size": [task.size for task in schedule.tasks]
        + [p.size for p in spans if p.size is not None],
        **{place: marked[place] for place in sorted(marked.keys() - {"defined", "condition"})},
        "condition": marked["condition"],
        "defined": marked["defined"] | problem.auxiliary,
    }
    places = ["other"] * len(problem.names)
    for place, variables in reversed(found.items()):
        for x in variables:
            places[x] = place
    return places


def coordinates(problem: Problem, roles: list[str]) -> Floats:
    """A row for each variable: its position, and its first and second index.

    Outside an array, the indices are the numbers in its name, and the position is its rank by them
    among the variables of its role.
    """
    peers = defaultdict(list)
    for x, (name, role) in enumerate(zip(problem.names, roles, strict=True)):
        peers[role].append((tuple(map(int, _NUMBER.findall(name))), x))
    rows: list[tuple[int, ...]] = [()] * len(roles)
    for members in peers.values():
        for position, (indices, x) in enumerate(sorted(members)):
            rows[x] = (position, *indices, 0, 0)[:3]
    table = np.array(rows, dtype=float).reshape(-1, 3)
    for array in problem.arrays.values():
        cells = np.array(array.members, dtype=np.int64)
        if len(positions := np.flatnonzero(cells >= 0)):
            axes = np.unravel_index(positions, (*array.shape, 1))
            table[cells[positions]] = np.column_stack([positions, *axes[:2]])
    return table
