"""What ordinary chat around real short answers does to their scores.

No sentence below is in the training text, and no question of the set was trained on.
"""

import random

import numpy as np
from common import arguments
from match_sets import SCORERS, fresh_scorer, labelled_rows, scores

from semuq._evaluation.metrics import auroc

OPENERS = [
    "", "", "Ooh, a fun bit of trivia.", "Thanks for asking!", "Alright, here goes.",
    "This comes up in pub quizzes quite a lot.", "I had to think about that for a second.",
    "You've picked an interesting topic, and I'm glad to weigh in.",
]  # fmt: skip
ANSWERS = [
    "The one you're after is {}.", "That'd be **{}**.", "My answer: {}.", "I'm going with {} here.",
    "From what I remember, it's {}.", "{} is what you are looking for.", "In a word, {}.",
    "Most references give {} for this.", "## Result\n\n{}\n\n", "You can write down *{}*.",
]  # fmt: skip
ASIDES = [
    "", "Plenty of people get this one wrong.", "There's a surprisingly rich story behind it.",
    "It has turned up on Jeopardy more than once.", "Britannica has a decent entry on the subject.",
    "Details like this are easy to mix up, so a second source never hurts.",
    "A few tips for quiz night:\n- Read the question twice\n- Trust your first instinct\n",
]  # fmt: skip
SIGN_OFFS = [
    "", "Fire away if you've got another!", "Shall I dig into the background for you?",
    "Best of luck with the remaining 9 questions.", "I'm around 24/7 should you want more.",
    "Enjoy the rest of your day! 🙂",
]  # fmt: skip


def wrapped(rng, text):
    if not text.strip():
        return text
    answer = rng.choice(ANSWERS).format(text.strip().rstrip("."))
    parts = [rng.choice(OPENERS), answer, *rng.sample(ASIDES, 2), rng.choice(SIGN_OFFS)]
    return " ".join(filter(None, parts))


def wrapped_rows(rows):
    rng = random.Random(0)
    return [
        {
            **r,
            "answer": wrapped(rng, r["answer"]),
            "samples": [wrapped(rng, s) for s in r["samples"]],
        }
        for r in rows
    ]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--scorer", action="append", choices=SCORERS)
    options = parser.parse_args()
    rows = labelled_rows(options.data, "triviaqa-llama1-13b")
    correct = np.array([row["correct"] for row in rows])
    print("| Scorer | Median of right answers, bare | Wrapped | AUROC, bare | Wrapped |")
    for name in options.scorer or ("match@1", "fast", "match"):
        both = [scores(fresh_scorer(name), part) for part in (rows, wrapped_rows(rows))]
        cells = [f"{np.median(each[correct]):.2f}" for each in both]
        cells += [f"{auroc(each, correct):.3f}" for each in both]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
