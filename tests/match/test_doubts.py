"""When a deep reader is asked, and what it settles."""

import pytest

import semuq
from semuq._models.reader.deep import DeepReader

PARKING = "Can guests park at the Alder Hotel?"
YES = "Good question! Our courtyard has twelve spaces for people staying with us. Safe travels!"
NO = "Thanks for asking. You would have to leave the car in the public garage across town."


@pytest.fixture
def asked(monkeypatch):
    """What the deep reader's model is run on."""
    pairs, read = [], DeepReader._read
    monkeypatch.setattr(DeepReader, "_read", lambda self, new: pairs.extend(new) or read(self, new))
    return pairs


@pytest.mark.parametrize(
    ("question", "answer", "samples"),
    [
        ("Who wrote it?", "Ada Moss", ["Moss", "Tom Askew", "Ada Moss"]),
        ("When did it open?", "It opened in 1911.", ["In 1913, I believe.", "It was 1911."]),
        ("Who founded it?", "Tom Askew founded it.", ["Its founder was Ida Lorne."] * 3),
        (PARKING, "Yes, they can.", ["Yes, there is a car park.", "No, I'm afraid not."]),
    ],
)
def test_names_values_and_a_plain_yes_or_no_need_no_transformer(asked, question, answer, samples):
    assert semuq.Scorer().score(samples, question, answer).uncertainty is not None
    assert asked == []


def test_an_implied_yes_or_no_is_read_once_for_each_text(asked):
    scorer = semuq.Scorer()
    same, other = (scorer.score([text] * 3, PARKING, "Yes.").uncertainty for text in (YES, NO))
    assert same < 0.5 <= other
    assert scorer.score([YES, NO], PARKING, "Yes.").uncertainty > same
    assert [pair.evidence for pair in asked] == [YES, NO]


@pytest.mark.parametrize("question", [PARKING, "What should guests do with their cars?"])
def test_a_large_row_of_long_texts_gets_few_and_short_readings(asked, question):
    filler = " The lobby was redecorated last spring." * 200
    samples = [f"{text} Room {i} is free.{filler}" for i in range(40) for text in (YES, NO)]
    semuq.Scorer().score(samples, question, YES)
    assert len(asked) <= 6
    assert all(len(pair.evidence) + len(pair.claim) <= 620 for pair in asked)


def test_two_samples_with_no_answer_are_read_as_an_answer_and_its_samples_are(asked):
    question = "When should I install the update?"
    one, other = "Install it before you pair the sensor.", "Update first, then pair the sensor."
    semuq.Scorer().score([one, other], question)
    assert [{pair.evidence, pair.claim} for pair in asked] == [{one, other}]


def test_the_english_model_is_not_asked_about_another_script(asked):
    samples = ["Машину можно оставить во дворе.", "Своей стоянки у гостиницы, увы, не имеется."]
    semuq.Scorer().score(samples, "Есть ли у гостиницы парковка?", samples[0])
    assert asked == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "answer", "same", "other"),
    [
        (
            "Можно ли приехать в гостиницу с собакой?",
            "Здравствуйте! Мы рады гостям с питомцами.",
            "Собаки у нас разрешены, миску выдадим на стойке.",
            "К сожалению, проживание с животными запрещено.",
        ),
        (
            "这家酒店提供免费早餐吗？",
            "您好！房费已经包含早餐，无需另外付钱。",
            "住客每天早上都可以免费用餐。",
            "早餐需要另外收费，每位五十元。",
        ),
    ],
)
def test_the_multilingual_reader_reads_an_implied_yes_or_no(question, answer, same, other):
    scorer = semuq.Scorer(options={"reader": "multilingual"})
    scores = [scorer.score([text] * 3, question, answer).uncertainty for text in (same, other)]
    assert scores[0] < 0.5 <= scores[1]
