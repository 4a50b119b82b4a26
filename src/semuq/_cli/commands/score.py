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
from semuq._errors import InputError
from semuq._files.sources import count_rows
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
    ray: Annotated[
        str | None,
        typer.Option(
            "--ray",
            metavar="ADDRESS",
            help="Score a folder on this Ray cluster (auto, or HOST:PORT); -o names a new folder.",
        ),
    ] = None,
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
    if ray is not None:
        if output is None:
            raise InputError("--ray needs -o FOLDER, where each input file gets its shard")
        from semuq._batch.cluster import score_folder

        with progress("Scoring") as advance:
            summary = score_folder(job, scorer, file, output, ray, advance)
    elif output is not None and str(output) != "-":
        with progress("Scoring", _total(file)) as advance:
            summary = score_file(job, scorer, file, output, advance)
    else:
        summary = _print(job, scorer, file, as_table=sys.stdout.isatty() and not json)
    for line in summary_lines(summary, scorer.method, time.perf_counter() - started):
        note(line)


def _total(file: Path) -> int | None:
    return count_rows(file) if sys.stderr.isatty() else None


def _print(job: Job, scorer: Scorer, file: Path, as_table: bool) -> Summary:
    summary = Summary()
    chunks = score_chunks(job.read(file), scorer, job.explain, summary)
    if as_table:
        for line in table_lines(chain.from_iterable(chunks), shutil.get_terminal_size().columns):
            sys.stdout.buffer.write(f"{line}\n".encode(sys.stdout.encoding, "replace"))
            sys.stdout.buffer.flush()
        return summary
    # Rows on the terminal are their own sign of progress, and a bar would garble them.
    with nullcontext(int) if sys.stdout.isatty() else progress("Scoring", _total(file)) as advance:
        for chunk in chunks:
            rows = (output_row(record, result, summary.renamed) for record, result in chunk)
            sys.stdout.buffer.write(b"".join(map(json_line, rows)))
            sys.stdout.buffer.flush()
            advance(len(chunk))
    return summary
