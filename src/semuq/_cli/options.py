"""Options that several commands share."""

from collections.abc import Callable, Container
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from semuq._calibration.calibration import Calibration
from semuq._errors import InputError
from semuq._methods import DEFAULT_METHOD, METHODS
from semuq._methods.base import Precision
from semuq._scorer import Scorer


class Group:
    """In `Annotated[T, Group(make)]`: the command takes `make`'s options, and gets its result."""

    def __init__(self, make: Callable[..., Any], without: Container[str] = ()) -> None:
        self.make = make
        self.options = [p for p in signature(make).parameters.values() if p.name not in without]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer should see it, with each group's options spelled out."""
    groups, flat = {}, []
    for parameter in signature(command).parameters.values():
        if isinstance(mark := getattr(parameter.annotation, "__metadata__", [None])[0], Group):
            groups[parameter.name] = mark
        flat += mark.options if isinstance(mark, Group) else [parameter]

    def run(**given: Any) -> None:
        taken = {name: {p.name: given.pop(p.name) for p in g.options} for name, g in groups.items()}
        command(**given, **{name: groups[name].make(**taken[name]) for name in groups})

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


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
SameModelOption = Annotated[
    list[str] | None,
    _scoring(
        "--same-model", metavar="NAME", help="Another name of the calibrated model. Repeatable."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]


def _scorer(
    method: MethodOption = None,
    embedder: EmbedderOption = None,
    precision: PrecisionOption = None,
    nli: NliOption = None,
    option: MethodOptions = None,
    device: DeviceOption = None,
    calibration: CalibrationOption = None,
    same_model: SameModelOption = None,
) -> Scorer:
    if same_model and not calibration:
        raise InputError("--same-model needs --calibration")
    loaded = Calibration.load(calibration) if calibration else None
    loaded = loaded.same_model(*same_model) if loaded and same_model else loaded
    models: dict[str, Any] = {"precision": precision, "nli": nli, "device": device}
    return Scorer(method, embedder, options=pairs(option), calibration=loaded, **models)


ScorerOptions = Annotated[Scorer, Group(_scorer)]
UncalibratedScorerOptions = Annotated[Scorer, Group(_scorer, without=["calibration", "same_model"])]


def pairs(items: list[str] | None) -> dict[str, str]:
    """Repeated NAME=VALUE arguments as a mapping."""
    for item in items or ():
        if "=" not in item:
            raise InputError(f"expected NAME=VALUE, got {item!r}")
    return dict(item.split("=", 1) for item in items or ())
