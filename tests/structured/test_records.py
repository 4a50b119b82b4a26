"""JSON and tool calls, field by field."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semuq import Scorer

SCORER = Scorer("match@2", options={"reader": "fast"})


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def explain(answer, *samples, scorer=SCORER, **row):
    return scorer.score(list(map(text, samples)), answer=text(answer), explain=True, **row)


def doubted(result):
    return [field.path for field in result.explanation.fields if field.uncertainty >= 0.5]


def calls(*made, content=None):
    functions = [{"name": name, "arguments": text(arguments)} for name, arguments in made]
    listed = [{"id": f"c{random.random()}", "type": "function", "function": f} for f in functions]
    return {"role": "assistant", "content": content, "tool_calls": listed}


@pytest.mark.parametrize(
    "sample",
    [
        '{"tags": ["b", "a"], "n": 1e3, "ok": true, "note": null}',
        'Sure! {"n": 1000.0, "ok": true, "tags": ["a", "b"]} Anything else?',
        'See [1] and {this}:\n```\n{"n": 1000, "ok": true, "tags": ["a", "b"]}\n```\nDone.',
        '```json{"n": 1000, "ok": true, "tags": ["a", "\\u0062"]}```',
        '\ufeff{"n": 1000, "ok": true, "tags": ["a", "b"]}\r\n',
    ],
)
def test_spelling_does_not_count(sample):
    answer = {"n": 1000, "ok": True, "tags": ["a", "b"]}
    assert explain(answer, sample, sample).uncertainty == 0
    assert explain(sample, answer, answer).uncertainty == 0


@pytest.mark.parametrize(
    ("answer", "sample", "paths"),
    [
        ({"from": "A", "to": "B"}, {"from": "B", "to": "A"}, ["/from", "/to"]),
        ({"ok": True}, {"ok": 1}, ["/ok"]),
        ({"l": [{"ok": False}]}, {"l": [{"ok": 0}]}, ["/l/0/ok"]),
        ({"n": 0}, {"n": None}, ["/n"]),
        ({"n": 1}, {"n": 1, "a/b~": 2}, ["/a~1b~0"]),
        ({"id": "00731"}, {"id": "731"}, ["/id"]),
        ({"version": "3.10"}, {"version": "3.1"}, ["/version"]),
        (
            {"address": "12 Mill Lane, West End, Leeds"},
            {"address": "12 Mill Road, West End, Leeds"},
            ["/address"],
        ),
        ({"point": [1.5, 2.5]}, {"point": [2.5, 1.5]}, ["/point/0", "/point/1"]),
        ({"ranking": ["a", "b"]}, {"ranking": ["b", "a"]}, ["/ranking/0", "/ranking/1"]),
        ({"tags": ["a", "b"]}, {"tags": ["c", "b", "a"]}, ["/tags/2"]),
        ([{"a": 1}, {"a": 2}], [{"a": 2}], ["/0", "/0/a"]),
        ({"sql": "SELECT a FROM t WHERE b = 1"}, {"sql": "SELECT a FROM t WHERE b != 1"}, ["/sql"]),
        ({"sql": "SELECT a FROM t WHERE b = 1"}, {"sql": "select t.a from t where b=1;"}, []),
        ({"name": "Oat milk", "price": "2.40"}, {"name": "Oat Milk", "price": "2.4"}, []),
        ('{"a": 1}\n{"a": 2}', '{"a": 1}\n{"a": 3}', ["/1/a"]),
    ],
)
def test_the_differing_fields_are_named(answer, sample, paths):
    result = explain(answer, sample, sample)
    assert doubted(result) == paths
    assert result.uncertainty == bool(paths)


def test_one_field_of_thirty_with_its_alternatives_marks_and_groups():
    record = {f"f{i}": i for i in range(30)}
    result = explain(record, record, *(record | {"f7": n} for n in (70, 70, 71)))
    field = result.explanation.fields[7]
    assert (result.uncertainty, field.path, field.value) == (0.75, "/f7", 7)
    assert [(a.value, a.share) for a in field.alternatives] == [(70, 0.5), (71, 0.25)]
    assert [span.text for span in result.explanation.unsupported] == ["7"]
    assert [group.members for group in result.explanation.groups] == [(1, 2), (0,), (3,)]


def test_lists_align_by_content():
    items = [{"sku": f"S{i}", "qty": i % 7, "price": i * 1.5} for i in range(1000)]
    changed = [item | {"qty": 99} for item in items]
    random.Random(0).shuffle(changed)
    assert doubted(explain(items, changed, changed)) == [f"/{i}/qty" for i in range(1000)]


def test_a_reworded_reason_neither_hides_nor_fakes_a_changed_label():
    answer = {"label": "spam", "reason": "It promises a prize and asks for bank details."}
    reworded = {"label": "spam", "reason": "The sender wants bank details in return for a prize."}
    assert explain(answer, reworded, reworded).uncertainty < 0.5
    assert doubted(explain(answer, *[answer | {"label": "ham"}] * 2)) == ["/label"]


def test_free_text_that_says_something_else_disagrees():
    answer = {"to": "ann@example.com", "body": "Your refund of $40 will arrive on Monday."}
    other = answer | {"body": "Your refund of $400 will arrive on Friday."}
    assert doubted(explain(answer, other, other)) == ["/body"]


@pytest.mark.parametrize(
    "bad", ['{"a": 1', '{"a": 1,}', "{'a': 1}", '{"a": NaN}', "No.", "[" * 5000, '{"a": "\\ud800"}']
)
def test_a_malformed_sample_disagrees(bad):
    result = explain({"a": 1}, {"a": 1}, {"a": 1}, {"a": 1}, bad)
    assert result.uncertainty == 0.25
    assert explain(bad.replace("[" * 5000, "["), {"a": 1}, {"a": 1}).uncertainty == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ('{"a":' * 65 + "1" + "}" * 65, "64 deep"),
        ('{"a":' * 20_000, "64 deep"),
        (text({"a": [0] * 2001}), "2,000 items"),
        (text([[0] * 1000] * 51), "50,000 values"),
    ],
    ids=["deep", "very deep", "long", "large"],
)
def test_limits(answer, cause):
    result = explain(answer, answer, answer)
    assert result.reason == "too_large" and cause in result.message


@pytest.mark.parametrize("ignore", ["at, id", ["/items/*/id", "/at"]])
def test_ignored_fields(ignore):
    scorer = Scorer("match@2", options={"reader": "fast", "ignore": ignore})
    sample = {"at": 2, "items": [{"id": 2, "n": 5}]}
    result = explain({"at": 1, "items": [{"id": 1, "n": 5}]}, sample, sample, scorer=scorer)
    assert [(f.path, f.uncertainty) for f in result.explanation.fields] == [("/items/0/n", 0)]


def test_the_kind_can_be_forced_or_turned_off():
    off = Scorer("match@2", options={"reader": "fast", "structure": "off"})
    assert explain({"a": 1}, {"a": 1}, {"a": 1}, scorer=off).explanation.fields == ()
    forced = Scorer("match@2", options={"reader": "fast", "structure": "json"})
    assert explain("Paris", "Paris", "Paris", scorer=forced).flags == ("malformed",)


def test_the_schema_gives_enums_defaults_and_sets():
    reasons = ["the item arrived broken", "the item arrived in a broken box"]
    schema = {
        "$defs": {"Reason": {"enum": reasons}},
        "properties": {
            "reason": {"anyOf": [{"$ref": "#/$defs/Reason"}, {"type": "null"}]},
            "count": {"default": 1},
            "sizes": {"uniqueItems": True},
        },
    }
    answer, sample = (
        {"reason": reasons[0], "sizes": [1, 2]},
        {"reason": reasons[1], "sizes": [2, 1], "count": 1},
    )
    [result] = SCORER.score_many(
        [{"answer": text(answer), "samples": [text(sample)] * 2, "schema": schema}], explain=True
    )
    assert doubted(result) == ["/reason"]


def test_without_an_answer_the_commonest_sample_is_scored():
    result = SCORER.score(['{"a": 2}', '{"a": 1}', '{"a":1}'], explain=True)
    assert result.uncertainty == 0.5
    assert [group.members for group in result.explanation.groups] == [(1, 2), (0,)]


WEATHER = [("weather", {"city": "Oslo"}), ("weather", {"city": "Rome"}), ("clock", "")]
EVERY_PATH = ["/weather", "/weather/0/city", "/weather/1/city", "/clock"]


@pytest.mark.parametrize(
    ("sample", "paths"),
    [
        (calls(*WEATHER[::-1], content="Let me look."), []),
        (calls(*WEATHER[:2], ("clock", {})), []),
        (calls(*WEATHER[:2]), ["/clock"]),
        (calls(*WEATHER, ("pay", {"n": 1})), ["/pay"]),
        (calls(("weather", {"city": "Roma"}), *WEATHER[::2]), ["/weather/1/city"]),
        (calls(("weather", '{"city": "Os')), EVERY_PATH),
        ("It is sunny.", EVERY_PATH),
    ],
)
def test_tool_calls(sample, paths):
    result = SCORER.score([sample] * 2, answer=calls(*WEATHER), explain=True)
    assert (doubted(result), result.uncertainty) == (paths, bool(paths))


def test_text_against_calls():
    samples = [calls(*WEATHER)] * 3 + ["It is sunny."]
    assert SCORER.score(samples, answer="It is sunny.").uncertainty == pytest.approx(0.75, abs=0.02)


SCALARS = st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from(["a", 'b"]', "é c", ""])
DOCUMENTS = st.dictionaries(
    st.sampled_from("abc"),
    st.recursive(
        SCALARS, lambda s: st.lists(s, max_size=3) | st.dictionaries(st.sampled_from("ab/"), s)
    ),
    min_size=1,
)


@given(DOCUMENTS, DOCUMENTS)
def test_agreement_is_mutual_and_marks_lie_on_values(a, b):
    result = explain(a, b, b)
    assert result.uncertainty == explain(b, a, a).uncertainty
    assert bool(doubted(result)) == (result.uncertainty == 1)
    assert explain(a, json.dumps(a, indent=1, sort_keys=True), a).uncertainty == 0
    json.dumps(result.to_dict(), allow_nan=False)
    assert all(text(a)[s.start : s.end] == s.text for s in result.explanation.unsupported)
