"""CSV, Excel, Parquet and frames."""

import datetime
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import semuq
from semuq import InputError
from semuq._files.reading import read_records
from support.needs import need
from support.tables import fields, records

CLEAN = 'id,question,sample_1,sample_2\n007,"Lima, or not?",Lima, Perú\n8,Year?,1912,None\n'
ROWS = [
    {"id": "007", "question": "Lima, or not?", "samples": ["Lima", " Perú"]},
    {"id": "8", "question": "Year?", "samples": ["1912", "None"]},
]


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"Lima{separator} or", "Lima, or")


FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": separated(";"),
    "Excel's sep line": "sep=;\n" + separated(";"),
    "tabs": separated("\t"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Samples, answers; and more,,,\nQuestion\n\n" + CLEAN,
    "title and semicolons": "Run 4, March, final, v2, all rows\n" + separated(";"),
    "letter case": CLEAN.replace("id,question,sample_1,sample_2", "ID,Prompt ,Sample 1,SAMPLE-2"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "header again": CLEAN.replace("\n8", "\n" + CLEAN.splitlines()[0] + "\n8"),
    "spaces after commas": CLEAN.replace(" Perú", '" Perú"').replace(",", ", ").replace("  ", " "),
    "fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_an_untidy_csv_gives_the_same_rows(save, form):
    assert fields(save("a.csv", FORMS[form])) == ROWS


def test_text_without_a_header_is_not_taken_for_an_empty_table(save):
    with pytest.raises(InputError, match="found no header"):
        records(save("a.txt", "Capital of Peru?\nIn Norway, which city?\n"))
    assert records(save("b.csv", "question,samples\n")) == []


def test_blank_and_numeric_cells_stay_text(save):
    [row] = fields(save("a.csv", "s1,s2,s3,s4\n1912,,None,007\n"))
    assert row == {"samples": ["1912", "", "None", "007"]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"9,a, b,c,d", "5 cells and the header has 4"),
        (b'9,"say "hi" now",c,d', "double quote"),
    ],
)
def test_a_bad_csv_row_is_named_and_the_others_are_read(save, line, cause):
    first, bad, last = records(save("a.csv", CLEAN.encode().replace(b"\n8", b"\n" + line + b"\n8")))
    assert bad.place == "line 3"
    assert cause in bad.error
    assert [first.fields, last.fields] == ROWS


def test_lines_are_counted_through_cells_with_line_breaks(save):
    found = records(save("a.csv", 's1,s2\n"a\r\nb",c\nd,e\n"open,f\ng,h\n'))
    assert found[0].fields["samples"] == ["a\r\nb", "c"]
    assert [record.place for record in found] == ["line 2", "line 4", "lines 5 to 6"]
    assert "not closed" in found[2].error


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("mac_roman", 2)])
def test_another_encoding_stops_the_run_until_it_is_named(save, tmp_path, encoding, line):
    path = save("a.txt", separated("\t").encode(encoding))
    with pytest.raises(InputError, match=f"line {line}: the text is not UTF-8.* --encoding"):
        semuq.score_file(path, tmp_path / "out.jsonl")
    assert list(tmp_path.iterdir()) == [path]
    assert list(semuq.read_rows(path, encoding=encoding)) == ROWS


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(InputError, match="no encoding is called"):
        semuq.read_rows([], encoding=encoding)


def csv_cell(text):
    return '"' + text.replace('"', '""') + '"'


