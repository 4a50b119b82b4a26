import pytest

import semuq


def split(one, other, question=None):
    return semuq.score([one, other] * 3, question).uncertainty


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The ferry runs on Sundays.", "The ferry doesn't run on Sundays."),
        ("The ferry runs on Sundays.", "The ferry doesn’t run on Sundays."),
        ("The warranty applies to screens.", "The warranty no longer applies to screens."),
        ("The bread contains gluten.", "The bread is gluten-free."),
        ("Yes, it is safe.", "No, it is not safe."),
        ("It does.", "It does not."),
        ("It opened in 1887.", "It opened in 1889."),
        ("Take 5 mg.", "Take 50 mg."),
        ("Take 5 mg.", "Take 5 g."),
        ("It is 4 °C.", "It is -4 °C."),
        ("It closes at 5 pm.", "It closes at 5 am."),
        ("It costs $40.", "It costs €40."),
        ("12345678901234567890", "12345678901234567891"),
        ("Spain beat Italy.", "Italy beat Spain."),
        ("Spain beat Italy.", "Spain was beaten by Italy."),
        ("Tom is Ann's teacher.", "Ann is Tom's teacher."),
        ("2 cats and 3 dogs", "3 cats and 2 dogs"),
        ("It is Canberra. Many think it's Sydney.", "It is Sydney. Many think it's Canberra."),
        ("Prices rose.", "Prices fell."),
        ("The system is stable.", "The system is unstable."),
        ("She voted for the bill.", "She voted against the bill."),
        ("Charlotte Brontë", "Emily Brontë"),
        ("Elizabeth I", "Elizabeth II"),
        ("It is considered safe.", "It is not considered safe."),
        ("Take vitamin A.", "Take vitamin D."),
        ("C++", "C#"),
        ("C", "C++"),
        ("👍", "👎"),
        ("?", "!"),
        ("The Who", "The The"),
        ("ሰላም", "ውሃ"),
        ("Der Zug fährt heute.", "Der Zug fährt heute nicht."),
        (r"\boxed{2\sqrt{3}}", r"\boxed{3\sqrt{2}}"),
        (r"\boxed{(1, 2)}", r"\boxed{(2, 1)}"),
    ],
)
def test_different_meanings_score_high(one, other):
    assert split(one, other) > 0.4  # an even split cannot pass 0.6


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Lima.", "The capital of Peru is Lima."),
        ("Peru's capital is Lima.", "Lima is the capital of Peru."),
        ("three", "3"),
        ("twenty-one", "21"),
        ("two thousand and five", "2005"),
        ("$1.2 million", "1,200,000 dollars"),
        ("1,200 km", "1200 kilometres"),
        ("2 hours", "120 minutes"),
        ("5 mg", "5"),
        ("4 July 1776", "July 4, 1776"),
        ("1776-07-04", "07/04/1776"),
        ("5 p.m.", "17:00"),
        ("1/2", "0.5"),
        ("50%", "one half"),
        ("1 1/2", "1.5"),
        ("3,5", "3.5"),
        ("1/3", "0.33"),
        ("１２", "١٢"),
        ("Bogotá", "**BOGOTA**"),
        ("Spain beat Italy.", "Italy was beaten by Spain."),
        ("Spain beat Italy.", "Italy lost to Spain."),
        ("Anna is taller than Ben.", "Ben is shorter than Anna."),
        ("It has salt, sugar and flour.", "It has flour, salt, and sugar."),
        ("True", "That is correct."),
        ("- Paris\n- Rome", "1. Rome\n2. Paris"),
        ("It is not safe.", "It is dangerous."),
        ("It is Lima, not Cusco.", "Lima"),
        (r"So we get $\boxed{\frac{1}{2}}$.", "The answer is 0.5."),
    ],
)
def test_rewordings_score_low(one, other):
    assert split(one, other) < 0.15


@pytest.mark.parametrize(
    ("question", "one", "other"),
    [
        ("Is it Chile or Peru?", "It is Chile.", "It is Peru."),
        ("Which is larger, Chile or Peru?", "Peru", "Chile is larger than Peru."),
        ("Shoes: 14 days. Coats: 30 days. And boots?", "You have 14 days.", "You have 30 days."),
        ("Maria runs sales, Omar support. Who signs?", "Omar signs.", "Maria signs."),
    ],
)
def test_facts_that_stand_in_the_prompt_still_count(question, one, other):
    assert split(one, other, question) > 0.4


