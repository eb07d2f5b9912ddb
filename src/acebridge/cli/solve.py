from typing import Any

import click

from acebridge.cli import options


@click.command()
@click.argument("file")
@click.argument("data", metavar="[DATA]...", nargs=-1)
@click.option("--heuristic", default="default", show_default=True, help=options.HEURISTIC_HELP)
@click.option(
    "--solver", help="ace (the default), cp-sat, ortools-cp, python-constraint, choco or minizinc."
)
@click.option("--count", is_flag=True, help="Count all the solutions.")
@click.option("--timeout", type=options.POSITIVE, help="Seconds of search.")
@click.option("--node-limit", type=click.IntRange(min=0), help="Decisions.")
@click.option("--failure-limit", type=click.IntRange(min=0), help="Dead ends.")
@options.work_limit
@options.colours
@options.propagation
@options.parameters
@options.seed
@options.as_json
def solve(file: str, data: tuple[str, ...], as_json: bool, **arguments: Any) -> None:
    """Solve one instance file. If it has an objective, optimise it.

    A MiniZinc model is followed by its .dzn or .json files.
    """
    from acebridge import solving

    if data and not file.lower().endswith(".mzn"):
        raise click.UsageError(f"only a .mzn model takes data files, so {data[0]} is one too many")
    run = solving.solve([file, *data] if data else file, **arguments)
    if as_json:
        options.print_json(run.as_json())
        return
    for key, value in run.as_json().items():
        if key == "improvement_work":
            continue
        if key == "solution":
            value = " ".join(f"{name}={taken}" for name, taken in value.items())
        elif key == "solutions" and run.status == "unknown":
            value = f"at least {value}"
        elif key == "adapted":
            value = "; ".join(value)
        elif key in ("objective", "bound") and isinstance(value, float):
            value = f"{value:.15g}"
        elif key == "optimal" and run.objective is None:
            value = "no solution exists" if run.status == "unsat" else "no solution was found"
        elif key == "optimal":
            value = "proved" if value else "not proved"
        elif key == "improvements":
            value = (
                f"{len(value)}, the first at {value[0][0]:.3f} s, the last at {value[-1][0]:.3f} s"
            )
        elif key.endswith(("seconds", "work")):
            value = f"{value:.3f}"
        if arguments["work_limit"] or not key.endswith("work"):
            label = key.replace("processor", "CPU").replace("_", " ")
            click.echo(f"{label:<15}{value}")
