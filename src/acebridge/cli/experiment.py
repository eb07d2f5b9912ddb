from pathlib import Path
from typing import Any

import click

from acebridge.cli import options
from acebridge.cli.progress import progress


@click.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="A folder for the results.")
@click.option(
    "--solver", "solvers", multiple=True, help="In place of the solvers of a [study]. Repeat it."
)
@options.workers
@options.cluster
@options.as_json
def experiment(file: Path, as_json: bool, **arguments: Any) -> None:
    """Run the phases of FORR that a file describes, or the comparison in its [study] table."""
    from acebridge.learning.forr.experiment import run_file

    with progress() as on_progress:
        result = run_file(file, **arguments, on_progress=on_progress)
    if as_json:
        options.print_json(result.as_json())
    else:
        click.echo(result)
