import click

from acebridge.cli import options
from acebridge.cli.progress import progress

SMALL, LARGE = "random:30-8-.1-.5,tree", "random:150-5-.05-.24,tree"
SOLVERS = ("ace", "ortools-cp", "cp-sat", "python-constraint")


@click.command()
@click.option("--solver", "wanted", multiple=True, help="Repeat it.  [default: four solvers]")
@options.seed
@options.workers
def demo(wanted: tuple[str, ...], seed: int, workers: int | None) -> None:
    """Learn on small problems, then compare on large ones in several solvers."""
    from acebridge.cli.learn import summary
    from acebridge.learning.api import learn
    from acebridge.solver import find_solver
    from acebridge.study.comparing import compare
    from acebridge_problems import InputError

    for name in wanted:
        find_solver(name).version()
    click.echo(f"1. Learning on {SMALL} (30 variables)\n")
    with progress() as on_progress:
        learned = learn(SMALL, effort=0.25, seed=seed, workers=workers, on_progress=on_progress)
    click.echo(summary(learned))
    click.echo(f"\n2. Exporting it, and comparing on unseen problems of {LARGE} (150 variables)\n")
    solvers = []
    for name in wanted or SOLVERS:
        try:
            find_solver(name).version()
            solvers.append(name)
        except InputError as error:
            click.echo(f"Skipping {name}: {error}\n")
    with progress() as on_progress:
        study = compare(
            LARGE,
            ["default", "dom", learned],
            solvers,
            instances=10,  # enough for a clear win to be significant among eight comparisons
            timeout=2,
            seed=seed,
            workers=workers,
            on_progress=on_progress,
        )
    click.echo(study)
