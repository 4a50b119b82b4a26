"""Small files of rows, and what reading them gives."""

import json

from semuq._files.columns import Layout
from semuq._files.reading import read_records


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def records(source, sheet=None, id_pattern=None, **columns):
    return list(read_records(source, Layout(columns, sheet, id_pattern)))


def fields(source, **options):
    """The fields of every row, none of which may be bad."""
    found = records(source, **options)
    assert [record.error for record in found] == [None] * len(found)
    return [record.fields for record in found]


def questions(count):
    """Rows whose samples agree to varied degrees."""
    cities = ["Lima", "Cusco", "Oslo", "Bergen", "Quito", "Hanoi", "Accra"]
    return [
        {
            "id": f"q{i}",
            "question": f"Which city is number {i}?",
            "answer": cities[i % 7],
            "samples": [cities[(i + k * (i % 5)) % 7] for k in range(4)],
        }
        for i in range(count)
    ]
