"""`semuq evaluate`: compare methods on stored samples."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from semuq._cli import display
from semuq._cli.file_options import FileOptions
from semuq._cli.judge_options import JudgeOptions
from semuq._cli.options import DeviceOption, JsonOption, NliOption, PrecisionOption, pairs
from semuq._cli.trial_tables import print_trial
from semuq._errors import InputError
from semuq._evaluation.panel import Panel, short_names
from semuq._evaluation.stored import stored_trial
from semuq._labels.labelled import read_labelled
from semuq._methods import METHODS
from semuq._methods.base import Setup
from semuq._report import prepare_report, results, write_report


def _repeatable(name: str, help: str, metavar: str) -> Any:
    return typer.Option(
        name, help=f"{help} Repeatable.", metavar=metavar, rich_help_panel="Scoring"
    )


def evaluate(
    files: Annotated[
        list[str], typer.Argument(help="Rows with 'correct', or with 'answer' and 'gold'.")
    ],
    method: Annotated[
        list[str] | None,
        _repeatable("--method", f"Any of {', '.join(METHODS)}; by default match and seu.", "NAME"),
    ] = None,
    embedder: Annotated[
        list[str] | None,
        _repeatable("--embedder", "For methods that take an embedder.", "ID"),
    ] = None,
    option: Annotated[
        list[str] | None, _repeatable("--option", "Such as kle.t=0.5.", "METHOD.NAME=VALUE")
    ] = None,
    precision: PrecisionOption = None,
    nli: NliOption = None,
    device: DeviceOption = None,
    *,
    judge: JudgeOptions,
    layout: FileOptions,
    report: Annotated[
        Path | None,
        typer.Option("--report", "-o", metavar="DIR", help="For tables, figures and a page."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well each method finds the wrong answers in labelled rows."""
    if report:
        prepare_report(report)
    setup = Setup(embedder, precision, nli, device, options=_by_method(pairs(option)))
    panel = Panel(method, setup)
    # Every file is read before any is scored, so that a fault in the last one costs no wait.
    read = {file: read_labelled(file, panel.methods, layout, judge) for file in files}

    trials = []
    for name, labelled in zip(short_names(list(read)), read.values(), strict=True):
        with display.progress(name, len(labelled.rows)) as advance:
            trials.append(stored_trial(name, labelled, panel, curve=bool(report), advance=advance))
        if not as_json:
            print_trial(trials[-1])
    if as_json:
        print(json.dumps(results(trials), indent=1))
    if report:
        write_report(trials, report)
        display.note(f"The report is {report / 'report.html'}")


def _by_method(options: dict[str, str]) -> dict[str, dict[str, str]]:
    grouped: dict[str, dict[str, str]] = {}
    for key, value in options.items():
        method, dot, name = key.partition(".")
        if not dot:
            raise InputError(f"say which method has the option {key!r}, as in --option kle.t=0.5")
        grouped.setdefault(method, {})[name] = value
    return grouped
