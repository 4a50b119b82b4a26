import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq import InputError
from semuq._files.cells import guard_formula, parse_printed, unguard_formula
from support.tables import fields, records

TEXTS = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), max_size=8)
PRINTERS = [
    json.dumps,
    repr,
    lambda texts: repr(tuple(texts)),
    lambda texts: str(np.array(texts)),
    lambda texts: repr(np.array(texts, dtype=object)).removeprefix("array"),
    lambda texts: repr(list(np.array(texts))),
]


@given(TEXTS, st.sampled_from(PRINTERS))
def test_a_printed_list_reads_back(texts, printer):
    assert list(parse_printed(printer(texts), "samples", numbers_as_text=True)) == texts


@pytest.mark.parametrize(
    ("cell", "samples"),
    [
        ("['Oslo' 'Bergen']", ["Oslo", "Bergen"]),
        ("['Oslo', \"it's Oslo\", None, nan]", ["Oslo", "it's Oslo", None, None]),
        ('["Oslo", NaN, null]', ["Oslo", None, None]),
        ("[007, 1.50]", ["007", "1.50"]),
        ("[1912 1913]", ["1912", "1913"]),
        (" ", None),
    ],
)
def test_samples_in_a_cell(cell, samples):
    assert fields([{"samples": cell}]) == [{"samples": samples}]


@pytest.mark.parametrize(
    "cell",
    ["Oslo", "[Oslo, Bergen]", "['a' ... 'z']", "['it''s']", "['a', 'b", "[open('x')]", "[" * 9999],
)
def test_a_cell_that_is_no_sure_list_is_refused(cell):
    [record] = records([{"samples": cell}])
    assert "must be a list" in record.error


@pytest.mark.parametrize(
    ("cell", "gold"),
    [
        ("['Lima' 'Ciudad de los Reyes']", ["Lima", "Ciudad de los Reyes"]),
        ("[0, 1]", ["[0, 1]"]),
        ("{1, 2}", ["{1, 2}"]),
        ("{'ground_truth': '4', 'style': 'rule'}", ["4"]),
        ({"n": 1}, ['{"n": 1}']),
        (1912.0, ["1912"]),
        ("", []),
        (None, []),
    ],
)
def test_gold(cell, gold):
    assert fields([{"samples": [], "gold": cell}])[0]["gold"] == gold


@pytest.mark.parametrize(
    ("column", "cell", "correct"),
    [
        ("correct", "TRUE ", True),
        ("correct", "False", False),
        ("Is Correct", 0.0, False),
        ("correct", "", None),
        *[("correct", word, True) for word in ("WAHR", "Vrai", "1.00", "1,0", "PASS", "ИСТИНА")],
        *[("correct", word, False) for word in ("falsch", "FAUX", "0.00", "-0", "fail", "YANLIŞ")],
        ("hallucinated", "WAHR", False),
        ("hallucinated", 1, False),
        ("hallucinated", "no", True),
    ],
)
def test_verdicts(column, cell, correct):
    assert fields([{"samples": [], column: cell}])[0]["correct"] is correct


@pytest.mark.parametrize("cell", ["maybe", 0.5, "2"])
def test_an_unreadable_verdict_is_an_error_that_leaves_the_other_fields(cell):
    [record] = records([{"samples": ["a"], "correct": cell}])
    assert "must be true or false" in record.error
    assert record.fields == {"samples": ["a"], "correct": None}


@given(st.text("'=+-@\t1a"))
def test_guarding_a_formula_can_be_undone(text):
    assert unguard_formula(guard_formula(text)) == text


def test_numbered_columns_are_sorted_as_numbers():
    row = {f"response_{n}": str(n) for n in (10, 2, 0)}
    assert fields([row]) == [{"samples": ["0", "2", "10"]}]


@pytest.mark.parametrize("wanted", ["Run A, run b", "run *"])
def test_options_name_other_columns(wanted):
    row = {"run a": "x", "run b": "y", "answer": "x", "label": 1, "query": "q"}
    found = fields([row], samples=wanted, gold="answer", wrong="label", question="")
    assert found == [{"samples": ["x", "y"], "gold": ["x"], "correct": False}]


@pytest.mark.parametrize(
    ("row", "columns", "message"),
    [
        ({"responses": [], "outputs": []}, {}, "'responses' and 'outputs' could each be"),
        ({"s1": 1, "s2": 1, "answer1": 1, "answer2": 1}, {}, "each begin a series"),
        ({"samples": []}, {"answer": "anser"}, "no column is called 'anser'; .* 'samples'"),
        ({"a": 1, "b": 1}, {"samples": "a,b,c"}, "no column is called 'c'"),
        ({"samples": []}, {"smaples": "x"}, "no column role is called 'smaples'"),
    ],
)
def test_a_guess_or_a_slip_is_refused(row, columns, message):
    with pytest.raises(InputError, match=message):
        records([row], **columns)


def test_a_repeated_header_is_not_dropped(save):
    with pytest.raises(InputError, match="could each be the samples"):
        records(save("a.csv", "samples,samples\n[],[]\n"))
    [record] = records(save("b.csv", "samples,note,note\n[],a,b\n"))
    assert list(record.original.values()) == ["[]", "a", "b"]


def test_a_question_is_a_list_only_when_it_is_chat_messages():
    chat = [{"role": "user", "content": "Peru?"}]
    rows = [{"samples": [], "question": text} for text in (repr(chat), '["b", "a"]')]
    assert [row["question"] for row in fields(rows)] == [chat, '["b", "a"]']
