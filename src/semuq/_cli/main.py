"""The entry point: joins the commands, and turns errors into messages."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from semuq._cli import commands
from semuq._cli.display import note
from semuq._cli.options import with_groups
from semuq._errors import SemuqError
from semuq._support import __version__


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"semuq {__version__}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Can I trust this LLM answer? Score how far a model's samples disagree in meaning."""


def main() -> None:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    # Only the command that runs is imported, which keeps the time to a first score short.
    wanted = [name for name in names if sys.argv[1:2] == [name.replace("_", "-")]]
    for name in wanted or names:
        app.command()(with_groups(getattr(import_module(f"{commands.__name__}.{name}"), name)))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="semuq")
    except (SemuqError, OSError) as error:
        note(f"semuq: {error}")
        sys.exit(1)
