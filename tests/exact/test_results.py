"""The option that a reply chooses, and the result that a solution reaches."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from semuq._methods.match.v2.exact import final_results, same_value
from support.needs import need

LINES = (Path(__file__).parent / "results.jsonl").read_text("utf-8").splitlines()
CASES = list(map(json.loads, LINES))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["question"][:24])
def test_replies_that_agree_and_that_do_not(case):
    texts = case["same"] + case["other"]
    results = final_results(case["question"], texts)
    assert [t for t, r in zip(texts, results, strict=True) if same_value(r, results[0])] == case[
        "same"
    ]


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Give me a recipe for pancakes", "Step 1: mix 2 cups. Step 2: bake. That's the answer."),
        ("What is compound interest?", "It grows: 100 × 1.05 = 105 after 1 year."),
        ("What does E=mc^2 mean?", "Energy equals mass times c^2."),
        ("Is 91 prime?", "No, since 7 × 13 = 91."),
        ("Two things:\na) Where is Lima?\nb) Where is Oslo?", "a) Peru\nb) Norway"),
        ("Who was A. A. Milne?", "A writer."),
    ],
)
def test_other_questions_are_left_to_the_reader(question, reply):
    assert final_results(question, [reply] * 3) is None


@pytest.mark.parametrize(
    "formula",
    ["9^{9^{9^9}}", "(10^{99})!", "(" * 150 + "1" + ")" * 150, "1/0", "__import__('os').abort()"],
)
def test_a_formula_that_cannot_be_worked_out_is_compared_as_written_in_any_thread(formula):
    texts = [f"\\boxed{{{written}}}" for written in (formula, f"{formula} ", f"{formula}+1")]
    with ThreadPoolExecutor(1) as pool:
        first, same, other = pool.submit(final_results, None, texts).result()
    assert same_value(first, same) and not same_value(first, other)


def test_it_agrees_with_sympy_on_random_expressions():
    need("sympy")
    import sympy

    x, y = sympy.symbols("x y")
    pieces = [x, y, x**2, 1 / x, sympy.sqrt(2), sympy.pi, sympy.Rational(3, 7), sympy.sin(x), 2**y]
    draw = random.Random(0)
    for _ in range(40):
        a, b, c, d = draw.sample(pieces, 4)
        expression = (a - 3 * b) * (c + d) ** draw.choice([1, 2])
        forms = expression, sympy.expand(expression), sympy.expand(expression + a)
        written, expanded, other = final_results(
            None, [f"\\boxed{{{sympy.latex(f)}}}" for f in forms]
        )
        assert same_value(written, expanded) and not same_value(written, other), forms
