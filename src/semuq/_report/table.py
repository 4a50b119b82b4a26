"""Table 1: AUROC and its standard error, for each data set, LLM and method."""

import re
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from semuq._evaluation.comparison import EVALUATION_FORMAT, Trial
from semuq._methods import find_method
from semuq._report.summary import (
    Estimate,
    differences,
    estimate,
    grouped,
    headline,
    is_defined,
    printed_name,
)

NAME_COLUMNS = 2
DIFFERENCES = ("Data set", "LLM", "Methods", "Difference", "95% interval", "Better")

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in "[*"},  # after \\ either would start an argument
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "†": r"$^\dagger$",
    }
)


class Cell(NamedTuple):
    text: str
    best: bool = False


class Table:
    def __init__(self, trials: Sequence[Trial]) -> None:
        self.trials = trials
        self._methods = headline(trials)
        self._lines = grouped(trials, lambda trial: (trial.dataset, trial.llm))
        estimates = [
            [estimate(line, label) for label in self._methods] for line in self._lines.values()
        ]
        names = [printed_name(found, trials) for found in self._methods.values()]
        self.header = ["Data set", "LLM", "Questions", "Accuracy", *names]
        self.body = [
            [Cell(dataset), Cell(llm or "-"), *_sizes(line), *_aurocs(found)]
            for ((dataset, llm), line), found in zip(self._lines.items(), estimates, strict=True)
        ]
        if len(estimates) > 1:
            self.body.append([Cell("Mean"), Cell(""), Cell(""), Cell(""), *_means(estimates)])
        self.caption = self._caption([each for line in estimates for each in line])

    def notes(self) -> list[str]:
        """What each trial left out or could not measure. A note on every trial stands once."""
        common = [n for n in self.trials[0].notes if all(n in t.notes for t in self.trials)]
        return common + [
            f"{_place(trial)}: {note}"
            for trial in self.trials
            for note in trial.notes
            if note not in common
        ]

    def differences(self) -> list[list[str]]:
        """Table 2, under `DIFFERENCES`: each pair of methods on the same questions."""
        return [
            [
                dataset,
                llm or "-",
                f"{found.first} − {found.second}",
                f"{found.auroc:+.3f}",
                f"{low:+.3f} to {high:+.3f}",
                found.first if low > 0 else found.second if high < 0 else "cannot tell",
            ]
            for (dataset, llm), line in self._lines.items()
            for found in differences(line)
            for low, high in [found.interval]
        ]

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _one_line(text))

        header, *body = self.rendered(escape, "**{}**")
        rule = ["---"] * NAME_COLUMNS + ["---:"] * (len(header) - NAME_COLUMNS)
        lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *body)]
        notes = [f"- {escape(note)}" for note in self.notes()]
        return "\n".join([*lines, "", escape(self.caption), "", *notes]).rstrip() + "\n"

    def latex(self) -> str:
        def escape(text: str) -> str:
            return _one_line(text).translate(_LATEX)

        header, *body = (
            " & ".join(row) + r" \\" for row in self.rendered(escape, r"\textbf{{{}}}")
        )
        if len(body) > 1:
            body.insert(-1, r"\midrule")
        columns = "l" * NAME_COLUMNS + "r" * (len(self.header) - NAME_COLUMNS)
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}.",
            r"\begin{table*}",
            rf"\caption{{{escape(self.caption)}}}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def rendered(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header, then the body, with the best cells put through the format `bold`."""
        return [list(map(escape, self.header))] + [
            [(bold if cell.best else "{}").format(escape(cell.text)) for cell in line]
            for line in self.body
        ]

    def records(self) -> Iterator[dict[str, Any]]:
        """For programs: unrounded, one record a data set, LLM, method and embedder."""
        for (dataset, llm), line in self._lines.items():
            for label, first in line[0].methods.items():
                found = estimate(line, label)
                each = [trial.methods[label] for trial in line]
                seconds = [p.seconds_per_question for p in each if p.seconds_per_question]
                yield {
                    "dataset": dataset,
                    "llm": llm,
                    "method": first.method,
                    "embedder": first.embedder,
                    "auroc": found and found.auroc,
                    "standard_error": found and found.error,
                    "error_over": found and ("seeds" if found.seeds > 1 else "rows"),
                    "seeds": found.seeds if found else 0,
                    "seconds_per_question": fmean(seconds) if seconds else None,
                    "rows": sum(trial.rows for trial in line),
                    "scored": sum(p.scored for p in each),
                    "compared": sum(trial.compared for trial in line),
                    "undefined": None if found else first.undefined,
                    "semuq_format": EVALUATION_FORMAT,
                    "method_version": first.settings["method_version"],
                }

    def _caption(self, estimates: list[Estimate | None]) -> str:
        seeds = {found.seeds for found in estimates if found}
        performances = [
            found
            for trial in self.trials
            for found in trial.methods.values()
            if find_method(found.method).min_samples
        ]
        counts = {found.by_samples[-1].samples for found in performances if found.by_samples}
        parts = ["AUROC for finding wrong answers, ± its standard error"]
        if seeds - {1}:
            parts[0] += f" over {' or '.join(map(str, sorted(seeds - {1})))} seeds"
        parts.append("The best in each row is bold")
        if counts:
            parts.append(f"M = {' or '.join(map(str, sorted(counts)))} samples")
        parts += [
            f"{printed_name(found, self.trials)} uses {found.embedder}"
            for found in self._methods.values()
            if found.embedder
        ]
        if 1 in seeds:
            parts.append("†: from one seed, so the error is from a bootstrap over questions")
        if None in estimates:
            parts.append("n/a: undefined, for the reason in the report's notes")
        return ". ".join(parts) + "."


def _sizes(line: Sequence[Trial]) -> list[Cell]:
    """The questions compared for each seed, and the share of them answered rightly."""
    line = [trial for trial in line if is_defined(trial)] or line
    accuracies = [trial.accuracy for trial in line if trial.accuracy is not None]
    questions = fmean(trial.compared for trial in line)
    return [Cell(f"{questions:,.0f}"), Cell(f"{fmean(accuracies):.2f}" if accuracies else "n/a")]


def _aurocs(estimates: Sequence[Estimate | None]) -> list[Cell]:
    errors = [f" ± {e.error:.3f}{'†' * (e.seeds == 1)}" if e else "" for e in estimates]
    cells = _ranked([found.auroc if found else None for found in estimates])
    return [
        cell._replace(text=cell.text + error) for cell, error in zip(cells, errors, strict=True)
    ]


def _means(estimates: Sequence[Sequence[Estimate | None]]) -> list[Cell]:
    """A mean over fewer rows than its neighbours' would not be comparable, so there is none."""
    columns = zip(*(line for line in estimates if any(line)), strict=True)
    means = [fmean(e.auroc for e in column) if all(column) else None for column in columns]
    return _ranked(means or [None] * len(estimates[0]))


def _ranked(values: Sequence[float | None]) -> list[Cell]:
    texts = ["n/a" if value is None else f"{value:.3f}" for value in values]
    best = max((text for text in texts if text != "n/a"), default=None)
    return [Cell(text, text == best) for text in texts]


def _place(trial: Trial) -> str:
    seed = None if trial.seed is None else f"seed {trial.seed}"
    return ", ".join(filter(None, (trial.dataset, trial.llm, seed)))


def _one_line(text: str) -> str:
    return " ".join(text.split())
