"""semuq score"""

import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from semuq._batch.score_file import score_file
from semuq._batch.score_job import Progress, ScoreJob, ScoreSummary, output_row
from semuq._cli.display import note, progress
from semuq._cli.file_options import FileOptions
from semuq._cli.options import ScorerOptions
from semuq._cli.score_display import summary_lines, table_lines
from semuq._errors import InputError
from semuq._files.sources import count_rows
from semuq._files.writing import json_line

_FILE = "JSON Lines, JSON, CSV, TSV, Parquet or Excel; a folder of them; - for standard input."
_OUTPUT = "A .jsonl, .json, .csv, .tsv, .parquet or .xlsx file. A stopped run resumes."
_EXPLAIN = "Add why: the groups that agree, and the doubtful words or fields."
_RAY = "Score a folder on this Ray cluster (auto, or HOST:PORT); -o names a new folder."


def score(
    file: Annotated[Path, typer.Argument(help=_FILE)],
    output: Annotated[Path | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    explain: Annotated[bool, typer.Option("--explain", help=_EXPLAIN)] = False,
    sort: Annotated[bool, typer.Option("--sort", help="Put the most doubtful rows first.")] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON Lines, not a table, in a terminal too.")
    ] = False,
    ray: Annotated[str | None, typer.Option("--ray", metavar="ADDRESS", help=_RAY)] = None,
    *,
    scorer: ScorerOptions,
    layout: FileOptions,
) -> None:
    """Score stored answers: one output row for each question, in order."""
    started = time.perf_counter()
    to_file = output is not None and str(output) != "-"
    if ray is not None and not to_file:
        raise InputError("--ray needs -o FOLDER, where each input file gets its shard")
    # Rows on the terminal are their own sign of progress, and a bar would garble them.
    bar = sys.stderr.isatty() and (to_file or not sys.stdout.isatty())
    with progress("Scoring", count_rows(file) if bar else None, hidden=not bar) as advance:

        def show(summary: ScoreSummary) -> None:
            advance(completed=summary.rows)

        if output and to_file:
            options = {
                "explain": explain,
                "sort": sort,
                "ray": ray,
                "progress": show,
                **asdict(layout),
            }
            summary = score_file(file, output, scorer, **options)
        else:
            as_table = sys.stdout.isatty() and not json
            summary = _print(ScoreJob(scorer, layout, explain, sort), file, as_table, show)
    for line in summary_lines(summary, time.perf_counter() - started):
        note(line)


def _print(job: ScoreJob, file: Path, as_table: bool, show: Progress) -> ScoreSummary:
    summary = job.summary()

    def flush(so_far: ScoreSummary) -> None:
        sys.stdout.flush()
        show(so_far)

    scored = job.scored(file, summary, flush)
    if as_table:
        for line in table_lines(scored, shutil.get_terminal_size().columns):
            print(line)
    else:
        for record, result in scored:
            line = json_line(output_row(record, result, summary.renamed))
            sys.stdout.buffer.write(line.encode("utf-8", "backslashreplace"))
    sys.stdout.flush()
    return summary
