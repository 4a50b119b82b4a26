"""An answer, its score and the reasons, for a terminal."""

from collections.abc import Iterator
from dataclasses import asdict

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from semuq._answer import Answer, row_of
from semuq._cli.display import console, plain
from semuq._cli.score_display import evidence_lines, said
from semuq._codes import Flag
from semuq._results import Explanation

_DOUBTFUL_SENTENCES = 3


def show_answer(answer: Answer) -> None:
    table = _grid()
    for label, value in _lines(answer):
        table.add_row(Text(label, "bold"), value)
    console().print(table)


def _lines(answer: Answer) -> Iterator[tuple[str, RenderableType]]:
    yield "Answer", _text(said(answer.answer_call or answer.answer) or "(none)")
    if answer.uncertainty is None:
        yield "Uncertainty", _text(f"no score: {answer.message} ({answer.reason})")
    else:
        scale = f"({answer.method}; higher is less certain, and it is not a probability)"
        yield "Uncertainty", Text.assemble((f"{answer.uncertainty:.3f} ", "bold"), (scale, "dim"))
    if answer.parts:
        yield "Parts", _text(", ".join(f"{name} {part:.2f}" for name, part in answer.parts.items()))
    if answer.accept is not None:
        verdict = ("accept", "bold green") if answer.accept else ("do not accept", "bold red")
        chance = "" if answer.p_correct is None else f" ({answer.p_correct:.0%} likely to be right)"
        yield "Decision", Text.assemble(verdict, chance)
    if answer.flags:
        notes = (f"{flag}: {Flag(flag).meaning}" for flag in answer.flags)
        yield "Flags", _text("\n".join(notes))
    if answer.explanation:
        yield from _reasons(answer.explanation)

    samples = _grid()
    for number, sample in enumerate(row_of(answer)["samples"], start=1):
        samples.add_row(Text(str(number), "dim"), _text(said(sample) or "(missing)"))
    if answer.samples:
        yield "Samples", samples
    yield (
        "Used",
        _text(f"{len(answer.samples)} samples of {answer.sampling['model']}; {answer.usage}"),
    )


def _reasons(explanation: Explanation) -> Iterator[tuple[str, RenderableType]]:
    if explanation.groups:
        yield "Most agreed", _text(explanation.consensus)
    if explanation.focus:
        yield "Focus", _text(", ".join(span.text for span in explanation.focus))
    if explanation.unsupported:
        words = dict.fromkeys(span.text for span in explanation.unsupported)
        yield "Unsupported", _text(", ".join(words), "yellow")
    if lines := list(evidence_lines(asdict(explanation))):
        yield "Disputed", _text("\n".join(lines))
    if len(explanation.sentences) > 1:
        sentences = _grid()
        ranked = sorted(explanation.sentences, key=lambda sentence: -sentence.uncertainty)
        for sentence in ranked[:_DOUBTFUL_SENTENCES]:
            sentences.add_row(f"{sentence.uncertainty:.2f}", _text(sentence.text))
        yield "Least sure", sentences
    groups = Table.grid(padding=(0, 2))
    groups.add_column(justify="right")
    groups.add_column(overflow="fold")
    for group in explanation.groups:
        start = _text(" ".join(group.text.split()))
        start.truncate(100, overflow="ellipsis")
        groups.add_row(f"{group.share:.0%}", start)
    if explanation.groups:
        yield "Groups", groups


def _grid() -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(plain(text), style)
