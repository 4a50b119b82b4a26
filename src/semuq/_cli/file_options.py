"""Options of every command that reads rows from a file."""

from typing import Annotated, Any

import typer

from semuq._cli.options import pairs
from semuq._files.columns import ROLES, Layout


def _reading(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading the file")


ColumnOption = Annotated[
    list[str] | None,
    _reading(
        "--column",
        "ROLE=NAME",
        f"The column that has a role: {', '.join(ROLES)}. Repeatable. "
        "For one column a sample: samples=a,b,c or 'samples=run_*'.",
    ),
]
SheetOption = Annotated[str | None, _reading("--sheet", "NAME", "The sheet of an Excel workbook.")]
IdPatternOption = Annotated[
    str | None,
    _reading(
        "--id-pattern",
        "REGEX",
        r"The part of an id that a question's samples share: '(.+)-\d+' joins q7-0 and q7-1.",
    ),
]


def layout(
    column: list[str] | None, sheet: str | None = None, id_pattern: str | None = None
) -> Layout:
    """What the three options above say about the file."""
    return Layout(pairs(column), sheet, id_pattern)
