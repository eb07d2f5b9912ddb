"""Options and output that several commands share."""

import json
import math
from typing import Any

import click


class _Positive(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


POSITIVE = _Positive(min=0, min_open=True)
HEURISTIC_HELP = (
    "A file, a classic such as dom/wdeg+restarts, an expression, default, or native:NAME."
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
colours = click.option(
    "--colours", "--colors", type=click.IntRange(min=1), help="The colours for a DIMACS graph."
)
seed = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
workers = click.option(
    "--workers", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]"
)
cluster = click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
work_limit = click.option(
    "--work-limit",
    type=POSITIVE,
    help="The solver's deterministic time, in about seconds. It repeats exactly on any machine.",
)
propagation = click.option(
    "--propagation",
    type=click.Choice(["forward", "arc", "global"]),
    help="Forward checking, arc consistency with allDifferent as pairs, or with it whole.",
)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, default=str))


def _parameters(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, object]:
    parameters: dict[str, object] = {}
    for text in given:
        name, equals, value = map(str.strip, text.partition("="))
        if not (name and equals):
            raise click.BadParameter(f"write {text!r} as NAME=VALUE")
        try:
            parameters[name] = json.loads(value.lower())
        except ValueError:
            parameters[name] = value
    return parameters


parameters = click.option(
    "--parameter",
    "parameters",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parameters,
    help="A parameter of the solver: CP-SAT's num_workers=8, ace's symmetry=true. Repeat it.",
)


def with_builders(sources: tuple[str, ...]) -> list[object]:
    """`FILE.py:FUNCTION` runs the user's code, so only the command line reads it."""
    from acebridge.builders import named_builder

    return [named_builder(source) for source in sources]
