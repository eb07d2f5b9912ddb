"""The eight optimisation examples in CP-SAT: what is learned on small ones, run on large ones.

    python -m benchmarks.quality INSTANCES --folder DIR [--family NAME]... [--short]

INSTANCES has `best.csv` and a folder `large` for each of job-shop, flexible-job-shop, rcpsp, tsp
and cvrp. DIR keeps each heuristic as FAMILY-SEED.json, and each run in runs.jsonl; what is there
is not made again. `--learn-only` stops after the heuristics.

A run's clock starts before `cp_sat.apply` or the greedy rule, and a solution counts from when
CP-SAT reports it. The baselines' parameters are the best of PARAMETERS and of the learned ones, on
a large instance that is not among those tested. Completing the greedy rule's hint is not charged.
"""

import argparse
import csv
import hashlib
import time
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks.examples import table
from benchmarks.greedy import RULES, completed
from ortools.sat.python import cp_model

import acebridge
from acebridge.engine.start import load_kernel
from acebridge.evaluation.store import Store
from acebridge.installation import code_digest
from acebridge.quality import gap, primal_integral
from acebridge_exporters import cp_sat
from acebridge_exporters.cp_sat.parameters import parameter_text
from acebridge_exporters.cp_sat.plan import BARE, plan_of

LARGE = {"bin_packing": 150, "setup_times": 60, "shifts": 48}
"""The size of the families that have no public files."""
LEARNED_ON = {"job_shop": (6, 10, 15)}
"""Where an example's own SIZES are meant for proofs."""
UNSEEN = 10**6
"""The first seed of the large random instances."""
PARAMETERS = {
    "default": {},
    "bare": BARE,
    "no LP or probing": {"linearization_level": 0, "cp_model_probing_level": 0},
    "full LP": {"linearization_level": 2},
    "full LP, no presolve": BARE | {"linearization_level": 2},
    "interleaved, with LNS": {"interleave_search": True},
}
TARGETS = {
    "default": ("learned", 1 / 3, 1 / 2),
    "default, 8 workers": ("learned, 8 workers", 1 / 2, 2 / 3),
    "parameters": ("learned", 1 / 2, 2 / 3),
    "greedy hint": ("learned", 0.8, 0.8),
}
"""For each baseline: what meets it, and the wanted ratios of primal integral and final gap."""
SHIFT = 0.005


class Improvements(cp_model.CpSolverSolutionCallback):
    def __init__(self, began):
        super().__init__()
        self.began, self.found = began, []

    def on_solution_callback(self):
        self.found.append((time.perf_counter() - self.began, self.objective_value))


def timed(model, seconds, workers=1, parameters=None, heuristic=None, hint=None):
    """One run, as a user would make it. `hint` is the values, and the seconds that they took."""
    model, solver, spent = model.clone(), cp_model.CpSolver(), 0
    if hint:
        values, spent = hint
        model.proto.solution_hint.vars.extend(range(len(values)))
        model.proto.solution_hint.values.extend(values)
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = workers, seconds
    solver.parameters.merge_text_format(parameter_text(parameters or {}))
    began = time.perf_counter() - spent
    if heuristic:
        cp_sat.apply(heuristic, model, solver)
    solver.parameters.max_time_in_seconds = max(seconds - (time.perf_counter() - began), 0)
    listener = Improvements(began)
    status = solver.solve(model, listener)
    if status in (cp_model.INFEASIBLE, cp_model.MODEL_INVALID):
        raise RuntimeError(f"CP-SAT says {solver.status_name(status)}")
    found = [each for each in listener.found if each[0] <= seconds]
    took = time.perf_counter() - began
    return {"found": found, "seconds": took, "proved": status == cp_model.OPTIMAL}


