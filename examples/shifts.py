"""Shift scheduling in CP-SAT: cover four weeks of demand, at the least cost in staff's wishes."""

import random

from ortools.sat.python import cp_model

SIZES = (6, 10, 15)
DAYS = 28
OFF, EARLY, LATE, NIGHT = SHIFTS = range(4)
TOO_LITTLE_REST = [(LATE, EARLY), (NIGHT, EARLY), (NIGHT, LATE)]
MOST_IN_A_ROW, MOST_DAYS, MOST_NIGHTS = 5, 20, 7
SHORTAGE_COST, LONE_DAY_OFF_COST = 30, 4


def model_of(data):
    """`dislike[e][d][s]` is the cost of giving a shift, and `demand[d][s]` the staff needed."""
    dislike, demand = data
    staff, days = range(len(dislike)), range(DAYS)
    model = cp_model.CpModel()
    works = {
        (e, d, s): model.new_bool_var(f"works_{e}_{d}_{s}")
        for e in staff
        for d in days
        for s in SHIFTS
    }
    costs = [dislike[e][d][s] * given for (e, d, s), given in works.items()]
    for e in staff:
        for d in days:
            model.add_exactly_one(works[e, d, s] for s in SHIFTS)
        for d in days[1:]:
            for before, after in TOO_LITTLE_REST:
                model.add_bool_or([~works[e, d - 1, before], ~works[e, d, after]])
        for d in days[MOST_IN_A_ROW:]:
            model.add_bool_or(works[e, d - back, OFF] for back in range(MOST_IN_A_ROW + 1))
        model.add(sum(works[e, d, OFF] for d in days) >= DAYS - MOST_DAYS)
        model.add(sum(works[e, d, NIGHT] for d in days) <= MOST_NIGHTS)

        # People prefer their days off together.
        for d in days[1:-1]:
            lone = model.new_bool_var(f"lone_{e}_{d}")
            model.add_bool_or([works[e, d - 1, OFF], ~works[e, d, OFF], works[e, d + 1, OFF], lone])
            costs.append(LONE_DAY_OFF_COST * lone)

    for d in days:
        for s in (EARLY, LATE, NIGHT):
            short = model.new_int_var(0, demand[d][s], f"short_{d}_{s}")
            model.add(sum(works[e, d, s] for e in staff) + short >= demand[d][s])
            costs.append(SHORTAGE_COST * short)
    model.minimize(sum(costs))
    return model


def draw(size, seed=0):
    """`size` employees, who have to work on about two days in three."""
    rng = random.Random(seed)
    dislike = [
        [[0, *(rng.randint(0, 9) for _ in range(3))] for _ in range(DAYS)] for _ in range(size)
    ]
    shares = (0, 0.27, 0.24, 0.15)
    demand = [
        [round(size * share * rng.uniform(0.8, 1.2)) for share in shares] for _ in range(DAYS)
    ]
    return dislike, demand


def build(size, seed=0):
    return model_of(draw(size, seed))
