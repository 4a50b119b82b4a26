import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import semuq

SAMPLES = ["Lima", "Lima", "Cusco"]


@pytest.fixture(scope="module", params=["match", "seu"])
def scorer(request):
    return semuq.Scorer(request.param)


@pytest.mark.parametrize("kind", [np.array, tuple, iter, pd.Series])
def test_any_sequence_scores_like_a_list(scorer, kind):
    assert scorer.score(kind(SAMPLES)) == scorer.score(SAMPLES)


@pytest.mark.parametrize(
    ("samples", "usable"),
    [
        (["", " ", "\n"], 0),
        (["Lima", "", ""], 1),
        ([], 0),
        (None, 0),
        (["\u200b", "\ufeff\x00"], 0),
    ],
)
def test_blank_samples_never_agree(scorer, samples, usable):
    result = scorer.score(samples)
    assert (result.uncertainty, result.reason, result.n_samples) == (
        None,
        "too_few_samples",
        usable,
    )


def test_missing_samples_are_left_out_and_flagged(scorer):
    result = scorer.score([None, "Lima", float("nan"), "Lima", pd.NA, " ", "Cusco"])
    assert result.uncertainty == scorer.score(SAMPLES).uncertainty
    assert (result.n_samples, result.flags) == (3, ("missing_samples",))


def test_stored_samples_keep_what_sampling_noticed(scorer):
    rows = [{"samples": SAMPLES, "sampling": {"flags": [f]}} for f in ("cut_off", "unfinished")]
    cut, unfinished = scorer.score_many(rows)
    assert (cut.uncertainty, cut.flags) == (scorer.score(SAMPLES).uncertainty, ("cut_off",))
    assert (unfinished.uncertainty, unfinished.reason) == (None, "unfinished")


def test_numbers_are_read_as_their_text(scorer):
    assert scorer.score([1912, np.int64(1912), 0.5]) == scorer.score(["1912", "1912", "0.5"])


def test_half_an_emoji_is_scored(scorer):
    assert scorer.score(["Lima \ud83d", "Cusco"]).uncertainty > 0.1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"samples": "Lima"}, "'samples' must be a list, not str"),
        ({"samples": {"Lima", "Cusco"}}, "must be a list, not set"),
        ({"samples": ["Lima", ["Cusco"]]}, r"'samples\[1\]' must be text, not list"),
        ({"samples": ["a"] * 2049}, "the limit is 2,048"),
        ({"samples": ["a", "b" * 1_000_001]}, "the limit is 1,000,000"),
        ({"samples": SAMPLES, "answer": ["Lima"]}, "'answer' must be text"),
        ({"samples": SAMPLES, "vectors": [[1, 0]]}, "1 entries for 3 samples"),
        ({"vectors": [[1, 0], [1]]}, "all one length"),
        ({"vectors": [[1, 0], [0, 0]]}, "no direction"),
        ({"vectors": [[1, 0], [0, float("nan")]]}, "no direction"),
        ({"samples": SAMPLES, "answer_logprobs": [0.9]}, "at most 0"),
    ],
)
def test_a_bad_row_names_its_fault_and_spares_the_others(scorer, fields, cause):
    with pytest.raises(semuq.InputError, match=cause) as raised:
        scorer.score(**fields)
    before, bad, after = scorer.score_many([{"samples": SAMPLES}, fields, {"samples": SAMPLES}])
    assert (bad.uncertainty, bad.reason, bad.message) == (None, "invalid_row", str(raised.value))
    assert before == after == scorer.score(SAMPLES)


def test_one_row_is_not_taken_for_many(scorer):
    with pytest.raises(semuq.InputError, match="use score"):
        scorer.score_many({"samples": SAMPLES})


def test_threads_can_share_a_scorer(scorer):
    rows = [[f"It opened in {1880 + i * j % 7}." for j in range(6)] for i in range(48)]
    fresh = semuq.Scorer(scorer.method)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fresh.score, rows)) == [scorer.score(row) for row in rows]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"method": "cosine"}, "choose one of match, .*seu"),
        ({"method": "seu@9"}, "no version 9"),
        ({"precision": "int4"}, "'int8' or 'float32'"),
        ({"threads": 0}, "at least 1"),
        ({"method": "seu", "options": {"t": 1}}, "unknown option 't'"),
    ],
)
def test_a_wrong_setting_is_refused(choice, cause):
    with pytest.raises(semuq.InputError, match=cause):
        semuq.Scorer(**choice)


def loaded_after(code):
    script = f"import sys, semuq; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_default_loads_nothing_costly():
    heavy = {"torch", "transformers", "openai", "pyarrow", "pydantic", "onnx", "rich"}
    assert not loaded_after("pass") & (heavy | {"onnxruntime", "tokenizers", "huggingface_hub"})
    semuq.score(SAMPLES)  # downloads the model, if this is the first use
    assert not loaded_after("semuq.score(['Lima', 'Cusco'])") & heavy


def test_every_public_name_exists():
    assert all(getattr(semuq, name) for name in semuq.__all__)
