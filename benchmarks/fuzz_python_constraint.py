"""Random python-constraint models, solved by the stock solver and by `LearnedSolver`.

    python benchmarks/fuzz_python_constraint.py [--models 20000] [--first 0]

The models have every built-in constraint of the installed version, with floats, negative and
repeated values, repeated variables, shared constraint objects and functions that can raise. Every
method of `Problem` that solves is compared. It exits with status 1 if any differs.
"""

import argparse
import random
import sys
from collections import Counter

import constraint as pc

from acebridge_exporters.python_constraint import LearnedSolver

HEURISTICS = [
    "dom",
    "dom/wdeg+nogoods",
    "max: index; value max: value",
    "cacd+k-way+promise",
    "min: random; value max: belief",
]
POOLS = [
    range(5),
    range(1, 6),
    range(-3, 4),
    [0.1, 0.2, 0.3, 0.5, 0.6, 0.7],
    [-1.5, -0.1, 0, 0.25, 1, 2.5, 3],
]
STRINGS = ["{} + {} <= {}", "{} + {} == {}", "{} * {} >= {}", "{} * {} == {}", "{} != {}"]
STRINGS += ["{} == {}", "{} + {} + {} >= 2", "{} * {} <= 3", "{} - {} < 1", "{} + {} == 0.8"]
AGREEMENTS = ("the same solutions", "no solution in either", "the stock solver raises")


class Increasing(pc.Constraint):
    """A constraint of the user's own."""

    def __call__(self, variables, domains, assignments, forwardcheck=False):
        values = [assignments[each] for each in variables if each in assignments]
        return values == sorted(values)


def arithmetic(rng, kind, scope, domains):
    """A sum or product whose bound some assignment meets, since most others are trivial."""
    multipliers = None
    if "Sum" in kind and rng.random() < 0.5:
        multipliers = rng.choices(rng.choice([[1, 2, 3], [-2, -1, 0, 1, 2], [0.1, 0.5, 3]]), k=5)
    if kind.startswith("Variable"):
        extra = [[*multipliers[: len(scope) - 1], 1]] if multipliers else []
        return getattr(pc, kind)(scope[-1], scope[:-1], *extra)
    bound = 0 if "Sum" in kind else 1
    for name, multiplier in zip(scope, multipliers or [1] * 5, strict=False):
        value = rng.choice(domains[name])
        bound = bound + multiplier * value if "Sum" in kind else bound * value
    return getattr(pc, kind)(round(bound, 6), *([multipliers[: len(scope)]] if multipliers else []))


def constraint(rng, scope, domains, pool):
    kinds = [name for name in dir(pc) if name.endswith(("SumConstraint", "ProdConstraint"))]
    if rng.random() < 0.6:
        return arithmetic(rng, rng.choice(kinds), scope, domains)
    some = set(rng.sample(pool, 3))
    return rng.choice(
        [
            pc.AllDifferentConstraint(),
            pc.AllEqualConstraint(),
            pc.InSetConstraint(set(rng.sample(pool, 4))),
            pc.NotInSetConstraint({rng.choice(pool)}),
            pc.SomeInSetConstraint(some, rng.randint(0, 2), rng.random() < 0.5),
            pc.SomeNotInSetConstraint(some, rng.randint(0, 2), rng.random() < 0.5),
            pc.FunctionConstraint(lambda *values: values.count(pool[1]) < 2, assigned=False),
            Increasing(),
            lambda *values: sum(values) % 3 != 1,
            lambda *values: 1 / (values[0] - values[-1] + 2) < 1,
        ]
    )


def build(seed, solver=None):
    rng, model = random.Random(seed), pc.Problem(solver)
    names, pool = list("abcde"[: rng.randint(2, 5)]), list(rng.choice(POOLS))
    pick = rng.choices if rng.random() < 0.1 else rng.sample
    domains = {name: pick(pool, k=rng.randint(1, 4)) for name in names}
    for name, values in domains.items():
        model.addVariable(name, values)
    for _ in range(rng.randint(0, 3)):
        pick = rng.choices if rng.random() < 0.1 else rng.sample
        scope = pick(names, k=rng.randint(1 if rng.random() < 0.1 else 2, len(names)))
        rule = constraint(rng, scope, domains, pool)
        model.addConstraint(rule, scope)
        if rng.random() < 0.1:
            model.addConstraint(rule, rng.sample(scope, len(scope)))
    if hasattr(pc, "compile_to_constraints") and rng.random() < 0.3:
        model.addConstraint(rng.choice(STRINGS).format(*rng.sample(names, 2), rng.choice(names)))
    return model


def answers(make):
    """What each method gives on a new model. Only the order of the solutions is left out."""

    def rows(solutions):
        return sorted(repr(sorted(solution.items())) for solution in solutions)

    found = {"all": rows(make().getSolutions()), "iterated": rows(make().getSolutionIter())}
    first = make().getSolution()
    found["first"] = None if first is None else rows([first])[0] in found["all"]
    if hasattr(pc.Problem, "getSolutionsOrderedList"):
        for order in (None, ["a"], ["b", "a"]):
            found[f"list {order}"] = sorted(make().getSolutionsOrderedList(order))
        listed, places, size = make().getSolutionsAsListDict(validate=False)
        found["list and dict"] = sorted(listed), sorted(places), size
    return found


def outcome(seed):
    rng = random.Random(-seed)
    heuristic, propagation = rng.choice(HEURISTICS), rng.choice(["forward", "arc", "global"])
    try:
        expected = answers(lambda: build(seed))
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return "the stock solver raises"
    solver = LearnedSolver(heuristic, propagation=propagation, seed=seed)
    try:
        if answers(lambda: build(seed, solver)) != expected:
            return f"seed {seed} differs"
    except Exception as error:
        return f"seed {seed} raises {error!r}"
    return "the same solutions" if expected["all"] else "no solution in either"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--models", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    counts = Counter(map(outcome, range(arguments.first, arguments.first + arguments.models)))
    for text, count in counts.most_common():
        print(f"{count:7} {text}")
    sys.exit(not counts.keys() <= set(AGREEMENTS))


if __name__ == "__main__":
    main()
