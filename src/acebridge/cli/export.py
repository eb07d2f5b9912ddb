from typing import Any

import click

from acebridge.cli import options


@click.command()
@click.argument("heuristic")
@click.option(
    "--to",
    "--solver",
    "to",
    required=True,
    help="cp-sat, ortools-cp, python-constraint, choco, minizinc, text or latex.",
)
@click.option("--out", required=True, help="The file to write.")
@click.option("--problem", help="An instance file to export for, or your MiniZinc model.")
@click.option("--numba/--no-numba", default=None, hidden=True)  # no effect; 0.1.0 had them
@options.colours
def export(**arguments: Any) -> None:
    """Write a heuristic as a file for another solver, or as a formula."""
    from acebridge import exporting

    exporting.export(**arguments)
