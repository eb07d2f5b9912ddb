"""Vehicle routing in CP-SAT: any number of vehicles of one capacity, from the depot at node 0."""

import math
import random
import re
from itertools import permutations
from pathlib import Path

from ortools.sat.python import cp_model

SIZES = (15, 22, 30)


def distance(one, other):
    return int(math.dist(one, other) + 0.5)


def model_of(data):
    places, demands, capacity = data
    model = cp_model.CpModel()
    loads = [model.new_int_var(demand, capacity, f"load_{i}") for i, demand in enumerate(demands)]
    arcs = []
    for i, j in permutations(range(len(places)), 2):
        used = model.new_bool_var(f"arc_{i}_{j}")
        arcs.append((i, j, used))
        if i != 0 and j != 0:
            model.add(loads[j] >= loads[i] + demands[j]).only_enforce_if(used)
    model.add_multiple_circuit(arcs)
    model.minimize(sum(distance(places[i], places[j]) * used for i, j, used in arcs))
    return model


def draw(size, seed=0):
    """`size` customers, of whom a vehicle serves four to ten."""
    rng = random.Random(seed)
    places = [(rng.randint(0, 1000), rng.randint(0, 1000)) for _ in range(size + 1)]
    return places, [0, *(rng.randint(1, 100) for _ in range(size))], rng.randint(200, 500)


def read(path):
    """A CVRPLIB file of the type EUC_2D, whose first node is the depot."""
    header, coordinates, demands, _ = re.split(r"\w+_SECTION", Path(path).read_text())
    places = [(float(x), float(y)) for _, x, y in map(str.split, coordinates.strip().splitlines())]
    capacity = int(re.search(r"CAPACITY\s*:\s*(\d+)", header)[1])
    return places, [int(demand) for demand in demands.split()[1::2]], capacity


def build(size, seed=0):
    return model_of(draw(size, seed))
