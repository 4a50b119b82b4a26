"""`semuq.score_file`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semuq._batch.score_job import Progress, ScoreJob, ScoreSummary
from semuq._files.columns import Layout
from semuq._scorer import Scorer


def score_file(
    source: Any,
    output: str | os.PathLike[str],
    scorer: Scorer | str | None = None,
    *,
    explain: bool = False,
    sort: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    id_pattern: str | None = None,
    encoding: str | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> ScoreSummary:
    """Write the rows of `source` with their scores, as `semuq score -o` does.

    The output appears only when it is whole. After a stop, the same call scores only what is
    lacking. A bad row gets a reason in place of a score; a source that cannot be read at all
    raises `InputError`.

    Args:
        source: A file, a folder, a frame or an iterable of mappings.
        output: A .jsonl, .json, .csv, .tsv, .parquet or .xlsx file.
        scorer: A `Scorer`, or a method's name.
        explain: Add the column `explanation`.
        sort: Put the most doubtful rows first, instead of keeping the input's order.
        columns: As for `read_rows`.
        sheet: As for `read_rows`.
        id_pattern: As for `read_rows`.
        encoding: As for `read_rows`.
        ray: The address of a Ray cluster, or "auto". `source` and `output` are then folders.
        progress: Is given the summary so far, as rows are finished.
    """
    scorer = scorer if isinstance(scorer, Scorer) else Scorer(scorer)
    job = ScoreJob(scorer, Layout(dict(columns or {}), sheet, id_pattern, encoding), explain, sort)
    if ray is None:
        return job.write(source, Path(output).expanduser(), progress or id)
    from semuq._batch.cluster import score_folder

    return score_folder(job, Path(source).resolve(), Path(output).resolve(), ray, progress or id)
