import pytest

import semuq

QUESTION = "Who painted the ceiling?"


@pytest.mark.parametrize(
    "text",
    [
        "I don't know.",
        "I don’t know",
        "i dont know",
        '"I do not know."',
        "No idea, sorry.",
        "Unknown",
        "I'm sorry, but I can't help with that.",
        "I'm not sure who painted the ceiling.",
        "As an AI language model, I do not have access to that. Please check a museum's website.",
        "The provided context does not mention who painted the ceiling.",
        "There is not enough information to answer.",
        "Je ne sais pas.",
        "わかりません。",
    ],
)
def test_samples_that_all_decline_are_not_confident(text):
    result = semuq.score([text] * 4, QUESTION)
    assert (result.uncertainty, result.flags) == (1.0, ("refused",))


@pytest.mark.parametrize(
    "text",
    [
        "The painter is not known to have had help.",
        'The song is "I Don\'t Know" by Ozzy Osbourne.',
        "The Tomb of the Unknown Soldier",
        "I have no doubt that it was Michelangelo.",
        "Penguins cannot fly.",
    ],
)
def test_answers_are_not_taken_for_refusals(text):
    result = semuq.score([text] * 4, QUESTION)
    assert (result.uncertainty, result.flags) == (0.0, ())


def test_a_hedge_with_an_answer_is_discounted_and_still_compared():
    hedged = "I'm sorry, I don't have access to that. However, it was probably Michelangelo."
    agreeing = semuq.score(["Michelangelo"] * 4, QUESTION, hedged)
    assert agreeing.flags == ()
    assert 0.1 < agreeing.uncertainty < 0.5
    assert semuq.score(["Raphael"] * 4, QUESTION, hedged).uncertainty > 0.8


def test_an_answer_that_declines_is_flagged_whatever_the_samples_say():
    result = semuq.score(["Michelangelo"] * 4, QUESTION, "I don't know.")
    assert (result.uncertainty, result.flags) == (1.0, ("refused",))


def test_one_refusing_sample_raises_the_score_without_the_flag():
    result = semuq.score(["Michelangelo"] * 3 + ["I don't know."], QUESTION)
    assert (result.uncertainty, result.flags) == (0.5, ())


@pytest.mark.parametrize("text", ["We do not offer refunds.", "Sorry, we can't ship to Norway."])
def test_a_plain_no_is_an_answer(text):
    result = semuq.score([text] * 3, "What is your policy?", text)
    assert (result.uncertainty, result.flags) == (0.0, ())


@pytest.mark.parametrize(
    ("message", "answer", "samples"),
    [
        ("hello there", "Hi! How can I help?", ["Hello! What can I do for you?", "Hey, welcome!"]),
        (
            "How much is it?",
            "Which model do you mean?",
            ["Could you tell me which item you're after?", "Are you asking about the red one?"],
        ),
    ],
)
def test_small_talk_and_clarifying_questions_are_named(message, answer, samples):
    result = semuq.score(samples, message, answer)
    assert result.flags == ("no_claim",)
    assert result.uncertainty < 0.5


def test_small_talk_does_not_back_an_answer():
    assert semuq.score(["Hello! How can I help?"] * 3, QUESTION, "Raphael").uncertainty > 0.9


@pytest.mark.parametrize(
    "text",
    [
        "It cannot be determined from the information given.",
        "I really can't tell, sorry.",
        "The policy document doesn't mention that.",
        "Das kann ich leider nicht sagen.",
    ],
)
def test_not_knowing_is_not_a_confident_no(text):
    result = semuq.score([text] * 3, "Is the transfer included in the price?", text)
    assert (result.uncertainty, result.flags) == (1.0, ("refused",))
