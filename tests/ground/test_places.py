import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq._methods.match.v2.claims.places import LONGEST, places, sentences, size, together


def read(text):
    return [text[start:end] for start, end in sentences(text)]


def test_items_of_a_list_are_sentences_without_their_markers():
    text = "Steps:\n1. Open Settings.\n- Ask Dr. Lee, who\nknows the rest. Done!"
    assert read(text) == ["Steps:", "Open Settings.", "Ask Dr. Lee, who\nknows the rest.", "Done!"]


@given(st.text(st.sampled_from("ab Z.,\n!é字。😀|\ud800"), max_size=900))
def test_sentences_lose_no_letter_and_none_is_too_long(text):
    found = read(text)
    assert [c for c in "".join(found) if c.isalpha()] == [c for c in text if c.isalpha()]
    assert all(part == part.strip() != "" and size(part) <= LONGEST for part in found)


@pytest.mark.parametrize("write", [json.dumps, repr, lambda value: json.dumps(value, indent=2)])
def test_a_field_reads_with_its_record_and_its_keys(write):
    plans = [{"name": "Café", "monthlyFee": 9}, {"name": "Team", "extras": {"sso": False}}]
    text = write({"plans": plans, "owner": None})
    found = places([text])
    assert together(found) == (
        "plans (Café) name: Café. monthly fee: 9. plans (Team) name: Team. extras: it has no sso."
    )
    assert text[found[1].start : found[1].end][1:] in ('monthlyFee": 9', "monthlyFee': 9")


def test_a_long_value_is_read_sentence_by_sentence():
    text = json.dumps({"note": "The lift is broken.\n" + "Use the stairs by the café. " * 5})
    first, second, *_ = places([text])
    assert text[first.start : first.end] == "The lift is broken."
    assert second.text == "note: Use the stairs by the café."


def test_text_that_only_begins_like_json_is_prose():
    assert (
        together(places(["[1] Fees rose. They fell later."])) == "[1] Fees rose. They fell later."
    )


def test_a_row_of_a_table_reads_with_its_columns():
    table = "| Plan | Price |\n|---|---|\n| Team | $18 |"
    assert places([table])[-1].text == "Plan: Team, Price: $18."


def test_deep_nesting_is_read_without_recursion():
    assert together(places(["[" * 20_000 + "7" + "]" * 20_000])) == "7."
