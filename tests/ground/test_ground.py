import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semuq
from semuq._methods.ground import MAX_ANSWER_CHARS

QUESTION = "How much is the ferry to Skerra?"
PASSAGES = [
    "The ferry to Holm takes 20 minutes. A ticket to Holm costs £4.",
    "A ticket for the Skerra ferry costs £11. Dogs are not allowed on board.",
]


@pytest.fixture(scope="module")
def ground():
    return semuq.Scorer("ground")


def check(scorer, answer, context=PASSAGES, question=QUESTION):
    return scorer.score(answer=answer, context=context, question=question, explain=True)


def test_a_supported_answer_points_at_its_source(ground):
    result = check(ground, "Hi there! You'll pay £11 for the crossing to Skerra. Anything else?")
    assert result.uncertainty < 0.5
    assert result.explanation.unsupported == result.flags == ()
    greeting, claim, _ = result.explanation.sentences
    assert greeting.source is None
    assert claim.source == semuq.Source(1, "A ticket for the Skerra ferry costs £11.", 0, 40)


@pytest.mark.parametrize(
    ("answer", "marked", "contradicting"),
    [
        ("The Skerra ferry costs £4.", "4", "costs £11"),
        ("It costs £11. You can bring your dog on board.", "", "Dogs are not allowed"),
        ("The Skerra ferry costs £11, and lunch is served on deck.", "lunch", None),
    ],
)
def test_a_fault_is_marked_with_the_place_that_contradicts_it(
    ground, answer, marked, contradicting
):
    result = check(ground, answer)
    assert result.uncertainty >= 0.5
    why = result.explanation
    assert marked in " ".join(span.text for span in why.unsupported)
    assert not any("11" in span.text for span in why.unsupported)
    source = why.sentences[-1].source
    assert source is None if contradicting is None else contradicting in source.text
    assert source is None or source.contradicts


@pytest.mark.parametrize(
    "answer", ["Hello! How can I help?", "The passages do not say when the ferry leaves.", "👍"]
)
def test_what_asserts_nothing_is_no_fault(ground, answer):
    result = check(ground, answer)
    assert result.uncertainty < 0.5
    assert result.flags == ("no_claim",)


def test_a_value_in_other_words_is_the_same_value(ground):
    passage = "We email you a download link. That stays valid for 72 hours. Support is free."
    scores = [
        check(
            ground, f"You get a link by email, good for {days} days.", [passage], None
        ).uncertainty
        for days in ("three", "five")
    ]
    assert scores[0] < 0.5 <= scores[1]


def test_a_message_may_hold_both_the_passage_and_the_question(ground):
    message = "The bridge opened in 1932. The tunnel opened in 1992.\n\nWhen did the bridge open?"
    assert check(ground, "In 1932.", [message], message).uncertainty < 0.5
    assert check(ground, "The bridge opened in 1992.", [message], message).uncertainty >= 0.5


def test_records_and_tool_results_are_passages(ground):
    rooms = [{"name": "Attic", "sleeps": 2, "balcony": False}, {"name": "Loft", "sleeps": 5}]
    for context in (rooms, [{"role": "tool", "content": json.dumps({"rooms": rooms})}]):
        scores = [
            check(ground, answer, context, "Tell me about the Attic.").uncertainty
            for answer in ("The Attic sleeps two.", "The Attic sleeps 5.", "It has a balcony.")
        ]
        assert [score >= 0.5 for score in scores] == [False, True, True]


@pytest.mark.slow
def test_the_last_of_100_000_words_is_read(ground):
    filler = [f"Locker {n} in the old harbour building is painted grey." for n in range(10_000)]
    result = check(ground, "The Skerra ferry costs £11.", [" ".join(filler + PASSAGES)])
    assert result.uncertainty < 0.5
    assert result.explanation.sentences[0].source.start > 500_000


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"answer": "£11"}, "no_context"),
        ({"answer": "£11", "context": [" "]}, "no_context"),
        ({"context": PASSAGES}, "no_answer"),
        ({"answer": "a" * (MAX_ANSWER_CHARS + 1), "context": PASSAGES}, "too_large"),
    ],
)
def test_a_row_that_cannot_be_checked_gets_a_reason(ground, row, reason):
    result = ground.score(**row)
    assert (result.uncertainty, result.reason) == (None, reason)


def test_a_row_scores_the_same_alone_and_in_a_batch(ground):
    answers = ["It costs £11. Dogs are banned.", "It is free.", "It costs £11."]
    rows = [{"answer": answer, "context": PASSAGES, "question": QUESTION} for answer in answers]
    alone = semuq.Scorer("ground", threads=1)
    assert ground.score_many(rows) == [alone.score(**row) for row in rows]


def test_the_fast_reader_needs_no_verifier_and_finds_an_invention():
    fast = semuq.Scorer("ground", nli="no/such-model", options={"reader": "fast"})
    assert check(fast, "Hello! A ticket for the Skerra ferry costs £11.").uncertainty < 0.5
    assert check(fast, "Captain Ortega sells champagne for £30.").uncertainty >= 0.5


ODD = st.text(st.sampled_from('ab 1.\n字😀|{}[]":'), min_size=1, max_size=30)


@settings(max_examples=12)
@given(ODD, ODD)
def test_any_text_gets_a_score_on_the_scale_and_true_spans(ground, answer, passage):
    result = check(ground, f"{answer}a", [passage, "{}"], None)
    assert 0 <= result.uncertainty <= 1
    for span in (*result.explanation.unsupported, *result.explanation.sentences):
        assert f"{answer}a"[span.start : span.end] == span.text


@pytest.mark.slow
def test_the_open_cases_pass(ground, shared):
    cases = map(json.loads, (shared / "data/cases/grounded.jsonl").read_bytes().splitlines())
    passed = [
        check(ground, case["supported"], case["context"], case["question"]).uncertainty
        < 0.5
        <= check(ground, case["unsupported"], case["context"], case["question"]).uncertainty
        for case in cases
    ]
    assert sum(passed) >= 14
