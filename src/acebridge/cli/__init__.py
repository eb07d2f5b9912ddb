"""The `ace` command. Each subcommand is a thin module here that imports the API when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


class _Output(io.TextIOWrapper):
    """Standard output. Left to click and rich, a broken pipe would end in silence and status 1."""

    def write(self, text: str) -> int:
        with self._failure_named():
            return super().write(text)

    def flush(self) -> None:
        with self._failure_named():
            super().flush()

    @contextmanager
    def _failure_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python flushes once more as it exits, which must not fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            raise click.ClickException(f"cannot write standard output: {error.strerror}") from None


def main() -> None:
    """Exit with 0 for any answer, 130 for an interrupt and 1 for a fault of ours.

    Bad input and a failed write give one line and status 2.
    """
    logging.basicConfig(format="%(message)s")
    sys.set_int_max_str_digits(0)  # a count can have any number of digits
    if sys.stdout is None:  # it was closed, so a write to it must fail
        sys.stdout = _Output(io.FileIO(os.open(os.devnull, os.O_RDONLY), "w"))
    elif isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout is sys.__stdout__:
        sys.stdout = _Output(
            sys.stdout.buffer, sys.stdout.encoding, "backslashreplace", line_buffering=True
        )
    atexit.register(gc.freeze)  # collecting at exit would add a fifth to a small run
    try:
        sys.exit(ace.main(prog_name="ace", standalone_mode=False))
    except (click.Abort, KeyboardInterrupt):
        click.echo("ace: interrupted", err=True)
        os._exit(130)  # an orderly exit would wait for a compilation that is under way
    except click.ClickException as error:
        _stop(error.format_message())
    except OSError as error:
        if error.errno is None:
            raise
        _stop(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror))
    except ValueError as error:
        from acebridge_problems import InputError

        if not isinstance(error, InputError):
            raise
        _stop(str(error))


def _stop(message: str) -> None:
    with suppress(OSError):
        click.echo(f"ace: {' '.join(message.splitlines())}", err=True)
    sys.exit(2)
