"""semuq score"""

import shutil
import sys
import time
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from semuq._batch.score import Job, Summary, output_row, score_chunks, score_file
from semuq._cli import options
from semuq._cli.display import note, progress
from semuq._cli.file_options import ColumnOption, IdPatternOption, SheetOption, layout
from semuq._cli.score_display import summary_lines, table_lines
from semuq._files.values import valid_utf8
from semuq._files.writing import json_line
from semuq._scorer import Scorer


def score(
    file: Annotated[
        Path,
        typer.Argument(
            help="JSON Lines, JSON, CSV, TSV, Parquet or Excel; a folder of them; - for standard "
            "input."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .jsonl, .json, .csv, .tsv, .parquet or .xlsx file. A stopped run resumes.",
        ),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the groups of samples that agree.")
    ] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, not a table, in a terminal too.")
    ] = False,
    method: options.MethodOption = None,
    embedder: options.EmbedderOption = None,
    precision: options.PrecisionOption = None,
    nli: options.NliOption = None,
    option: options.MethodOptions = None,
    device: options.DeviceOption = None,
    calibration: options.CalibrationOption = None,
    column: ColumnOption = None,
    sheet: SheetOption = None,
    id_pattern: IdPatternOption = None,
) -> None:
    """Score stored samples: one output row for each question, in order."""
    scoring = {
        "method": method,
        "embedder": embedder,
        "precision": precision,
        "nli": nli,
        "options": options.pairs(option),
        "device": device,
        "calibration": calibration,
    }
    job = Job(scoring, layout(column, sheet, id_pattern), explain)
    started = time.perf_counter()
    scorer = Scorer(**job.scoring)
    if output is not None:
        with progress("Scoring") as advance:
            summary = score_file(job, scorer, file, output, advance)
    else:
        summary = _print(job, scorer, file, as_table=sys.stdout.isatty() and not json)
    for line in summary_lines(summary, scorer.method, time.perf_counter() - started):
        note(line)


def _print(job: Job, scorer: Scorer, file: Path, as_table: bool) -> Summary:
    summary = Summary()
    chunks = score_chunks(job.read(file), scorer, job.explain, summary)
    if as_table:
        for line in table_lines(chain.from_iterable(chunks), shutil.get_terminal_size().columns):
            print(valid_utf8(line))
        return summary
    # Rows on the terminal are their own sign of progress, and a bar would garble them.
    with nullcontext(int) if sys.stdout.isatty() else progress("Scoring") as advance:
        for chunk in chunks:
            rows = (output_row(record, result, summary.renamed) for record, result in chunk)
            sys.stdout.buffer.write(b"".join(map(json_line, rows)))
            sys.stdout.buffer.flush()
            advance(len(chunk))
    return summary