QUESTIONS = ["Input, or output?", "[Geography] In Norway, which city?", '"Emma" is by; whom?']


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "\n\n".join(QUESTIONS)),
        ("q.txt", "\ufeffQuestion\r\n" + "\r\n".join(QUESTIONS)),
        ("q", "\n".join(QUESTIONS) + "\n \n"),
        ("q.json", json.dumps(QUESTIONS, indent=1)),
        ("q.txt", "topic\tquestion\n" + "".join(f"a\t{csv_cell(q)}\n" for q in QUESTIONS)),
        ("q.csv", "\n".join(["question", *QUESTIONS[:2], csv_cell(QUESTIONS[2])])),
    ],
)
def test_a_plain_list_of_questions(save, name, text):
    found = read_records(save(name, text), need="question")
    assert [record.fields for record in found] == [{"question": text} for text in QUESTIONS]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_excel_cells_are_read_as_people_see_them(tmp_path):
    header = [None, "Answer", *(f"Sample {n}" for n in range(1, 7))]
    cells = [None, None, 1912, 2.5, datetime.datetime(1912, 4, 15), "#N/A", 7, "a_x000D_b"]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Question"]], Data=[["Title"], [], header, cells])
    book = openpyxl.load_workbook(path)
    book["Data"]["G4"].number_format = "000"
    book.save(path)
    [record] = records(path)
    assert record.place == "row 4"
    samples = ["1912", "2.5", "1912-04-15", None, "007", "a\rb"]
    assert record.fields == {"answer": "", "samples": samples}


def test_a_merged_cell_belongs_to_every_row_that_it_covers(tmp_path):
    rows = [["Peru?", "Lima"], [None, "Lima"], [None, "Cusco"], ["Norway?", "Oslo"], [None, "Oslo"]]
    path = workbook(tmp_path / "a.xlsx", A=[["Answers"], ["question", "sample"], *rows])
    book = openpyxl.load_workbook(path)
    for cells in ("A1:B1", "A3:A5", "A6:A8", "B7:B8"):
        book["A"].merge_cells(cells)
    book.save(path)
    assert fields(path) == [
        {"question": "Peru?", "samples": ["Lima", "Lima", "Cusco"]},
        {"question": "Norway?", "samples": ["Oslo", "Oslo"]},
    ]


def test_two_sheets_of_rows_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", A=[["s1", "s2"], [1, 2]], B=[["s1", "s2"], [3, 4]])
    with pytest.raises(InputError, match="--sheet NAME; the sheets are 'A', 'B'"):
        records(path)
    with pytest.raises(InputError, match="no sheet is called 'C'"):
        records(path, sheet="C")
    assert fields(path, sheet="b") == [{"samples": ["3", "4"]}]


def test_verl_generation_parquet(tmp_path):
    chat = [{"role": "user", "content": "2 + 2?"}]
    row = {"prompt": chat, "responses": ["4", "5"], "reward_model": {"ground_truth": "4"}}
    table = pa.Table.from_pylist([row]).append_column("at", pa.array([1], pa.timestamp("ns")))
    pq.write_table(table, tmp_path / "a.parquet")
    [record] = records(tmp_path / "a.parquet")
    assert record.fields == {"question": chat, "samples": ["4", "5"], "gold": ["4"]}
    assert record.original["at"] == datetime.datetime(1970, 1, 1)


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_samples_as_an_array_or_tuple_are_a_list(kind):
    samples = ["Lima", "Lima", "Cusco"]
    assert list(semuq.read_rows([{"samples": kind(samples)}])) == [{"samples": samples}]


def test_frames_give_the_same_rows(tmp_path):
    need("pandas", "polars")
    import pandas as pd
    import polars as pl

    pq.write_table(table := pa.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    from_parquet = pd.read_parquet(tmp_path / "a.parquet")
    assert isinstance(from_parquet["samples"][0], np.ndarray)
    for frame in (from_parquet, from_parquet.set_index("id"), pl.DataFrame(ROWS), table):
        assert list(semuq.read_rows(frame)) == ROWS
    assert list(semuq.read_rows(pl.LazyFrame(ROWS))) == ROWS


def test_gaps_in_a_frame_make_no_nan_and_no_decimal_point():
    need("pandas")
    import pandas as pd

    frame = pd.DataFrame({"s1": [1912, None], "s2": pd.array([None, "a"], dtype="string")})
    assert [row["samples"] for row in semuq.read_rows(frame)] == [["1912", None], [None, "a"]]


def test_a_bad_row_from_python_scores_as_invalid_with_its_place():
    good, bad = semuq.Scorer().score_many(semuq.read_rows([ROWS[0], {"samples": "Lima"}]))
    assert good.uncertainty is not None
    assert bad.reason == "invalid_row"
    assert bad.message.startswith("row 2: 'samples' must be a list")
