"""`semuq sample`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from semuq._batch import sample as batch
from semuq._cli.display import note, progress
from semuq._cli.file_options import UnjoinedFileOptions
from semuq._cli.llm_options import LlmOptions
from semuq._cli.options import DeviceOption
from semuq._errors import SamplingError

_LISTED = 10


def sample(
    file: Annotated[
        str, typer.Argument(help="Rows with questions, or one a line; or - for standard input.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="Where the rows go; the name gives the format.")
    ],
    llm: LlmOptions,
    layout: UnjoinedFileOptions,
    device: DeviceOption = None,
) -> None:
    """Draw an answer and samples for each question in a file. Run it again to resume."""
    try:
        with progress("Sampling") as advance:
            summary = batch.sample(
                file,
                output,
                columns=layout.columns,
                sheet=layout.sheet,
                encoding=layout.encoding,
                device=device,
                progress=lambda so_far: advance(1, str(so_far.usage), total=so_far.total),
                **llm,
            )
    except KeyboardInterrupt:
        note("Stopped. Finished samples are kept; run the same command to go on.")
        raise
    problems = summary.invalid | summary.failed
    for place, message in islice(problems.items(), _LISTED):
        note(f"{place}: {message}")
    if len(problems) > _LISTED:
        note(f"... and {len(problems) - _LISTED:,} more; see the column 'error'.")
    for old, new in summary.renamed.items():
        note(f"The input's column {old!r} is kept as {new!r}: it is not about the new replies.")
    if summary.resumed:
        note(f"{summary.resumed:,} rows came from {output}.journal; delete it to draw them anew.")
    note(f"Wrote {summary.total:,} rows to {output}. This run used {summary.usage}.")
    if summary.failed:
        raise SamplingError(
            f"{len(summary.failed):,} of {summary.total:,} rows lack some replies; "
            "run the same command to draw only those"
        )
