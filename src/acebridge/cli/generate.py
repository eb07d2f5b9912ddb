from pathlib import Path

import click

from acebridge.cli import options


@click.command()
@click.argument("problem_class", metavar="CLASS")
@click.option("--count", type=click.IntRange(min=1), default=10, show_default=True)
@options.seed
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A folder.")
def generate(problem_class: str, count: int, seed: int, out: Path) -> None:
    """Write problems of a class as XCSP3 files."""
    from acebridge.sources import Generated
    from acebridge_problems import check_writable, make_folder, parse_class, write_xcsp3

    parsed = parse_class(problem_class)
    # The name holds the class and the seed, so that another call never replaces these files.
    stem = str(parsed).translate(str.maketrans(":,=", "__-"))
    make_folder(out)
    for index in range(count):
        path = out / f"{stem}_s{seed}_{index:03}.xml"
        check_writable(path)
        write_xcsp3(Generated(parsed, seed, index).load(), path)
    kappa = "" if parsed.kappa is None else f" (kappa {parsed.kappa:.2f})"
    click.echo(f"Wrote {count} problems of {parsed}{kappa} to {out}")
