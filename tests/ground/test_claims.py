import pytest

from semuq._methods.match.v2.claims import Claims, Words
from semuq._models.reader.quick import TABLE
from semuq._models.table import Table

QUESTION = "Tell me about Ines Varga."
SAMPLES = [
    "Ines Varga is a Hungarian cellist, born in Szeged in 1971. She teaches in Vienna.",
    "Born in 1971 in Szeged, Ines Varga plays the cello. Today she is a teacher in Vienna.",
    "Sure! Varga, a cellist from Szeged, Hungary, was born in 1971 and now teaches in Vienna.",
    "The Hungarian cellist Ines Varga (born 1971, Szeged) gives lessons in Vienna.",
]
BORN = "Ines Varga is a cellist who was born in Szeged in 1971. "


@pytest.fixture(scope="module")
def claims():
    return Claims(Words(Table(TABLE)))


def test_the_score_follows_the_share_of_unbacked_claims(claims):
    answers = [
        BORN + "She teaches in Vienna.",
        BORN + "She teaches in Toronto.",
        "Ines Varga is a painter who was born in Porto in 1948. She teaches in Toronto.",
    ]
    none, half, every = (claims.compare(QUESTION, a, SAMPLES).uncertainty for a in answers)
    assert none < half < every
    assert none < 0.2
    assert every > 0.8


def test_marks_fall_on_the_disputed_word_and_not_on_pleasantries(claims):
    answer = f"Great question! {BORN}She teaches in Toronto. Let me know if you need more."
    found = claims.compare(QUESTION, answer, SAMPLES, explain=True)
    assert [span.text for span in found.unsupported] == ["Toronto"]
    assert [s.uncertainty >= 0.5 for s in found.sentences] == [False, False, True, False]


def test_a_denial_of_what_the_samples_say_is_doubted(claims):
    assert claims.compare(QUESTION, "She does not teach in Vienna.", SAMPLES).uncertainty >= 0.5


def test_the_order_of_the_samples_does_not_matter(claims):
    assert claims.compare(None, BORN, SAMPLES) == claims.compare(None, BORN, SAMPLES[::-1])


def test_a_claim_is_found_deep_in_long_samples(claims):
    filler = " ".join(f"Concert number {n} sold out quickly." for n in range(300))
    samples = [f"{filler} {sample} {filler}" for sample in SAMPLES]
    assert claims.compare(QUESTION, BORN, samples).uncertainty < 0.2
