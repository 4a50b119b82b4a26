"""Structured answers and their explanations in every format, and the sheet for people."""

import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import semuq
from semuq._cli.score_display import table_lines
from semuq._files.record import Record
from semuq._methods import METHODS
from semuq._methods.base import Measure
from support.calibrated import labelled_rows
from support.tables import fields, read_jsonl
from support.toy import Toy

SOURCE = semuq.Source(1, "It costs 9.", 0, 11, contradicts=True)
FIELDS = (
    semuq.Field("/price", 8, 0.7, (semuq.Alternative("9 EUR", 0.25), semuq.Alternative(9, 0.5))),
    semuq.Field("/tags", ["a"], 0.0),
)


class Explaining(Toy):
    """Explains the answer "fields" by its fields, and any other by its passages."""

    parts = ("ground", "logprob")
    one_scale = True

    def measure(self, rows, explain):
        span, sentence = semuq.Span("8", 0, 1), semuq.Sentence("8", 0, 1, 0.9, SOURCE)
        by_passage = semuq.Explanation((), "", (span,), (sentence,), (span,))
        by_field = semuq.Explanation((), "", fields=FIELDS)
        found = [by_field if row.answer == "fields" else by_passage for row in rows]
        return [Measure(0.7, (), one if explain else None, parts={"ground": 0.7}) for one in found]


ROWS = [{"answer": ""}, {"answer": "fields"}, {"answer": "8"}, {"answer": ["unreadable"]}]


@pytest.fixture(autouse=True)
def _toy(monkeypatch):
    monkeypatch.setitem(METHODS, "toy", (f"{__name__}:Explaining",))


def cells(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_arrow_holds_fields_sources_and_parts(tmp_path):
    semuq.score_file(ROWS[:3], out := tmp_path / "out.parquet", "toy", explain=True)
    batches = semuq.BatchScorer(method="toy", explain=True)
    assert batches({"answer": [""]}).schema == batches({"answer": ["fields"]}).schema
    for table in (pq.read_table(out), batches(pa.Table.from_pylist(ROWS[:3]))):
        _, by_field, by_passage = table.to_pylist()
        price, tags = by_field["explanation"]["fields"]
        assert [json.loads(other["value"]) for other in price["alternatives"]] == ["9 EUR", 9]
        assert (json.loads(tags["value"]), by_field["parts"]["ground"]) == (["a"], 0.7)
        assert by_passage["explanation"]["sentences"][0]["source"]["text"] == SOURCE.text
        assert by_passage["explanation"]["focus"] == [{"text": "8", "start": 0, "end": 1}]


def test_the_sheet_and_the_terminal_name_the_field_or_the_passage(tmp_path):
    semuq.score_file(ROWS, out := tmp_path / "out.xlsx", "toy")
    shown = [(row["verdict"], row["doubtful_words"], row["leading_rival"]) for row in cells(out)]
    assert shown[1:] == [
        ("Doubtful (0.70)", "/price: 8", "/price: 9 (50%)"),
        ("Doubtful (0.70)", "8", "It costs 9. (passage 2)"),
        ("No score: invalid row", None, None),
    ]
    results = semuq.Scorer("toy").score_many(ROWS[1:3], explain=True)
    text = "\n".join(table_lines([(Record("row"), result.to_dict()) for result in results], 100))
    assert '0.70 /price: 8, or "9 EUR" (25%), or 9 (50%)' in text
    assert "passage 2 says: It costs 9." in text
    assert "parts: ground 0.70" in text


def message(arguments):
    call = {"type": "function", "function": {"name": "refund", "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"])
def test_calls_and_objects_read_back_from_every_format(tmp_path, ending):
    rows = [
        {"answer": message('{"n": 1}'), "samples": [message('{"n": 2}'), "No.", None]},
        {"answer": {"n": 1, "text": "a"}, "samples": [{"n": 1.5}, {"other": [True]}]},
    ]
    rows = [
        row | {"context": ["A passage.", "Another."], "schema": {"type": "object"}} for row in rows
    ]
    for count, given in enumerate([rows, rows[:1], rows[1:]]):
        semuq.score_file(given, out := tmp_path / f"{count}.{ending}", "toy")
        assert fields(out, correct="") == fields(given)
    called, written = fields(rows)
    assert called["answer"]["tool_calls"] == message('{"n": 1}')["tool_calls"]
    assert list(map(json.loads, [written["answer"], *written["samples"]])) == [
        rows[1]["answer"],
        *rows[1]["samples"],
    ]


REVIEW = [
    {
        "topic": "a",
        "samples": ["Lima"] * 3,
        "prompt": "=1+1",
        "response": "Lima",
        "verdict": "mine",
    },
    {
        "samples": ["Bergen", "Oslo", "Oslo"],
        "prompt": "Norway?",
        "response": "Bergen",
        "verdict": 1,
    },
    {"samples": ["Accra"], "prompt": "Ghana?", "response": "Accra", "verdict": None},
]


def test_the_sheet_leads_with_what_a_reviewer_needs_and_loses_nothing(tmp_path):
    semuq.score_file(REVIEW, out := tmp_path / "review.xlsx")
    semuq.score_file(REVIEW, plain := tmp_path / "plain.jsonl")
    sheet, rows = openpyxl.load_workbook(out).active, cells(out)
    leading = ["prompt", "response", "semuq_verdict", "doubtful_words", "leading_rival", "correct"]
    assert list(rows[0])[:6] == leading
    assert rows[0].keys() == {*leading, *read_jsonl(plain)[0]}
    assert [(row["prompt"], row["verdict"], row["correct"]) for row in rows] == [
        (row["prompt"], row["verdict"], None) for row in REVIEW
    ]
    assert (rows[1]["doubtful_words"], rows[1]["leading_rival"]) == ("Bergen", "Oslo (67%)")
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)
    assert (sheet["A2"].data_type, sheet["B2"].alignment.wrap_text) == ("s", True)


def test_sorting_puts_rows_without_a_score_and_then_the_most_doubtful_first(tmp_path):
    semuq.score_file(REVIEW, out := tmp_path / "review.xlsx", sort=True)
    assert [row["response"] for row in cells(out)] == ["Accra", "Bergen", "Lima"]


def test_calibrate_reads_the_verdicts_typed_into_the_sheet(tmp_path):
    rows = labelled_rows()
    unlabelled = [{k: v for k, v in row.items() if k not in ("correct", "gold")} for row in rows]
    semuq.score_file(unlabelled, out := tmp_path / "review.xlsx")
    book = openpyxl.load_workbook(out)
    column = [cell.value for cell in book.active[1]].index("correct") + 1
    for number, row in enumerate(rows, 2):
        book.active.cell(number, column, "yes" if row["correct"] else "No")
    book.save(out)
    assert semuq.calibrate(out, risk=0.2).threshold == semuq.calibrate(rows, risk=0.2).threshold


def test_a_label_column_is_moved_forward_and_not_hidden_by_an_empty_one(tmp_path):
    semuq.score_file([REVIEW[0] | {"hallucinated": True}], out := tmp_path / "review.xlsx")
    assert list(cells(out)[0])[5] == "hallucinated"
    assert fields(out)[0]["correct"] is False
