from typing import Any

import click

from acebridge.cli import options


@click.command()
@click.argument("file")
@click.option("--heuristic", default="default", show_default=True, help=options.HEURISTIC_HELP)
@click.option(
    "--solver", help="ace (the default), cp-sat, ortools-cp, python-constraint, choco or minizinc."
)
@click.option("--count", is_flag=True, help="Count all the solutions.")
@click.option("--timeout", type=options.POSITIVE, help="Seconds of search.")
@click.option("--node-limit", type=click.IntRange(min=0))
@options.colours
@options.propagation
@options.parameters
@options.seed
@options.as_json
def solve(file: str, as_json: bool, **arguments: Any) -> None:
    """Solve one XCSP or DIMACS file."""
    from acebridge import solving

    run = solving.solve(file, **arguments)
    if as_json:
        options.print_json(run.as_json())
        return
    for key, value in run.as_json().items():
        if key == "solution":
            value = " ".join(f"{name}={taken}" for name, taken in value.items())
        elif key == "solutions" and run.status == "unknown":
            value = f"at least {value}"
        elif key == "adapted":
            value = "; ".join(value)
        elif key == "seconds":
            value = f"{value:.3f}"
        if not key.endswith("work"):
            click.echo(f"{key.replace('_', ' '):<15}{value}")
