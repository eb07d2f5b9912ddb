"""Learned search annotations against their authors', on a clone of MiniZinc/minizinc-benchmarks.

    python benchmarks/minizinc_models.py CLONE [optimisation | satisfaction | writing]
        [--models rcpsp tpp] [--effort 1] [--seconds 5] [--out FOLDER]

Each model's data files are sorted by size. Learning takes six from below the 60th percentile, and
the test three from above the 75th. Each model is then run by plain `minizinc`, with Gecode and a
limit on the solver's time, since flattening is the same for all. A gap is measured from the best of
the three searches. The fixed LNS is dom_w_deg on all arrays, keeping 80% of the first.

`writing` reads every model of the clone with its smallest data, writes it back with another
annotation, and compares the two where both finish.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, geometric_mean

import acebridge
from acebridge.quality import gap
from acebridge_exporters.minizinc.own.arrays import searchable_arrays
from acebridge_exporters.minizinc.own.flattening import backend_of, solver_option
from acebridge_exporters.minizinc.own.source import read_source
from acebridge_problems import InputError

MODELS = {
    "optimisation": [
        "rcpsp/rcpsp",
        "open_stacks/open_stacks_01",
        "talent_scheduling/talent_scheduling",
        "tpp/tpp",
        "prize-collecting/pc",
        "gbac/gbac",
        "celar/celar",
        "jobshop/jobshop",
        "steelmillslab/steelmillslab",
        "vrp/vrp",
    ],
    "satisfaction": [
        "costas-array/CostasArray",
        "black-hole/black-hole",
        "nonogram/non",
        "solbat/sb",
        "nmseq/nmseq",
    ],
}


def data_files(model):
    return sorted(model.parent.rglob("*.dzn"), key=lambda path: (path.stat().st_size, path.name))


def spread(files, low, high, count):
    """Evenly spaced files between two quantiles."""
    last = len(files) - 1
    places = (round(last * (low + (high - low) * i / (count - 1))) for i in range(count))
    return [files[place] for place in dict.fromkeys(places)]


def plain_run(solver, model, data, seconds):
    """The objective, the failures, and "sat", "unsat" or "unknown". None if it does not compile."""
    command = ["minizinc", "--solver", solver, "--solver-time-limit", str(int(1000 * seconds))]
    command += ["--output-mode", "json", "--output-objective", "--statistics", model, *data]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds + 60)
    except subprocess.TimeoutExpired:
        return None, 0, "unknown"
    if done.returncode:
        return None
    objectives = re.findall(r'"_objective" : (\S+?),?\n', done.stdout)
    failures = re.findall(r"mzn-stat: failures=(\d+)", done.stdout)
    status = "unsat" if "=UNSATISFIABLE=" in done.stdout else "unknown"
    if "\n==========" in done.stdout or ("\n----------" in done.stdout and not objectives):
        status = "sat"
    return json.loads(objectives[-1]) if objectives else None, int((failures or [0])[-1]), status


def learned(model, arguments):
    """The exported model, and the files to test it on."""
    files, began = data_files(model), time.perf_counter()
    training = spread(files, 0.15, 0.6, 6)
    heuristic = acebridge.learn(
        [model, *training], "minizinc", time_limit=arguments.seconds, effort=arguments.effort
    )
    acebridge.export(heuristic, "minizinc", out := arguments.out / model.name, model)
    print(f"{model.parent.name}, learned in {time.perf_counter() - began:.0f} s: {heuristic}")
    return out, [each for each in spread(files, 0.76, 0.96, 3) if each not in training]


def fixed_lns(model, folder):
    source = read_source(model)
    arrays = searchable_arrays(source)
    phases = ", ".join(f"{a.kind}_search({a.variables}, dom_w_deg, indomain_min)" for a in arrays)
    lns = f"restart_luby(100) :: relax_and_reconstruct({arrays[0].variables}, 80)"
    (path := folder / f"fixed-{model.name}").write_text(
        source.with_annotation(f" :: seq_search([{phases}]) :: {lns} ")
    )
    return path


def optimisation(models, solver, arguments):
    means = []
    for model in models:
        tuned, files = learned(model, arguments)
        choose = max if read_source(model).goal == "maximize" else min
        gaps = []
        for data in files:
            searches = model, fixed_lns(model, arguments.out), tuned
            found = [plain_run(solver, each, [data], arguments.seconds)[0] for each in searches]
            best = choose((each for each in found if each is not None), default=0)
            gaps.append([gap(each, best) for each in found])
            print(f"  {data.name}: the author's, fixed LNS and ours: {found}", flush=True)
        means.append([fmean(column) for column in zip(*gaps, strict=True)])
    print("\n| mean gap | the author's | fixed LNS | ours |\n|---|---:|---:|---:|")
    names = [*(model.parent.name for model in models), "mean"]
    for name, row in zip(names, [*means, map(fmean, zip(*means, strict=True))], strict=True):
        print(f"| {name} |", *(f"{each:.1%} |" for each in row))


def satisfaction(models, solver, arguments):
    rows = {}
    for model in models:
        tuned, files = learned(model, arguments)
        cells = []
        for each in (model, tuned):
            runs = [plain_run(solver, each, [data], arguments.seconds) for data in files]
            cells += [geometric_mean(1 + failures for _, failures, _ in runs)]
            cells += [sum(status != "unknown" for _, _, status in runs)]
        rows[model.parent.name] = cells
    columns = list(zip(*rows.values(), strict=True))
    rows["all"] = [f(own) for f, own in zip([geometric_mean, sum] * 2, columns, strict=True)]
    print("\n| model | the author's failures | solved | our failures | solved |")
    print("|---|---:|---:|---:|---:|")
    for name, cells in rows.items():
        print(f"| {name} |", *(f"{each:,.0f} |" for each in cells))


def written_back(model, solver, arguments):
    data = data_files(model)[:1]
    if (original := plain_run(solver, model, data, arguments.seconds)) is None:
        return "the original does not compile"
    try:
        acebridge.export("dom/wdeg", "minizinc", out := arguments.out / model.name, model)
        acebridge.solve([model, *data], "dom/wdeg", "minizinc", work_limit=0.01)
    except InputError as error:
        print(f"{model}: {error}")
        return "refused"
    if (ours := plain_run(solver, out, data, arguments.seconds)) is None:
        print(f"{model}: ours does not compile")
        return "OURS DOES NOT COMPILE"
    if "unknown" in (original[2], ours[2]):
        return "written back, and one did not finish"
    return "written back, and both agree" if original[::2] == ours[::2] else "THEY DISAGREE"


def writing(clone, solver, arguments):
    """One model of each folder, since some hold dozens that differ only in their data."""
    folders = sorted(each for each in clone.iterdir() if list(each.glob("*.mzn")))
    models = [
        min(each.glob("*.mzn"), key=lambda path: (len(path.name), path.name))
        for each in folders
        if not arguments.models or each.name in arguments.models
    ]
    for outcome, count in Counter(written_back(m, solver, arguments) for m in models).items():
        print(f"{count:5} {outcome}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clone", type=Path)
    parser.add_argument("part", nargs="?", choices=[*MODELS, "writing"], default="optimisation")
    parser.add_argument("--models", nargs="+", help="the names of their folders")
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--out", type=Path, help="a folder in which to keep the exported models")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments.out = arguments.out or Path(folder)
        arguments.out.mkdir(exist_ok=True)
        solver = solver_option(backend_of({}), Path(folder))
        if arguments.part == "writing":
            return writing(arguments.clone, solver, arguments)
        models = [arguments.clone / f"{name}.mzn" for name in MODELS[arguments.part]]
        models = [m for m in models if not arguments.models or m.parent.name in arguments.models]
        part = optimisation if arguments.part == "optimisation" else satisfaction
        return part(models, solver, arguments)


if __name__ == "__main__":
    main()