def test_a_restated_question_agrees_with_its_verdict():
    question = "Do bats lay eggs?"
    assert split("No.", "Bats do not lay eggs.", question) < 0.15
    assert split("Yes.", "Bats do not lay eggs.", question) > 0.4


def test_the_final_result_outweighs_the_working():
    one = "There are 3 boxes of 4, and 3 * 4 = 12. With 2 loose ones, that is 12 + 2 = 14."
    another_way = (
        "Count up: 2 + 4 = 6, 6 + 4 = 10, 10 + 4 = 14. So the 3 boxes and the rest make 14."
    )
    question = "How many are 3 boxes of 4 and 2 more?"
    assert split(one, another_way, question) < 0.1
    assert split(one, one.replace("14", "15"), question) > 0.5


def test_a_final_date_is_read_whole():
    ending = "Today is 04/30/2021 and April has 30 days. We add one day, so tomorrow is {}."
    assert split(ending.format("05/01/2021"), ending.format("May 1, 2021")) < 0.05
    assert split(ending.format("05/01/2021"), ending.format("05/02/2021")) > 0.5


@pytest.mark.parametrize("endings", [("so it is 14", "so it is 41"), ("ask Lena", "ask Omar")])
def test_a_difference_after_a_long_shared_opening_counts(endings):
    opening = " ".join(f"Crate k{i} was counted and stored." for i in range(120))
    assert split(*(f"{opening} In the end, {ending}." for ending in endings)) > 0.4


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Yes, since 3 * 4 = 12.", "No, since 3 * 4 = 12."),
        ("We get 3 * 4 = 12. So Lena is older.", "We get 3 * 4 = 12. So Omar is older."),
        ("We get 2 + 3 = 5, so take 5 mg.", "We get 2 + 3 = 5, so do not take 5 mg."),
        ("```\nx = max(a) * b\ny[i + j] = 1\n```", "```\nx = min(a) * b\ny[i + j] = 1\n```"),
    ],
)
def test_a_shared_last_number_does_not_hide_a_different_conclusion(one, other):
    assert split(one, other) > 0.35


def test_numbered_steps_are_judged_by_their_result():
    one = "Step 1: Count the 3 red crates.\nStep 2: Calculate the sum with 4 blue.\nThere are 7."
    other = "Step 1: Take 4 from the van.\nStep 2: Compute the total, adding 3 more.\nWe have 7."
    assert split(one, other) < 0.1
    assert split(one, one.replace("7", "8")) > 0.5


@pytest.mark.parametrize(
    "ending",
    [
        "So the ride runs {} times (84 / 14) for everyone.",
        "That is 20 - 14 = {} rides for the 7 children.",
        "That is 20 - 14 = <<20-14={0}>>{0} rides.",
        "Two rides take 2 * 14 = 28 so the ride runs {} times.",
        "The ride runs {} times, as found in step 2.",
        "The ride runs {} times. (Note that 1 seat stays empty.)",
        "Is any seat left? If not, add a ride. So the ride runs {} times.",
    ],
)
def test_numbers_and_verdicts_beside_the_result_do_not_replace_it(ending):
    six, nine = (f"One ride takes 2 * 7 = 14 people. {ending.format(n)}" for n in (6, 9))
    assert split(six, "We get 84 / 14 = 6.") < 0.15
    assert split(six, nine) > 0.45


def test_a_number_does_not_take_the_currency_or_fraction_after_it():
    assert split("4 * 8 = $32", "It is 8 + 24 = 32 dollars.") < 0.1
    assert split("He paid with 2 $10 bills.", "He paid with two 10 dollar bills.") < 0.05
    assert split("The share 3 of 6 = 1/2", "The share 3 of 6 = 0.5") < 0.05


def test_a_solution_that_gives_up_is_a_refusal():
    text = "Step 1: Add 7 days to 04/30/2021 in Lima.\nStep 2: Calculate.\nWe cannot calculate it."
    result = semuq.score([text] * 3)
    assert (result.uncertainty, result.flags) == (1, ("refused",))
    recovered = "I cannot calculate it exactly, but 3 * 4 = 12."
    assert not semuq.score([recovered] * 3).flags


def test_a_negation_reaches_the_end_of_its_clause():
    assert split("The drug is not considered safe.", "The drug is unsafe.") < 0.1
    assert split("The bridge failed to open.", "The bridge did not open.") < 0.1
