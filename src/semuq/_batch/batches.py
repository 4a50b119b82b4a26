"""A scorer for Ray Data's `map_batches`."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from semuq._batch.score_job import RESULT_LIKE, ScoreJob, output_row, typed
from semuq._errors import InputError
from semuq._files.columns import Layout
from semuq._files.record import Record
from semuq._files.values import plain
from semuq._scorer import Scorer, method_of


class BatchScorer:
    """Adds the result columns to a batch that has one row for each question.

    Give Ray the class, so that each worker loads the model once:

        dataset.map_batches(semuq.BatchScorer, fn_constructor_kwargs={"method": "seu"})

    `columns` is as for `read_rows`, and the other arguments are `Scorer`'s. `threads` is 1 unless
    it is given, since Ray runs a worker on every core.
    """

    def __init__(
        self, *, columns: Mapping[str, str] | None = None, explain: bool = False, **scoring: Any
    ) -> None:
        scoring.setdefault("threads", 1)
        scorer = Scorer(**scoring)
        self._job = ScoreJob(scorer, Layout(dict(columns or {})), explain)
        self._parts = dict.fromkeys(method_of(scorer).parts, 0.0)
        # Every batch must have one schema, whichever of its columns happen to be all null.
        like = RESULT_LIKE | {"parts": self._parts}
        self._types = {name: pa.array([value]).type for name, value in like.items()}

    def __call__(self, batch: Any) -> Any:
        """Take a PyArrow table, a pandas frame or a mapping of arrays; give a PyArrow table."""
        table = _as_table(batch)
        results = list(map(typed, self._job.score(self._job.read(table))))
        if len(results) != table.num_rows:
            raise InputError("a batch must have one row for each question, with all its samples")
        if not results:
            return table
        names = [name for name in results[0] if name not in ("parts", "explanation")]
        names += ["parts"] * bool(self._parts) + ["explanation"] * self._job.explain
        added = {
            name: pa.array([result.get(name) for result in results], self._types.get(name))
            for name in names
        }
        given = Record("", dict(zip(table.column_names, table.columns, strict=True)))
        return pa.table(output_row(given, added, {}))


def _as_table(batch: Any) -> Any:
    if not isinstance(batch, Mapping):
        return pa.table(batch).replace_schema_metadata()
    return pa.table(
        {
            name: values
            if getattr(values, "ndim", 0) == 1 and values.dtype != object
            else plain(values)
            for name, values in batch.items()
        }
    )
