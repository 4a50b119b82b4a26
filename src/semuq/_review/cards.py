"""What the page shows of one answer."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from semuq._errors import InputError
from semuq._files.record import Record
from semuq._replies import ToolCall
from semuq._review.answers import row_name
from semuq._rows import parse_row
from semuq._scorer import Scorer, method_of, score_rows


def card(record: Record, scorer: Scorer, with_score: bool) -> dict[str, Any]:
    """Without the score, which would sway the very verdicts that are to test it."""
    shown: dict[str, Any] = {"place": row_name(record), "gold": record.fields.get("gold") or []}
    try:
        # Thinking is not shown, so the marks count from the answer's own start.
        row = replace(parse_row(record.fields), answer_start=0)
    except InputError as error:
        return shown | {"passages": [], "note": f"This row cannot be read: {error}"}
    [result] = score_rows(scorer, [row], explain=True)
    why = result.explanation
    samples = zip(row.positions, row.samples, row.sample_calls, strict=True)
    answer = row.answer
    if row.answer is None:
        answer = why.consensus if why else next(iter(row.samples), "")
    return shown | {
        "question": row.question,
        "passages": row.passages,
        "answer": _said(answer or "", row.answer_calls),
        "stands_in": row.answer is None,
        "samples": {position: _said(text, calls) for position, text, calls in samples},
        "explanation": why and asdict(why),
        "grounded": bool(row.passages) and method_of(scorer).reads_context(),
        "note": result.message and f"Nothing is marked, since there is no score: {result.message}",
        "uncertainty": result.uncertainty if with_score else None,
    }


def _said(text: str, calls: Sequence[ToolCall]) -> str:
    return "\n".join(filter(None, [text, *(f"{call.name}({call.arguments})" for call in calls)]))
