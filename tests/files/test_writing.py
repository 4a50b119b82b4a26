import csv
import datetime
import json
import math
import os

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from semuq import InputError
from semuq._files.writing import check_output, merge, write_rows
from support.tables import fields, read_jsonl

ENDINGS = ["jsonl", "jsonl.gz", "json", "csv", "tsv.gz", "parquet", "xlsx"]
TEXT = st.text(st.characters(codec="utf-8"), min_size=1).map(lambda text: f"{text}...")
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1"]


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=15)
@given(answer=TEXT, samples=st.lists(TEXT | st.none(), max_size=3))
@example(answer=" a\r\nb\x1b_x000D_ ", samples=["007", "None"])
@example(answer="=1+1", samples=["'=1"])
def test_what_is_written_reads_back(tmp_path_factory, ending, answer, samples):
    path = tmp_path_factory.mktemp("out") / f"a.{ending}"
    rows = [{"id": "007", "answer": answer, "samples": samples}] * 2
    write_rows(rows, path)
    assert fields(path) == rows


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_rows_and_odd_values_can_be_written(tmp_path, ending):
    write_rows([], path := tmp_path / f"a.{ending}")
    assert fields(path) == []
    odd = {"half": "\ud83d", "nan": math.nan, "big": 10**30, "bytes": b"\xff", "empty": {}}
    when = datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)
    write_rows([{"samples": ["a", "b"], "when": when, **odd}], path)
    assert fields(path) == [{"samples": ["a", "b"]}]


def test_json_is_strict(tmp_path):
    write_rows([{"nan": [math.nan], "half": "\ud83d"}], tmp_path / "a.jsonl")
    assert read_jsonl(tmp_path / "a.jsonl") == [{"nan": [None], "half": "\ud83d"}]


def test_formulas_stay_text(tmp_path):
    rows = [{"=header": text} for text in [*FORMULAS, "-5"]]
    write_rows(rows, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        cells = [cell for [cell] in csv.reader(file)]
    assert cells == ["'=header", *(f"'{text}" for text in FORMULAS), "-5"]

    write_rows(rows, tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=header", *FORMULAS, "-5"]
    assert {cell.data_type for cell in column} == {"s"}


def test_parquet_columns_fit_every_row(tmp_path):
    early = {"id": 1, "n": 1, "meta": {"a": 1}, "reason": None, "flags": []}
    late = {"id": "x", "n": 1.5, "meta": {"b": [2]}, "reason": None, "flags": ["f"], "new": True}
    write_rows([early] * 300 + [late] * 300, tmp_path / "a.parquet", {"reason": ""})
    table = pq.read_table(tmp_path / "a.parquet")
    assert table.schema.field("reason").type == pa.string()
    assert table.to_pylist()[0] == early | {"id": "1", "meta": {"a": 1, "b": None}, "new": None}
    assert table.to_pylist()[-1] == late | {"meta": {"a": None, "b": [2]}}


@pytest.mark.parametrize("piece", ["Lima. ", "😀", "\x1b_x0041_", "1 ="])
def test_a_text_too_long_for_a_cell_of_excel_goes_on_in_others(tmp_path, piece):
    rows = [
        {"answer": piece * 30_000, "samples": [piece * 9000] * 3},
        {"answer": "a", "samples": []},
    ]
    write_rows(rows, path := tmp_path / "a.xlsx")
    assert fields(path) == rows
    cells = filter(None, list(openpyxl.load_workbook(path).active.values)[1])
    assert max(len(cell.encode("utf-16-le")) for cell in cells) <= 2 * 32_767


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failure_leaves_the_old_file(save, tmp_path, ending):
    path = save(f"a.{ending}", "old")
    with pytest.raises(json.JSONDecodeError):
        write_rows(map(json.loads, ['{"a": 1}', "broken"]), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_outputs_that_are_refused(save, tmp_path):
    source = save("in.jsonl", "")
    (tmp_path / "link.jsonl").symlink_to(source)
    os.link(source, tmp_path / "hard.jsonl")
    causes = dict.fromkeys(["in.jsonl", "link.jsonl", "hard.jsonl"], "overwrite")
    causes |= {"a.txt": "gives its format", "no/a.csv": "does not exist", ".": "is a folder"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name, source)
    with pytest.raises(InputError, match="join the input"):
        check_output(tmp_path / "new.jsonl", tmp_path)


def test_a_clashing_column_gets_a_free_name():
    renamed = {}
    row = merge({"method": "mine", "input_method": "also mine"}, {"method": "seu"}, renamed)
    assert row == {"input_input_method": "mine", "input_method": "also mine", "method": "seu"}
    assert renamed == {"method": "input_input_method"}
