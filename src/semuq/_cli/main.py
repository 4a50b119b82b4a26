"""The entry point: joins the commands and turns errors into messages."""

import pkgutil
import sys
from importlib import import_module

import typer

from semuq._cli import commands
from semuq._errors import SemuqError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _root() -> None:
    """Can I trust this LLM answer?"""


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    wanted = [name for name in names if sys.argv[1:2] == [name.replace("_", "-")]]
    for name in wanted or names:
        app.command()(getattr(import_module(f"{commands.__name__}.{name}"), name))
    try:
        app(prog_name="semuq")
    except (SemuqError, OSError) as error:
        print(f"semuq: {error}", file=sys.stderr)
        sys.exit(1)