class Family:
    def __init__(self, name, arguments):
        self.name, self.arguments, self.example = name, arguments, import_module(f"examples.{name}")
        self.store = Store(arguments.folder / "runs.jsonl")
        self.model, self.hint = cache(self._model), cache(self._hint)

    def learned(self, seed):
        path = self.arguments.folder / f"{self.name}-{seed}.json"
        if not path.exists():
            sizes = LEARNED_ON.get(self.name, self.example.SIZES)
            acebridge.learn(
                acebridge.Builder(self.example.build, sizes),
                "cp-sat",
                objective="quality",
                time_limit=self.arguments.seconds,
                effort=self.arguments.effort,
                seed=seed,
                workers=self.arguments.workers,
                parameters={"num_workers": 1},
            ).save(path)
        return acebridge.Heuristic.load(path)

    def instances(self):
        """The one to choose parameters on, and those to test on, spread evenly over the files."""
        count = self.arguments.instances
        if self.name in LARGE:
            return UNSEEN, [UNSEEN + 1 + i for i in range(count)]
        folder = Path(self.name.replace("_", "-"), "large")
        files = sorted(
            (folder / p.name).as_posix() for p in (self.arguments.root / folder).iterdir()
        )
        spare = files.pop(len(files) // 2)
        count = min(count, len(files))
        return spare, [files[(2 * i + 1) * len(files) // (2 * count)] for i in range(count)]

    def data(self, instance):
        if self.name in LARGE:
            return self.example.draw(LARGE[self.name], instance)
        return self.example.read(self.arguments.root / instance)

    def _model(self, instance):
        return self.example.model_of(self.data(instance))

    def _hint(self, instance):
        data, began = self.data(instance), time.perf_counter()
        decisions = RULES[self.name](data)
        spent = time.perf_counter() - began
        return completed(self.model(instance), decisions)[0], spent

    def run(self, instance, seconds, greedy=False, **how):
        code = code_digest() if "heuristic" in how else ""
        described = repr((self.name, instance, seconds, greedy, how, code))
        key = hashlib.sha256(described.encode()).hexdigest()[:32]
        if not self.store.get(key):
            hint = self.hint(instance) if greedy else None
            run = timed(self.model(instance), seconds, hint=hint, **how)
            self.store.add([{"key": key, "run": run, "of": described[:200]}])
        return self.store.get(key)

    def best_parameters(self, instance, greedy):
        seconds = self.arguments.choosing_seconds or self.arguments.seconds
        sets = PARAMETERS | {"those learned": dict(plan_of(self.learned(0)).parameters)}
        runs = {name: self.run(instance, seconds, greedy, parameters=sets[name]) for name in sets}
        best = self.best(instance, runs.values())
        chosen = min(runs, key=lambda name: primal_integral(runs[name]["found"], best, seconds))
        return chosen, sets[chosen]

    def best(self, instance, runs):
        """The published value, unless a run beats it. All eight examples minimise."""
        found = [objective for run in runs for _, objective in run["found"]]
        published = [self.arguments.published[instance]] if self.name not in LARGE else []
        return min(found + published, default=0)

    def results(self):
        """By arm and learning seed, a run for each instance. Also what the baselines chose."""
        spare, instances = self.instances()
        arms, chosen = {("default", 0): {}}, {}
        for baseline in self.arguments.baseline:
            if baseline in ("parameters", "greedy hint"):
                greedy = baseline == "greedy hint"
                chosen[baseline], parameters = self.best_parameters(spare, greedy)
                arms[baseline, 0] = {"greedy": greedy, "parameters": parameters}
        for seed in range(self.arguments.learning_seeds):
            arms["learned", seed] = {"heuristic": self.learned(seed)}
        if "default, 8 workers" in self.arguments.baseline:
            arms["default, 8 workers", 0] = {"workers": 8}
            arms["learned, 8 workers", 0] = {"workers": 8, "heuristic": self.learned(0)}
        results, seconds = {arm: [] for arm in arms}, self.arguments.seconds
        for instance in instances:
            runs = {arm: self.run(instance, seconds, **how) for arm, how in arms.items()}
            best = self.best(instance, runs.values())
            for arm, run in runs.items():
                final = min((objective for _, objective in run["found"]), default=None)
                integral = primal_integral(run["found"], best, seconds)
                results[arm].append(run | {"integral": integral, "gap": gap(final, best)})
        return results, chosen


def mean(results, arm, figure):
    """Over the instances, and over the learning seeds."""
    return fmean(run[figure] for (name, _), runs in results.items() if name == arm for run in runs)


def family_rows(families):
    for name, (results, chosen, _) in families.items():
        cells = [name]
        for arm in dict.fromkeys(arm for arm, _ in results):
            figures = f"{mean(results, arm, 'integral'):.1%} / {mean(results, arm, 'gap'):.1%}"
            cells.append(f"{figures} ({chosen[arm]})" if arm in chosen else figures)
        yield cells


def ratio_rows(families, baselines):
    for baseline in baselines:
        ours, *wanted = TARGETS[baseline]
        cells = [baseline]
        for figure, target in zip(("integral", "gap"), wanted, strict=True):
            ratio = geometric_mean(
                (mean(results, ours, figure) + SHIFT) / (mean(results, baseline, figure) + SHIFT)
                for results, _, _ in families.values()
            )
            cells.append(f"{ratio:.2f} ({target:.2f})")
        yield cells


def safety_rows(families):
    for name, (results, _, heuristics) in families.items():
        default = results["default", 0]
        learned = [runs for (arm, _), runs in results.items() if arm == "learned"]
        worst = max(fmean(run["gap"] for run in runs) for runs in learned)
        pairs = [pair for runs in learned for pair in zip(default, runs, strict=True)]
        proved = [(theirs, ours) for theirs, ours in pairs if theirs["proved"]]
        late = sum(not b["proved"] or b["seconds"] > 1.1 * a["seconds"] + 0.1 for a, b in proved)
        yield [
            name,
            f"{100 * (worst - mean(results, 'default', 'gap')):+.1f}",
            sum(bool(theirs["found"]) and not ours["found"] for theirs, ours in pairs),
            f"{late} of {len(proved)}",
            f"{sum('own search' not in h.provenance for h in heuristics)} of {len(heuristics)}",
        ]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("root", metavar="INSTANCES", type=Path)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--family", action="append", choices=RULES)
    parser.add_argument("--baseline", action="append", choices=TARGETS)
    parser.add_argument("--instances", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--choosing-seconds", type=float, help="for each set of parameters")
    parser.add_argument("--learning-seeds", type=int, default=3)
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--workers", type=int, help="for learning")
    parser.add_argument("--learn-only", action="store_true")
    parser.add_argument("--short", action="store_true", help="about 16 minutes of one core")
    if parser.parse_known_args()[0].short:
        parser.set_defaults(instances=2, choosing_seconds=2.5, learning_seeds=1)
    arguments = parser.parse_args()
    usual = [name for name in TARGETS if not (arguments.short and "workers" in name)]
    arguments.baseline = arguments.baseline or usual
    with open(arguments.root / "best.csv", newline="") as file:
        arguments.published = {row["file"]: float(row["best"]) for row in csv.DictReader(file)}
    return arguments


def main():
    arguments = parse_arguments()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    warnings.filterwarnings("ignore", "cp_sat.apply")
    load_kernel()
    families = {}
    for name in arguments.family or RULES:
        family = Family(name, arguments)
        heuristics = [family.learned(seed) for seed in range(arguments.learning_seeds)]
        if not arguments.learn_only:
            families[name] = (*family.results(), heuristics)
    if not families:
        return
    arms = dict.fromkeys(arm for arm, _ in families[name][0])
    print(f"Mean primal integral / final gap of {arguments.instances} instances", end=" ")
    choosing = arguments.choosing_seconds or arguments.seconds
    print(f"in {arguments.seconds:g} s. Parameters were chosen on runs of {choosing:g} s.\n")
    table(["family", *arms], family_rows(families))
    print("\nOurs over the baseline's: the geometric mean over the families (and the target).\n")
    table(["against", "primal integral", "final gap"], ratio_rows(families, arguments.baseline))
    print("\nAgainst the default with one worker.\n")
    header = ["family", "gap, worst seed, in points", "solutions lacking", "proofs late", "a rule"]
    table(header, safety_rows(families))


if __name__ == "__main__":
    main()
