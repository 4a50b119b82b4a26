"""Options of every command that reads rows from a file."""

from typing import Annotated, Any

import typer

from semuq._cli.options import Group, pairs
from semuq._files.columns import ROLES, Layout


def _reading(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading the file")


_COLUMN = (
    f"The column that has a role: {', '.join(ROLES)}. Repeatable. "
    "For one column a sample: samples=a,b,c or 'samples=run_*'."
)
_PATTERN = r"The part of an id that a question's samples share: '(.+)-\d+' joins q7-0 and q7-1."
_ENCODING = "The encoding of a text file that is not UTF-8, such as cp1252 or utf-16."


def _layout(
    column: Annotated[list[str] | None, _reading("--column", "ROLE=NAME", _COLUMN)] = None,
    sheet: Annotated[str | None, _reading("--sheet", "NAME", "The sheet of a workbook.")] = None,
    id_pattern: Annotated[str | None, _reading("--id-pattern", "REGEX", _PATTERN)] = None,
    encoding: Annotated[str | None, _reading("--encoding", "NAME", _ENCODING)] = None,
) -> Layout:
    return Layout(pairs(column), sheet, id_pattern, encoding)


FileOptions = Annotated[Layout, Group(_layout)]
UnjoinedFileOptions = Annotated[Layout, Group(_layout, without=["id_pattern"])]
