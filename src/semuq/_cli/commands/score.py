"""semuq score"""

import shutil
import sys
import time
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from semuq._batch.score_file import score_file
from semuq._batch.score_job import ScoreJob, ScoreSummary, output_row
from semuq._cli.display import note, progress
from semuq._cli.file_options import FileOptions
from semuq._cli.options import ScorerOptions
from semuq._cli.score_display import summary_lines, table_lines
from semuq._errors import InputError
from semuq._files.sources import count_rows
from semuq._files.writing import json_line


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
    *,
    scorer: ScorerOptions,
    layout: FileOptions,
) -> None:
    """Score stored samples: one output row for each question, in order."""
    started = time.perf_counter()
    job = ScoreJob(scorer, layout, explain)
    if output is not None and str(output) != "-":
        with progress("Scoring", _total(file)) as advance:
            summary = score_file(
                file,
                output,
                scorer,
                explain=explain,
                ray=ray,
                progress=lambda so_far: advance(completed=so_far.rows),
                **asdict(layout),
            )
    elif ray is not None:
        raise InputError("--ray needs -o FOLDER, where each input file gets its shard")
    else:
        summary = _print(job, file, as_table=sys.stdout.isatty() and not json)
    for line in summary_lines(summary, time.perf_counter() - started):
        note(line)


def _total(file: Path) -> int | None:
    return count_rows(file) if sys.stderr.isatty() else None


def _print(job: ScoreJob, file: Path, as_table: bool) -> ScoreSummary:
    summary = ScoreSummary(job.scorer.method)
    chunks = job.chunks(file, summary)
    if as_table:
        for line in table_lines(chain.from_iterable(chunks), shutil.get_terminal_size().columns):
            print(line, flush=True)
        return summary
    # Rows on the terminal are their own sign of progress, and a bar would garble them.
    with progress("Scoring", _total(file), hidden=sys.stdout.isatty()) as advance:
        for chunk in chunks:
            lines = (json_line(output_row(*scored, summary.renamed)) for scored in chunk)
            sys.stdout.buffer.write("".join(lines).encode("utf-8", "backslashreplace"))
            sys.stdout.buffer.flush()
            advance(len(chunk))
    return summary
