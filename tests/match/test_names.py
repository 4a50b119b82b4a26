"""Addresses, paths and names in code, which count as a whole; and initialisms."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq
from semuq._methods.match.v2.exact import find_literals
from semuq._methods.match.v2.initialisms import spelled_out
from semuq._methods.match.v2.prose import Prose
from semuq._methods.match.v2.reading import Readers
from semuq._models.reader.quick import TABLE


@pytest.fixture(params=["deep", "fast"])
def score(request):
    scorer = semuq.Scorer(options={"reader": request.param})
    return lambda question, one, other: scorer.score([other] * 3, question, one, explain=True)


@pytest.mark.parametrize(
    ("question", "name", "same", "other"),
    [
        ("What is the support email?", "help@acme.io", "Help@Acme.io", "care@acme.io"),
        ("Where are the docs?", "https://acme.io/docs/v2", "acme.io/docs/v2/", "acme.io/docs/v3"),
        ("Which file holds the settings?", "config.yaml", "app/config.yaml", "config.json"),
        ("Where is the log?", "/var/log/error.log", "`/var/log/error.log`", "/var/log/access.log"),
        ("Which option limits it?", "max_tokens", "`max_tokens`", "max_new_tokens"),
        ("What is my blood type?", "A+", "**A+**", "A-"),
        ("Which language is it in?", "C++", "C++", "C#"),
    ],
)
def test_a_name_in_chat_is_compared_and_marked_as_a_whole(score, question, name, same, other):
    answer, sample = f"Sure! It is {name}. Enjoy!", "Good question. That would be {}, as of today."
    assert score(question, answer, sample.format(same)).uncertainty < 0.3
    result = score(question, answer, sample.format(other))
    assert result.uncertainty > 0.7
    assert [span.text for span in result.explanation.unsupported] == [name]


def test_links_to_different_sources_are_asides(score):
    one, other = "Bram Stoker wrote it. See https://a.org/x.", "Bram Stoker (https://b.com/y)."
    assert score("Who wrote Dracula?", one, other).uncertainty < 0.3
    one, other = "It is 1887. More at https://a.org/wiki/1887", "1887 (see b.com/topic/1887)."
    assert score("When did the bridge open?", one, other).uncertainty < 0.3


@pytest.mark.parametrize(
    "text",
    [
        "e.g. at 3 p.m. in the U.S.",
        "60 km/h and/or 1/2/2020, red/green/blue",
        "It ended.Then 3.14 came",
        "A+B, X-ray, _this_ and <b>that</b>",
    ],
)
def test_ordinary_punctuation_makes_no_literal(text):
    assert find_literals(text) == []


def test_only_so_many_values_of_a_text_are_read():
    prose = Prose(Readers("fast", TABLE, 1), "How many?", ["7 " * 2000])
    assert 0 < len(prose.values) <= 128


@given(st.text("aA1._@/+-#: é"))
def test_a_literal_lies_within_its_text(text):
    assert all(0 <= value.start < value.end <= len(text) for value in find_literals(text))


@pytest.mark.parametrize(
    ("short", "name", "rival"),
    [
        ("the UK", "the United Kingdom", "the United States"),
        ("NYC", "New York City", "Kansas City"),
        ("the F.B.I.", "the Federal Bureau of Investigation", "the Federal Reserve"),
    ],
)
@pytest.mark.parametrize("frame", ["{}", "Good question! That would be {}, as I recall."])
def test_an_initialism_agrees_with_its_words(score, frame, short, name, rival):
    same, other = (score("Which?", frame.format(short), frame.format(n)) for n in (name, rival))
    assert same.uncertainty < 0.3 < 0.5 < other.uncertainty


def test_marks_fall_on_the_initialism_as_it_is_written():
    samples = ["It is in the United Kingdom.", *["It is in France."] * 3]
    result = semuq.score(samples, "Where is it?", "It is in the UK. Enjoy!", explain=True)
    (span,) = result.explanation.unsupported
    assert span.text.endswith("UK") and span.end == len("It is in the UK")


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        ("What does ECB stand for?", ["ECB is short for it.", "European Central Bank"]),
        ("Who decides?", ["ECB", "European Central Bank", "England Cricket Board"]),
        ("Who decides?", ["The European Central Bank (ECB)", "Germany"]),
    ],
)
def test_an_initialism_that_is_asked_about_or_unclear_stays(question, texts):
    assert list(spelled_out(question, texts)) == texts
