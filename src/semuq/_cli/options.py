"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from semuq._errors import InputError
from semuq._methods import DEFAULT_METHOD, METHODS
from semuq._methods.base import Precision


def _scoring(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Scoring", **details)


MethodOption = Annotated[
    str | None,
    _scoring("--method", help=f"One of {', '.join(METHODS)}.", show_default=DEFAULT_METHOD),
]
EmbedderOption = Annotated[
    str | None,
    _scoring("--embedder", help="A hub id, a folder, st:ID or openai:MODEL."),
]
PrecisionOption = Annotated[
    Precision | None, _scoring("--precision", help="The embedder's arithmetic.")
]
NliOption = Annotated[
    str | None,
    _scoring("--nli", help="The MNLI classifier of se, dse and kle: a hub id or folder."),
]
MethodOptions = Annotated[
    list[str] | None,
    _scoring("--option", metavar="NAME=VALUE", help="An option of the method. Repeatable."),
]
DeviceOption = Annotated[
    str | None, _scoring("--device", help="Where torch models run, such as cpu or cuda.")
]
CalibrationOption = Annotated[
    Path | None,
    _scoring("--calibration", help="A file from `semuq calibrate`; adds p_correct and accept."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]


def pairs(items: list[str] | None) -> dict[str, str]:
    """Repeated NAME=VALUE arguments as a mapping."""
    for item in items or ():
        if "=" not in item:
            raise InputError(f"expected NAME=VALUE, got {item!r}")
    return dict(item.split("=", 1) for item in items or ())
