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
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    id_pattern: str | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> ScoreSummary:
    """Write the rows of `source` with their scores, as `semuq score -o` does. A rerun resumes.

    `source`, `columns`, `sheet` and `id_pattern` are as for `read_rows`, and the name of `output`
    gives its format. `scorer` may be a method's name. With `ray`, a cluster's address, `source`
    and `output` are folders. `progress` is given the summary so far as rows are finished.
    """
    scorer = scorer if isinstance(scorer, Scorer) else Scorer(scorer)
    job = ScoreJob(scorer, Layout(dict(columns or {}), sheet, id_pattern), explain)
    if ray is None:
        return job.write(source, Path(output), progress or id)
    from semuq._batch.cluster import score_folder

    return score_folder(job, Path(source).resolve(), Path(output).resolve(), ray, progress or id)
