from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from acebridge.cli import options
from acebridge.cli.progress import progress

if TYPE_CHECKING:
    from acebridge.learning.result import Learned


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--out", "file", type=click.Path(), required=True, help="The heuristic file.")
@click.option(
    "--solver", "--for", metavar="SOLVER", help="The solver that will use it.  [default: ace]"
)
@click.option(
    "--target", metavar="SOURCE", multiple=True, help="The large problems that it is for."
)
@click.option(
    "--method",
    type=click.Choice(["best", "advisors", "expressions"]),
    default="best",
    show_default=True,
    help="Tune a formula, with factors that FORR proposes (best) or without (expressions); "
    "or weigh Advisors as the papers do.",
)
@click.option(
    "--objective",
    type=click.Choice(["failures", "time", "quality"]),
    help="What learning minimises.  [default: quality on models that optimise, else failures]",
)
@click.option(
    "--time-limit", type=options.POSITIVE, help="The seconds that one solve gets in production."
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
            learned = api.learn(
                options.with_builders(sources),
                target=options.with_builders(target) or None,
                journal=journal,
                keep_journal=True,  # until the result is safely written
                on_progress=on_progress,
                **arguments,
            )
    except api.Interrupted as interrupt:
        if interrupt.best:
            click.echo(_save_unfinished(interrupt.best, out), err=True)
        raise
    if learned.result is None:
        click.echo(f"{summary(learned)}\n{_save_unfinished(learned, out)}")
        return
    learned.save(out)
    if journal:
        journal.unlink(missing_ok=True)
    click.echo(f"{summary(learned)}\nSaved to {out}")


def _save_unfinished(learned: "Learned", out: Path) -> str:
    """It goes beside an existing file, which may hold a finished result. Returns what to say."""
    spares = (out.with_stem(f"{out.stem}-interrupted-{number}") for number in count(1))
    path = next(path for path in spares if not path.exists()) if out.is_file() else out
    learned.save(path)
    kept = "" if path == out else f", and left {out} as it was"
    return f"Saved the best so far to {path}{kept}. The same command resumes."


def _files_in(sources: tuple[str, ...]) -> Iterator[Path]:
    from acebridge.builders import file_named
    from acebridge.sources import problem_files

    for source in sources:
        if (path := file_named(source)).is_dir():
            yield from problem_files(path)
        elif path.exists():
            yield path


def summary(learned: "Learned") -> str:
    heading = "Learned:" if learned.result and not learned.result.is_baseline else "Result:"
    lines = [*learned.notes, heading, *(f"  {line}" for line in str(learned).splitlines())]
    if learned.result:
        lines.append(str(learned.result))
    return "\n".join(lines)
