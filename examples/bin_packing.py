"""Bin packing in CP-SAT, with one Boolean for each item and bin."""

import math
import random

from ortools.sat.python import cp_model

SIZES = (20, 30, 45)
CAPACITY = 150


def model_of(weights):
    # In a packing that cannot be merged, at most one bin is half empty.
    bins = range(min(len(weights), math.ceil(2 * sum(weights) / CAPACITY)))
    model = cp_model.CpModel()
    packed = [[model.new_bool_var(f"item{i}_bin{b}") for b in bins] for i in range(len(weights))]
    used = [model.new_bool_var(f"used{b}") for b in bins]
    for item in packed:
        model.add_exactly_one(item)
    for b in bins:
        load = sum(weight * item[b] for weight, item in zip(weights, packed, strict=True))
        model.add(load <= CAPACITY * used[b])
    model.minimize(sum(used))
    return model


def draw(size, seed=0):
    rng = random.Random(seed)
    return [rng.randint(20, 100) for _ in range(size)]


def build(size, seed=0):
    return model_of(draw(size, seed))
