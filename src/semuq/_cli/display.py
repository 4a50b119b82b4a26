"""What people see in a terminal. Rich is imported only when something is drawn."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text with its control characters made visible, so that it cannot drive the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", str(text).replace("\r\n", "\n"))


def note(text: object) -> None:
    """A line for the person, apart from the results."""
    print(plain(text), file=sys.stderr)


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup in what it prints; style with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def progress(
    label: str, total: int | None = None, hidden: bool = False
) -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal. Gives `advance(by, detail, **state)`."""
    if hidden or not sys.stderr.isatty():
        yield lambda *_, **__: None
        return

    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
        console=console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(plain(label), total=total, detail="")
        yield lambda by=1, detail="", **to: bar.update(task, advance=by, detail=plain(detail), **to)
