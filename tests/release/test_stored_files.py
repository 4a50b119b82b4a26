"""Output rows and half-finished journals that the first release wrote."""

import gzip
from pathlib import Path

import pytest

import semuq
from support.endpoint import Endpoint
from support.tables import read_jsonl

FILES = Path(__file__).parent / "files"


def unpack(name, folder):
    (folder / name).write_bytes(gzip.decompress((FILES / f"{name}.gz").read_bytes()))
    return folder / name


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"])
def test_output_rows_open_and_score_as_they_did(ending, tmp_path):
    source, out = FILES / f"scored.{ending}", tmp_path / "out.jsonl"
    assert list(semuq.read_rows(source)) == list(semuq.read_rows(FILES / "rows.jsonl"))
    semuq.score_file(source, out, "match@1")
    for then, now in zip(read_jsonl(FILES / "scored.jsonl"), read_jsonl(out), strict=True):
        assert now["uncertainty"] == pytest.approx(then["uncertainty"], abs=1e-5)
        assert [now[name] for name in ("topic", "reason", "flags")] == [
            then[name] for name in ("topic", "reason", "flags")
        ]


@pytest.mark.parametrize(
    ("edit", "resumed"),
    [
        (lambda lines: lines, 512),
        (lambda lines: ['{"samples": ["a", "b"]}\n', *lines], 512),
        (lambda lines: lines[1:], 256),
    ],
    ids=["unchanged", "a row put first", "a row taken out"],
)
def test_a_stopped_score_run_resumes_with_its_version(tmp_path, edit, resumed):
    unpack("score.jsonl.journal", tmp_path)
    source = unpack("long.jsonl", tmp_path)
    source.write_text("".join(edit(source.read_text().splitlines(keepends=True))))
    assert semuq.score_file(source, out := tmp_path / "score.jsonl").resumed == resumed
    expected = semuq.Scorer("match@1").score_many(read_jsonl(source))
    assert [(row["uncertainty"], row["method_version"]) for row in read_jsonl(out)] == [
        (pytest.approx(result.uncertainty, abs=1e-5), 1) for result in expected
    ]


def test_a_sample_run_draws_only_what_it_lacks(tmp_path):
    unpack("sample.jsonl.journal", tmp_path)
    settings = {"n": 3, "logprobs": True, "system": "Be brief.", "extra_body": {"top_k": 5}}
    out = tmp_path / "sample.jsonl"
    with Endpoint(lambda request: "new") as server:
        summary = semuq.sample(FILES / "questions.jsonl", out, base_url=server.url, **settings)
    assert (summary.resumed, [request.prompt for request in server.requests]) == (3, ["Ghana?"])
    *kept, mended = read_jsonl(out)
    for then, now in zip(read_jsonl(FILES / "sampled.jsonl"), kept, strict=False):
        assert then["sampling"].items() <= now["sampling"].items()
        assert then.items() <= (now | {"sampling": then["sampling"]}).items()
    assert (mended["answer"], mended["samples"]) == ("old Ghana?", ["new"] * 3)
