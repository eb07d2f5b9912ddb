"""The travelling salesman in CP-SAT, with one Boolean for each arc."""

import math
import random
from itertools import permutations
from pathlib import Path

from ortools.sat.python import cp_model

SIZES = (20, 30, 45)


def distance(one, other):
    return int(math.dist(one, other) + 0.5)


def model_of(cities):
    model = cp_model.CpModel()
    arcs = [
        (i, j, model.new_bool_var(f"arc_{i}_{j}")) for i, j in permutations(range(len(cities)), 2)
    ]
    model.add_circuit(arcs)
    model.minimize(sum(distance(cities[i], cities[j]) * used for i, j, used in arcs))
    return model


def draw(size, seed=0):
    rng = random.Random(seed)
    return [(rng.randint(0, 1000), rng.randint(0, 1000)) for _ in range(size)]


def read(path):
    """A TSPLIB file of the type EUC_2D."""
    lines = Path(path).read_text().split("NODE_COORD_SECTION")[1].splitlines()
    return [(float(row[1]), float(row[2])) for row in map(str.split, lines) if len(row) == 3]


def build(size, seed=0):
    return model_of(draw(size, seed))
