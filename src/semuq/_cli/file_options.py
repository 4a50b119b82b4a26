"""Options of every command that reads rows from a file."""

from typing import Annotated, Any

import typer

from semuq._cli.options import Group, pairs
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
    column: ColumnOption = None, sheet: SheetOption = None, id_pattern: IdPatternOption = None
) -> Layout:
    return Layout(pairs(column), sheet, id_pattern)


FileOptions = Annotated[Layout, Group(layout)]
UnjoinedFileOptions = Annotated[Layout, Group(layout, without=["id_pattern"])]
