import numpy as np
import pyarrow as pa
import pytest

import semuq
from support.needs import need
from support.tables import questions

ROWS = [row | {"method": "mine"} for row in questions(3)]


@pytest.mark.parametrize("kind", ["pyarrow", "pandas", "numpy"])
def test_every_batch_format_gives_the_same_table(kind):
    need("pandas")
    batch = pa.Table.from_pylist(ROWS)
    if kind == "pandas":
        batch = batch.to_pandas()
    if kind == "numpy":
        batch = {name: np.array(values) for name, values in batch.to_pydict().items()}
    results = semuq.Scorer().score_many(ROWS)
    assert semuq.BatchScorer()(batch).to_pylist() == [
        row | {"input_method": "mine"} | result.to_dict()
        for row, result in zip(ROWS, results, strict=True)
    ]


def test_batches_with_and_without_scores_have_one_schema():
    scorer = semuq.BatchScorer(columns={"samples": "runs"}, explain=True)
    scored, unscored = (scorer({"runs": [texts]}) for texts in (["a", "b"], ["a"]))
    assert unscored["reason"].to_pylist() == ["too_few_samples"]
    assert unscored["message"].to_pylist() == [semuq.score(["a"]).message]
    assert scored.schema == unscored.schema
