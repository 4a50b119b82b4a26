import gzip
import json

import pytest

import semuq
from semuq import InputError
from semuq._support import MAX_LINE_BYTES, MAX_NESTING
from support.tables import fields, jsonl, questions, records

ROWS = [
    {"id": "a", "question": "Perú?", "samples": ["Lima", "it's\u2028Lima"]},
    {"id": "b", "question": "Year?", "samples": ["007", None]},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
NAMES = list(ROWS[0])

FORMS = {
    "lines": LINES,
    "byte-order mark": "\ufeff" + LINES,
    "two files joined": "\ufeff" + LINES.replace("\n", "\n\ufeff", 1),
    "Windows line ends": LINES.replace("\n", "\r\n"),
    "old Mac line ends": LINES.replace("\n", "\r"),
    "blank lines": "\n \n" + LINES.replace("\n", "\n\n"),
    "no last line end": LINES.rstrip(),
    "commas after lines": LINES.replace("\n", ",\n"),
    "fence and comment": f"```json\n// exported today\n{LINES}```\n",
    "gzip": gzip.compress(LINES.encode()),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"model": "m", "data": ROWS}, indent=1),
    "by id": json.dumps({row["id"]: row for row in ROWS}),
    "pandas columns": json.dumps({n: {i: row[n] for i, row in enumerate(ROWS)} for n in NAMES}),
    "pandas split": json.dumps({"columns": NAMES, "data": [list(r.values()) for r in ROWS]}),
}


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(save, name, form):
    assert fields(save(name, FORMS[form])) == ROWS


def test_one_object_is_one_row(save):
    row = {"samples": ["a", "b"], "retrieved": [{"text": "a passage"}]}
    assert fields(save("one.json", json.dumps(row, indent=2))) == [{"samples": ["a", "b"]}]


def test_a_large_array_is_read_across_its_buffers(save):
    rows = questions(2000)
    found = records(save("big.json", json.dumps(rows, indent=1)))
    assert [record.fields for record in found] == rows
    assert found[-1].place == f"row 2000 (line {2 + 11 * 1999})"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"samples": ["a", ', "not valid JSON"),
        (b'["a", "b"]', "must be an object"),
        (b'{"samples": "a; b"}', "must be a list"),
        (b'{"samples": [], "correct": "maybe"}', "true or false"),
        (b'{"samples": [], "semuq_format": 99}', "newer semuq"),
        (b'{"n": ' + b"9" * 5000 + b"}", "not valid JSON"),
        (b'{"x": ' + b"[" * MAX_NESTING + b"]" * MAX_NESTING + b"}", "nested deeper"),
        (b'{"x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("position", [0, 1])
def test_a_bad_line_is_named_and_the_others_are_read(save, line, cause, position):
    lines = jsonl(ROWS).encode().splitlines()
    lines.insert(position, line)
    found = records(save("a.jsonl", b"\n".join(lines)))
    bad = found.pop(position)
    assert bad.place == f"line {position + 1}"
    assert cause in bad.error
    assert [record.fields for record in found] == ROWS


def test_nesting_at_the_limit_is_read(save):
    nested = "[" * (MAX_NESTING - 1) + "]" * (MAX_NESTING - 1)
    assert fields(save("a.jsonl", f'{{"samples": ["a"], "x": {nested}}}')) == [{"samples": ["a"]}]


def test_a_line_past_the_limit_costs_only_its_row(save):
    first, second = jsonl(ROWS).splitlines()
    path = save("a.jsonl", f'{first}\n{{"x": "{"a" * MAX_LINE_BYTES}"}}\n{second}\n')
    before, bad, after = records(path)
    assert (bad.place, after.place) == ("line 2", "line 3")
    assert "64 MiB" in bad.error
    assert [before.fields, after.fields] == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            LINES.replace("\u2028", "").encode("cp1252"),
            "line 1: the text is not UTF-8.* --encoding",
        ),
        (LINES.encode("utf-16"), "line 1: the text is not UTF-8"),
        (LINES.encode("utf-16-le"), "line 1: the text is not UTF-8"),
        (gzip.compress(LINES.encode())[:-12], "cut short"),
        (json.dumps(ROWS, indent=1)[:-2], "ends before the closing"),
        (json.dumps(ROWS, indent=1).replace('"b",', '"b"'), "line 12: not valid JSON"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        (b"PK\x03\x04 and no more", "not an Excel workbook"),
        (b"\xd0\xcf\x11\xe0", "save it as a plain .xlsx"),
        ('{"runs": ["a", "b"]}', "no samples in the columns 'runs'; .* --column samples=NAME"),
    ],
    ids=lambda value: "",
)
def test_a_file_that_cannot_be_read_says_why(save, content, cause):
    with pytest.raises(InputError, match=f"a.json: .*{cause}"):
        records(save("a.json", content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jsonl: cannot be read: No such file"):
        records(tmp_path / "gone.jsonl")


def test_a_folder_is_its_files_in_order(save, tmp_path):
    save("2.jsonl", jsonl(ROWS[1:]))
    save("1.json", json.dumps(ROWS[:1]))
    save("_SUCCESS.json", "not rows")
    assert fields(tmp_path) == ROWS
    assert records(tmp_path)[1].place == "2.jsonl, line 1"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8", "gb18030"])
def test_an_encoding_can_be_named(save, encoding):
    path = save("a.jsonl", LINES.encode(encoding))
    assert list(semuq.read_rows(path, encoding=encoding)) == ROWS


def test_a_last_line_cut_inside_a_character_is_one_bad_row(save):
    *whole, cut = records(save("a.jsonl", (LINES + '{"question": "Perú').encode()[:-1]))
    assert ([record.fields for record in whole], cut.error[:14]) == (ROWS, "not valid JSON")
