"""`semuq check-judge`: measure a judge against known verdicts."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from semuq._cli.display import note
from semuq._cli.file_options import UnjoinedFileOptions
from semuq._cli.judge_options import JudgeOptions
from semuq._cli.options import JsonOption
from semuq._cli.trial_tables import print_table
from semuq._evaluation.comparison import EVALUATION_FORMAT
from semuq._evaluation.panel import short_names
from semuq._labels.agreement import agreement
from semuq._labels.judges import STRING_JUDGE


def check_judge(
    files: Annotated[list[str], typer.Argument(help="Rows with 'answer', 'gold' and 'correct'.")],
    judge: JudgeOptions,
    layout: UnjoinedFileOptions,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Judge only this many rows, spread through each file.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how often a judge (by default, string match) agrees with people's verdicts."""
    chosen = judge or STRING_JUDGE
    found = {
        name: agreement(chosen, file, layout, limit)
        for name, file in zip(short_names(files), files, strict=True)
    }
    for name, each in found.items():
        if each.unusable:
            note(f"{name}: {each.unusable:,} rows lack a readable answer, gold or verdict")
        if each.first_without_verdict:
            note(f"{name}: the first row without a verdict is {each.first_without_verdict}")
    if as_json:
        results = [{"dataset": name, **asdict(each)} for name, each in found.items()]
        shown = {"semuq_format": EVALUATION_FORMAT, "judge": chosen.settings, "results": results}
        print(json.dumps(shown, indent=1))
        return
    print_table(
        ["File", "Rows", "Agreement", "Kappa", "Too strict", "Too lenient", "No verdict"],
        (
            [
                name,
                f"{each.rows:,}",
                "n/a" if each.agreement is None else f"{each.agreement:.1%}",
                "n/a" if each.kappa is None else f"{each.kappa:.2f}",
                f"{each.right_called_wrong:,}",
                f"{each.wrong_called_right:,}",
                f"{each.no_verdict:,}",
            ]
            for name, each in found.items()
        ),
    )
