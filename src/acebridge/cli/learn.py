from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from acebridge.cli import options
from acebridge.cli.progress import progress

if TYPE_CHECKING:
    from acebridge.heuristic import Heuristic


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--out", "file", type=click.Path(), required=True, help="The heuristic file.")
@click.option(
    "--for", "solver", metavar="SOLVER", help="The solver that will use it.  [default: ace]"
)
@click.option(
    "--target", metavar="SOURCE", multiple=True, help="The large problems that it is for."
)
@click.option(
    "--method",
    type=click.Choice(["best", "advisors", "expressions"]),
    default="best",
    show_default=True,
)
@click.option(
    "--objective", type=click.Choice(["failures", "time"]), default="failures", show_default=True
)
@click.option(
    "--effort", type=options.POSITIVE, default=1.0, help="1 is about a minute on two cores."
)
@click.option(
    "--timeout", type=options.POSITIVE, help="Seconds, after which the best so far is kept."
)
@click.option("--smallest-value", is_flag=True, help="Learn no value order.")
@options.colours
@options.propagation
@options.parameters
@options.seed
@options.workers
@options.cluster
def learn(sources: tuple[str, ...], file: str, target: tuple[str, ...], **arguments: Any) -> None:
    """Learn a heuristic from classes, instance files, folders or builders (FILE.py:FUNCTION)."""
    from acebridge.exporting import is_named_as_code
    from acebridge.heuristic.storage import HEURISTIC_FILE
    from acebridge.learning import api
    from acebridge_problems import InputError, check_writable

    out = Path(file)
    if out.exists() and any(map(out.samefile, _files_in(sources + target))):
        raise InputError(f"{out} is one of the problems; give --out another name")
    if is_named_as_code(out):
        raise InputError(f"{out}: a heuristic file is JSON; `ace export` then writes code from it")
    check_writable(file, HEURISTIC_FILE)
    # A device or a pipe has no folder to keep a journal in.
    journal = out.with_name(f".{out.name}.journal") if out.is_file() or not out.exists() else None
    try:
        with progress() as on_progress:
            heuristic = api.learn(
                options.with_builders(sources),
                target=options.with_builders(target) or None,
                journal=journal,
                on_progress=on_progress,
                **arguments,
            )
    except api.Interrupted as interrupt:
        if interrupt.best:
            spare = (out.with_stem(f"{out.stem}-interrupted-{number}") for number in count(1))
            path = next(path for path in spare if not path.exists()) if out.exists() else out
            interrupt.best.save(path)
            click.echo(f"Saved the best so far to {path}. The same command resumes.", err=True)
        raise
    heuristic.save(out)
    click.echo(summary(heuristic))
    click.echo(f"Saved to {out}")


def _files_in(sources: tuple[str, ...]) -> Iterator[Path]:
    from acebridge.builders import file_named
    from acebridge.sources import problem_files

    for source in sources:
        if (path := file_named(source)).is_dir():
            yield from problem_files(path)
        elif path.exists():
            yield path


def summary(heuristic: "Heuristic") -> str:
    from acebridge.learning.gain import describe_gain

    lines = [*heuristic.provenance["notes"], "Learned:"]
    lines += [f"  {line}" for line in str(heuristic).splitlines()]
    if "result" in heuristic.provenance:
        lines.append(describe_gain(heuristic.provenance["result"]))
    return "\n".join(lines)
