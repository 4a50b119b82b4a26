"""Adaptive `ask` against a fixed ten samples, on a real server: tokens and wall time.

Both rules are calibrated on one stored set. That set is another model's, so its guarantee does
not carry over; what is measured is the cost of the rounds. The two runs of a question share a
seed, so they see the same samples, and take turns to go first, since the server caches prompts.
"""

import statistics
import time

from common import arguments, read_set

import semuq

# Well known to obscure, so that a very small model is sure of some and not of others.
COUNTRIES = [
    *("France", "Bhutan", "Japan", "Suriname", "Italy", "Eritrea", "Spain", "Palau"),
    *("Germany", "Moldova", "Egypt", "Burundi", "Peru", "Vanuatu", "Canada", "Benin"),
    *("Norway", "Belize", "Kenya", "Tuvalu", "Greece", "Laos", "Chile", "Malawi"),
]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--questions", type=int, default=len(COUNTRIES))
    parser.add_argument("--max-tokens", type=int, default=12)
    options = parser.parse_args()
    rows = read_set(options.data, "triviaqa-llama2-7b-chat")
    scorers = {
        name: semuq.Scorer(
            calibration=semuq.calibrate(
                rows, risk=0.2, n=10, adaptive=adaptive, scorer=semuq.Scorer("match@1")
            )
        )
        for name, adaptive in (("fixed", False), ("adaptive", True))
    }
    settings = {"base_url": options.base_url, "max_tokens": options.max_tokens}
    semuq.ask("Warm up.", n=2, **settings)

    runs: dict[str, list[tuple[semuq.Answer, float]]] = {name: [] for name in scorers}
    for index, country in enumerate(COUNTRIES[: options.questions]):
        for name in sorted(scorers, reverse=index % 4 < 2):
            began = time.perf_counter()
            question = f"What is the capital of {country}?"
            answer = semuq.ask(question, scorer=scorers[name], seed=100 * index + 1, **settings)
            runs[name].append((answer, time.perf_counter() - began))
    report(runs)


def report(runs: dict[str, list[tuple[semuq.Answer, float]]]) -> None:
    figures = {
        "samples": lambda answer, _: len(answer.samples),
        "calls": lambda answer, _: answer.usage.requests,
        "prompt tokens": lambda answer, _: answer.usage.prompt_tokens,
        "completion tokens": lambda answer, _: answer.usage.completion_tokens,
        # llama-server reports the completion tokens of only one choice of a call.
        "characters": lambda answer, _: len(
            "".join(filter(None, (answer.answer, *answer.samples)))
        ),
        "seconds": lambda _, seconds: seconds,
        "accepted": lambda answer, _: answer.accept,
    }
    print(f"{'mean a question':20}{'fixed':>10}{'adaptive':>10}{'ratio':>10}")
    for label, figure in figures.items():
        fixed, adaptive = (statistics.mean(figure(*run) for run in done) for done in runs.values())
        print(f"{label:20}{fixed:10.2f}{adaptive:10.2f}{adaptive / (fixed or float('nan')):10.2f}")
    pairs = list(zip(*runs.values(), strict=True))
    print(f"same decision: {sum(a.accept == b.accept for (a, _), (b, _) in pairs)} of {len(pairs)}")
    print(f"adaptive was slower: {sum(b > a for (_, a), (_, b) in pairs)} of {len(pairs)}")


if __name__ == "__main__":
    main()
