"""`semuq experiment`: the paper's study, on any LLM."""

from pathlib import Path
from typing import Annotated

import typer

from semuq._cli import display
from semuq._errors import SamplingError


def experiment(
    config: Annotated[Path, typer.Argument(help="A TOML file: data sets, LLMs, seeds, methods.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="For the report and the stored work."),
    ],
) -> None:
    """Sample, judge and score, then write a table and figures. Run it again to resume."""
    from semuq._cli.trial_tables import print_table
    from semuq._experiment.run import run_experiment
    from semuq._report.table import NAME_COLUMNS

    table, failed = run_experiment(config, output, display.progress)
    header, *body = table.rendered(str, "{}")
    print_table(header, body, NAME_COLUMNS)
    for line in (*table.notes(), f"The report is {output / 'report.html'}"):
        display.note(line)
    if failed:
        raise SamplingError(
            f"requests failed for {failed:,} rows, which the report leaves out; "
            "run the same command again to retry only those"
        )
