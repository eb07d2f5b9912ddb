"""Compare answers with those of untouched CP-SAT, on random models of every kind of constraint.

python -m benchmarks.cp_sat_fuzz apply --models 100000
python -m benchmarks.cp_sat_fuzz solver --models 100000
python -m benchmarks.cp_sat_fuzz parameters cp_model_presolve=false symmetry_level=3

`apply` tests `cp_sat.apply` with all that a heuristic may set, and `solver` tests our own solver.
`parameters` forces the given parameters, to find the kinds on which they are safe; without any, it
forces all listed ones on their listed kinds. Each fault is shrunk to the fewest constraints and
parameters that still show it. The status is 1 if there was any.
"""

import argparse
import copy
import json
import random
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

from benchmarks.cp_sat_fuzz import checks
from benchmarks.cp_sat_fuzz.isolation import outcomes
from benchmarks.cp_sat_fuzz.models import KINDS, as_model, random_model
from google.protobuf import text_format

from acebridge.engine.start import load_kernel
from acebridge_exporters.cp_sat.safety import ORDERABLE, SAFE, kinds_of

EVERY_PARAMETER = {name: list(values) for name, values in SAFE.items()}
_BRANCHINGS = [*SAFE["search_branching"], "FIXED_SEARCH", "PARTIAL_FIXED_SEARCH"]
_BATCH = 1000
_SHOWN = 30
"""Faults of one outcome that are shrunk and printed. The rest are only counted."""


def draw_case(seed, forced, kinds=KINDS, without=frozenset(), listed=False):
    """Each of `forced` is set on half of the models, or on all if it is the only one.

    With `listed`, the model has only kinds on which its parameters are listed as safe.
    """
    rng = random.Random(f"parameters {seed}")
    chance = 0.5 if len(forced) > 1 else 1
    parameters = {name: rng.choice(each) for name, each in forced.items() if rng.random() < chance}
    lists = [SAFE.get(name, {}).get(value, ORDERABLE) for name, value in parameters.items()]
    safe = ORDERABLE.intersection(*lists)

    def wanted(message):
        own = kinds_of(message)
        return own.isdisjoint(without) and (own <= safe or not listed)

    drawn = [kind for kind in kinds if kind in safe or not listed]
    return checks.Case(seed, random_model(seed, drawn, wanted), parameters)


def _simpler(case):
    for name in case.parameters:
        yield replace(case, parameters={k: v for k, v in case.parameters.items() if k != name})
    for index in reversed(range(len(case.message.constraints))):
        for part in ("constraint", "enforcement_literal"):
            message = copy.deepcopy(case.message)
            message.constraints[index].ClearField(part)
            yield replace(case, message=message)
    for part in ("solution_hint", "assumptions", "objective", "floating_point_objective"):
        message = copy.deepcopy(case.message)
        message.ClearField(part)
        yield replace(case, message=message)


def shrunk(check, case, outcome):
    while True:
        valid = [c for c in _simpler(case) if c != case and not as_model(c.message).validate()]
        simpler = next((c for c, result in outcomes(check, valid) if result == outcome), None)
        if simpler is None:
            return case
        case = simpler


def fuzz(check, draw, seeds, harmless, show=False):
    """How often each outcome came about. All but the `harmless` ones are printed."""
    counts = Counter()
    for first in range(0, len(seeds), _BATCH):
        for case, outcome in outcomes(check, list(map(draw, seeds[first : first + _BATCH]))):
            counts[outcome] += 1
            if outcome not in harmless and counts[outcome] <= _SHOWN:
                small = shrunk(check, case, outcome)
                kinds = ", ".join(sorted(kinds_of(small.message)))
                print(f"seed {case.seed}: {outcome} on {kinds} {small.parameters}", flush=True)
                if show:
                    print(text_format.MessageToString(small.message, True, True, True), flush=True)
        if counts.total() % (10 * _BATCH) == 0:
            print(f"after {counts.total()} models: {dict(counts)}", flush=True)
    return counts


def _parameter(text):
    name, _, value = text.partition("=")
    with suppress(ValueError):
        value = json.loads(value)
    return name, value


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mode", choices=["apply", "solver", "parameters"])
    parser.add_argument("parameters", nargs="*", type=_parameter, metavar="NAME=VALUE")
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kinds", nargs="+", default=KINDS, choices=KINDS, metavar="KIND")
    parser.add_argument("--without", nargs="+", default=[], help='such as "enforced int_mod"')
    parser.add_argument("--solver", default="ace")
    parser.add_argument("--show", action="store_true", help="print each model that differs")
    arguments = parser.parse_args()
    forced = {}
    for name, value in arguments.parameters:
        forced.setdefault(name, []).append(value)
    listed = arguments.mode == "parameters" and not forced
    check, forced = {
        "apply": (checks.check_apply, forced or EVERY_PARAMETER),
        "solver": (partial(checks.check_solver, solver=arguments.solver), {}),
        "parameters": (
            checks.check_parameters,
            forced or EVERY_PARAMETER | {"search_branching": _BRANCHINGS},
        ),
    }[arguments.mode]
    if arguments.mode != "parameters":
        load_kernel()  # once, and not in every child
    draw = partial(
        draw_case, forced=forced, kinds=arguments.kinds, without=arguments.without, listed=listed
    )
    seeds = range(arguments.first, arguments.first + arguments.models)
    harmless = {checks.SAME, checks.UNFINISHED, checks.PLAIN_ABORTS}
    if arguments.mode == "solver":  # steering must not change even a wrong answer
        harmless.add(checks.PLAIN_WRONG)
    counts = fuzz(check, draw, seeds, harmless, arguments.show)
    for outcome, count in counts.most_common():
        print(f"{count:>7} {outcome}")
    sys.exit(not counts.keys() <= harmless)


if __name__ == "__main__":
    main()
