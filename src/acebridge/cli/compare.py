import sys
from pathlib import Path
from typing import Any

import click

from acebridge.cli import options
from acebridge.cli.progress import progress


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--heuristic",
    "heuristics",
    multiple=True,
    help=f"{options.HEURISTIC_HELP} Repeat it.  [default: default, dom, dom/wdeg]",
)
@click.option("--solver", "solvers", multiple=True, help="Repeat it for several.  [default: ace]")
@click.option("--baseline", help="What ratios refer to.  [default: the first not learned]")
@click.option(
    "--instances",
    type=click.IntRange(min=1),
    help="How many of each class or folder.  [default: 20 of a class, all of a folder]",
)
@options.seed
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    default=1,
    help="Runs of each instance. Those after the first shuffle it.",
)
@click.option("--sweep", help="Vary a parameter of the class: n=20,30,40 or t=.2:.4:.05.")
@click.option(
    "--timeout", type=options.POSITIVE, default=60, show_default=True, help="Seconds a run."
)
@click.option("--node-limit", type=click.IntRange(min=0), help="A limit that repeats exactly.")
@click.option("--failure-limit", type=click.IntRange(min=0), help="Likewise.")
@options.work_limit
@click.option("--memory", type=options.POSITIVE, help="Gigabytes a run.")
@click.option(
    "--best",
    metavar="FILE.csv",
    help="The best known objectives, in the columns file and best.  [default: the runs' best]",
)
@click.option("--count", is_flag=True, help="Count all the solutions.")
@options.colours
@options.propagation
@options.parameters
@options.workers
@options.cluster
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A folder for the runs and the report. The same command resumes from it.",
)
@options.as_json
def compare(as_json: bool, **arguments: Any) -> None:
    """Compare heuristics and solvers on files, folders or classes."""
    from acebridge.solving import WrongAnswer
    from acebridge.study import comparing

    arguments["sources"] = options.with_builders(arguments["sources"])
    try:
        with progress() as on_progress:
            study = comparing.compare(**arguments, on_progress=on_progress)
    except WrongAnswer as error:
        click.echo(f"ace: {error}", err=True)
        sys.exit(1)
    except KeyboardInterrupt:
        if arguments["out"]:
            click.echo("The runs so far are stored. The same command resumes.", err=True)
        raise
    if as_json:
        options.print_json(study.as_json())
    else:
        click.echo(study)
    if arguments["out"]:
        click.echo(f"The report is {arguments['out'] / 'report.html'}", err=True)
