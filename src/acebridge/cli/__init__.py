"""The `ace` command. Each subcommand is a thin module here that imports the API when it runs."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from importlib import import_module

import click

COMMANDS = (
    "advisors",
    "compare",
    "demo",
    "experiment",
    "export",
    "generate",
    "learn",
    "show",
    "solve",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, invoke_without_command=True)
@click.version_option(package_name="acebridge")
@click.pass_context
def ace(context: click.Context) -> None:
    """Learn search heuristics on small constraint problems, and export them to your solver."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


for _name in COMMANDS:
    ace.add_command(getattr(import_module(f"acebridge.cli.{_name}"), _name))


def main() -> None:
    """Exit with 0 for any answer, 2 for bad input, 130 for an interrupt, 1 for a fault of ours."""
    logging.basicConfig(format="%(message)s")
    sys.set_int_max_str_digits(0)  # a count can have any number of digits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # collecting at exit would add a fifth to a small run
    try:
        sys.exit(ace.main(prog_name="ace", standalone_mode=False))
    except (click.Abort, KeyboardInterrupt):
        click.echo("ace: interrupted", err=True)
        os._exit(130)  # an orderly exit would wait for a compilation that is under way
    except click.ClickException as error:
        _stop(error.format_message(), 2)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.ENAMETOOLONG):
            raise
        _stop(str(error), 2)
    except ValueError as error:
        from acebridge_problems import InputError

        if not isinstance(error, InputError):
            raise
        _stop(str(error), 2)


def _stop(message: str, status: int) -> None:
    click.echo(f"ace: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
