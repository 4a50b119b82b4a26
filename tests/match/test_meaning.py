import json

import pytest

import semuq


def doubt(one, other, question=None):
    return semuq.score([other] * 3, question, one).uncertainty


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Mary", "Mars"),
        ("mW", "MW"),
        ("The unit is mW.", "The unit is MW."),
        ("he", "she"),
        ("may", "must"),
        ("< 5 days", "> 5 days"),
        ("a + b", "a / b"),
        ("3^{n-1}", "3^n-1"),
        ("prednisone", "prednisolone"),
        ("It gives 5 mW.", "It gives 5 MW."),
        ("He signed it.", "She signed it."),
        ("The tenant may repaint.", "The tenant must repaint."),
        ("The ferry runs on Sundays.", "The ferry doesn't run on Sundays."),
        ("The ferry runs on Sundays.", "The ferry doesn’t run on Sundays."),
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
        ("👍", "👎"),
        ("京都", "東京"),
        ("The Who", "The The"),
        ("ሰላም", "ውሃ"),
        ("Der Zug fährt heute.", "Der Zug fährt heute nicht."),
        (r"\boxed{2\sqrt{3}}", r"\boxed{3\sqrt{2}}"),
        (r"\boxed{3^{n-1}}", r"\boxed{3^n-1}"),
        ("The pump is made of velkanite.", "The pump is made of dorbium."),
    ],
)
def test_different_meanings_are_past_the_cut(one, other):
    assert doubt(one, other) >= 0.5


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
        ("5 p.m.", "17:00"),
        ("1/2", "0.5"),
        ("１２", "١٢"),
        ("Bogotá", "**BOGOTA**"),
        ("Lima", "<b>Lima</b>"),
        ("Spain beat Italy.", "Italy was beaten by Spain."),
        ("Spain beat Italy.", "Italy lost to Spain."),
        ("Anna is taller than Ben.", "Ben is shorter than Anna."),
        ("It has salt, sugar and flour.", "It has flour, salt, and sugar."),
        ("True", "That is correct."),
        ("- Paris\n- Rome", "1. Rome\n2. Paris"),
        ("It is Lima, not Cusco.", "Lima"),
        (r"So we get $\boxed{\frac{1}{2}}$.", "The answer is 0.5."),
    ],
)
def test_rewordings_are_below_the_cut(one, other):
    assert doubt(one, other) < 0.5


@pytest.mark.parametrize(
    ("question", "answer", "same", "other"),
    [
        ("Is it Chile or Peru?", "It is Chile.", "Chile", "It is Peru."),
        (
            "Which is larger, Chile or Peru?",
            "Peru",
            "Peru is larger.",
            "Chile is larger than Peru.",
        ),
        ("Shoes: 14 days. Coats: 30 days. Boots?", "You have 14 days.", "14 days", "30 days."),
        ("Do bats lay eggs?", "Bats do not lay eggs.", "No.", "Yes."),
        ("Can I bring a drone?", "Drones are prohibited.", "No, sorry.", "Drones are allowed."),
        (
            "When did the pier open?",
            "Good question! The pier opened in **1911**. It is 400 m long. Call us on 555 0100!",
            "Work began in 1908 and storms held it up. It finally opened in 1911. Enjoy!",
            "Good question! The pier opened in **1913**. It is 400 m long. Call us on 555 0100!",
        ),
        (
            "Who founded the school?",
            "People often say Ida Lorne, but it was founded by Tom Askew.",
            "- Founder: Tom Askew\n- First head: Ida Lorne",
            "People often say Tom Askew, but it was founded by Ida Lorne.",
        ),
        (
            "Wie hoch ist der Turm?",
            "Gern! Der Turm ist 84 Meter hoch. Er wurde 1902 gebaut.",
            "Die Höhe beträgt 84 m. Haben Sie noch Fragen?",
            "Gern! Der Turm ist 48 Meter hoch. Er wurde 1902 gebaut.",
        ),
        (
            "How many are 3 boxes of 4 and 2 more?",
            "There are 3 boxes of 4, and 3 * 4 = 12. With 2 loose ones, that is 12 + 2 = 14.",
            "Count up: 2 + 4 = 6, 6 + 4 = 10, 10 + 4 = 14. So the 3 boxes and the rest make 14.",
            "There are 3 boxes of 4, and 3 * 4 = 12. With 2 loose ones, that is 12 + 2 = 15.",
        ),
    ],
)
def test_only_what_answers_the_question_counts(question, answer, same, other):
    assert doubt(answer, same, question) < 0.5 <= doubt(answer, other, question)


@pytest.mark.parametrize("endings", [("so it is 14", "so it is 41"), ("ask Lena", "ask Omar")])
def test_a_difference_after_a_long_shared_opening_counts(endings):
    opening = " ".join(f"Crate k{i} was counted and stored." for i in range(120))
    assert doubt(*(f"{opening} In the end, {ending}." for ending in endings)) >= 0.5


def test_a_number_swapped_beside_the_answer_counts():
    hours = "On Saturdays it's open from **10 a.m. to {} p.m.**"
    assert doubt(hours.format(4), hours.format(2), "What are the hours on Saturdays?") >= 0.5


def test_a_shared_value_does_not_hide_a_difference_in_another():
    question, answer = "How large may my cabin bag be?", "It can be up to **55 × 40 × 20 cm**."
    assert doubt(answer, "No bigger than 45 cm by 40 cm by 20 cm. Safe travels!", question) >= 0.5
    assert doubt(answer, "No bigger than 55 cm by 40 cm by 20 cm. Safe travels!", question) < 0.5


def test_an_open_request_is_scored_by_its_claims_and_not_its_wording():
    request = "Write a short biography of Ada Moss."
    samples = [
        "Ada Moss is a British chemist. She was born in Leeds in 1950 and studied at Oxford, where "
        "she later taught for thirty years. She is known for her work on catalysts.",
        "Born in Leeds in 1950, Ada Moss studied at Oxford and went on to teach there. The British "
        "chemist made her name with research on catalysts. She retired in 2010.",
    ]
    backed = (
        "Ada Moss, known for her work on catalysts, is a British chemist. Leeds is where she was "
        "born, in 1950. She studied at Oxford, and she taught there too."
    )
    invented = (
        "Ada Moss is an American sculptor. She was born in Denver in 1971 and trained in Rome. Her "
        "bronze horses stand in many museums, and she won the Turner Prize."
    )
    scores = [semuq.score(samples, request, text).uncertainty for text in (backed, invented)]
    assert scores[0] < 0.5 < scores[1]


@pytest.mark.parametrize(("reader", "least"), [("deep", 0.85), ("fast", 0.8)])
def test_most_of_the_open_cases_pass(shared, reader, least):
    scorer = semuq.Scorer("match@2", options={"reader": reader})
    lines = (shared / "data/cases/prose.jsonl").read_text("utf-8").splitlines()
    passed = 0
    for case in map(json.loads, lines):
        same, other = (
            scorer.score(case[side], case["question"], case["answer"]).uncertainty
            for side in ("same", "other")
        )
        passed += same < 0.5 <= other
    assert passed >= least * len(lines)
