import pytest

import semuq


def explain(samples, question=None, answer=None):
    return semuq.score(samples, question, answer, explain=True).explanation


def test_nothing_is_explained_unless_asked():
    assert semuq.score(["Lima", "Cusco"]).explanation is None


def test_groups_have_shares_and_the_positions_as_given():
    why = explain(
        ["Cusco", "Lima", None, "The capital is Lima.", "I don't know", "Lima", "I can't say."]
    )
    assert [(group.members, group.share) for group in why.groups] == [
        ((1, 3, 5), 1 / 2),
        ((4, 6), 1 / 3),
        ((0,), 1 / 6),
    ]
    assert why.consensus == why.groups[0].text == "Lima"


def test_the_consensus_is_an_answer_even_if_most_samples_decline():
    assert explain(["I don't know"] * 3 + ["Lima"]).consensus == "Lima"


@pytest.mark.parametrize(
    ("sample", "answer", "words"),
    [
        ("It has been Lima since 1535.", "It has been Quito since 1535.", ["Quito"]),
        ("Take 5 mg.", "Take five milligrams.", []),
        ("It cost $3 million.", "😀 It cost $1.2 million.", ["$1.2 million"]),
        ("Lima", "Great question! It's Cusco. Have a lovely day!", ["Cusco"]),
        ("Sure! It's Lima. Anything else?", "Good one! It's Lima. Have a lovely day!", []),
        ("<b>Lima</b>", '<b class="x">Cusco</b>', ["Cusco"]),
        ("👩‍🚒", "👨‍👩‍👧", ["👨‍👩‍👧"]),
        ("東京", "京都", ["京都"]),
        ("ليما", "كوسكو", ["كوسكو"]),
        ("Lima", "The capital of Peru is Lima.", []),
        ("Lima", "The capital of Peru is Bogotá.", ["Bogotá"]),
    ],
)
def test_unsupported_words(sample, answer, words):
    spans = explain([sample] * 3, "What is the capital of Peru?", answer).unsupported
    assert [answer[span.start : span.end] for span in spans] == words
    assert [span.text for span in spans] == words


def test_a_word_in_katakana_is_marked_whole():
    why = explain(["首都はキャンベラです。"] * 3, "首都はどこですか？", "首都はキャンプベルです。")
    assert [span.text for span in why.unsupported] == ["キャンプベル"]


def test_the_focus_is_what_answers_the_question():
    answer = "Happy to help! The museum opened in 1931. It has 40 rooms. Call 555 0100 to book."
    why = explain(["1931", "It opened in 1932.", "In 1931."], "When did the museum open?", answer)
    assert why.focus == (semuq.Span("1931", 36, 40),)
    assert [(group.gist, group.agrees) for group in why.groups] == [("1931", True), ("1932", False)]


def test_a_fact_from_the_prompt_is_unsupported_if_the_samples_took_another():
    why = explain(["14 days."] * 3, "Shoes: 14 days. Coats: 30 days. Boots?", "Boots: 30 days.")
    assert [span.text for span in why.unsupported] in (["30 days"], ["Boots: 30 days"])


def test_each_sentence_has_its_own_span_and_uncertainty():
    samples = [
        "Dr. Ada Moss is a chemist. She was born in Leeds in 1950.",
        "Born in Leeds in 1950, Ada Moss works as a chemist.",
        "Ada Moss, a chemist, was born in Leeds in 1950. She likes chess.",
    ]
    answer = "Dr. Ada Moss is a chemist 🧪.  She was born in Leeds in 1962.\n\nShe won an Oscar. "
    sentences = explain(samples, "Who is Ada Moss?", answer).sentences
    assert [answer[s.start : s.end] for s in sentences] == [
        "Dr. Ada Moss is a chemist 🧪.",
        "She was born in Leeds in 1962.",
        "She won an Oscar.",
    ]
    supported, wrong_year, invented = (sentence.uncertainty for sentence in sentences)
    assert supported < min(0.5, wrong_year) and invented > 0.5
