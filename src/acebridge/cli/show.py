import click


@click.command()
@click.argument("heuristic", metavar="H")
@click.option("--solver", help="Show it as this solver would follow it.")
def show(heuristic: str, solver: str | None) -> None:
    """Print a heuristic's tiers, stages, weights and metaknowledge, and where it came from."""
    from rich.console import Console

    from acebridge.adapt import adapt
    from acebridge.heuristic.display import heuristic_tables
    from acebridge.solver import Native, find_solver
    from acebridge.solving import as_search, label_of, search_for

    search = as_search(heuristic)
    if solver:
        search = search_for(search, find_solver(solver).name)
    if isinstance(search, Native):
        click.echo(f"{label_of(search)} is a solver's own search, so it has no Advisors of ours.")
        return
    if solver:
        search, lost = adapt(search, find_solver(solver).abilities)
        click.echo(f"In {solver}: {'; '.join(lost) or 'unchanged'}.\n")
    Console(markup=False, emoji=False, highlight=False).print(*heuristic_tables(search))
