"""What `semuq score` shows to people."""

from collections.abc import Iterable, Iterator
from typing import Any

from semuq._batch.score_job import ScoreSummary
from semuq._batch.sheet import disputed_fields
from semuq._cli.display import plain
from semuq._files.record import Record
from semuq._files.values import as_json
from semuq._methods import METHODS
from semuq._replies import message_text, read_reply

_ID_WIDTH = 12


def summary_lines(summary: ScoreSummary, seconds: float) -> Iterator[str]:
    if not summary.rows:
        yield "The input has no rows."
        return
    scored = summary.rows - summary.reasons.total()
    is_newest = summary.method_version == len(METHODS[summary.method])
    method = summary.method if is_newest else f"{summary.method}@{summary.method_version}"
    line = f"Scored {scored:,} of {summary.rows:,} rows with {method} in {seconds:.1f} s"
    if summary.resumed:
        line += f" ({summary.resumed:,} resumed from an earlier run)"
    yield f"{line}." if summary.accepted is None else f"{line}; accepted {summary.accepted:,}."
    for reason, count in summary.reasons.most_common():
        yield f"No score, {reason}: {count:,}. The first is {summary.examples[reason]}"
    if summary.flags:
        yield "Flags: " + ", ".join(f"{flag} {n:,}" for flag, n in summary.flags.most_common())
    if summary.renamed:
        pairs = ", ".join(f"{old} as {new}" for old, new in summary.renamed.items())
        yield f"Input columns with the name of a result are kept under a new name: {pairs}"


def table_lines(scored: Iterable[tuple[Record, dict[str, Any]]], width: int) -> Iterator[str]:
    """Columns have fixed widths, so that rows can be shown as they are scored."""
    for number, (record, result) in enumerate(scored):
        decision = _decision(result)
        titles = ["id", "uncertainty", *decision, "question", "answer", "notes"]
        fixed = [_ID_WIDTH, *map(len, titles[1:-3])]
        room = max(width - sum(fixed) - 2 * len(titles), 30)
        widths = [*fixed, room * 45 // 100, room * 30 // 100, room // 4]
        if number == 0:
            yield _line(titles, widths)

        fields = record.fields
        name = record.place if fields.get("id") is None else fields["id"]
        score = "-" if result["uncertainty"] is None else f"{result['uncertainty']:.3f}"
        texts = [message_text(fields.get("question")), said(fields.get("answer"))]
        notes = result["reason"] or " ".join(result["flags"])
        yield _line([name, score, *decision.values(), *texts, notes], widths)
        for detail in _details(result):
            yield _line(["", detail], [_ID_WIDTH, width - _ID_WIDTH - 3])


def said(answer: Any) -> str:
    """A reply's text, or its tool calls."""
    if not isinstance(answer, dict):
        return str(answer or "")
    return " ".join(f"{call.name}({call.arguments})" for call in read_reply(answer).calls)


def _decision(result: dict[str, Any]) -> dict[str, str]:
    if "accept" not in result:
        return {}
    chance = "-" if result["p_correct"] is None else f"{result['p_correct']:.2f}"
    return {"p_correct": chance, "accept": "yes" if result["accept"] else "no"}


def _details(result: dict[str, Any]) -> Iterator[str]:
    if result["reason"]:
        yield result["message"]
    if parts := result.get("parts"):
        yield "parts: " + ", ".join(f"{name} {value:.2f}" for name, value in parts.items())
    if explanation := result.get("explanation"):
        yield from (f"{group['share']:4.0%} {group['text']}" for group in explanation["groups"])
        for name in ("focus", "unsupported"):
            if spans := explanation[name]:
                yield f"{name}: " + "; ".join(span["text"] for span in spans)
        yield from evidence_lines(explanation)


def evidence_lines(explanation: dict[str, Any]) -> Iterator[str]:
    """The fields that samples dispute, and the passages that contradict the answer."""
    for field in disputed_fields(explanation):
        others = (f", or {as_json(o['value'])} ({o['share']:.0%})" for o in field["alternatives"])
        values = f"{as_json(field['value'])}{''.join(others)}"
        yield f"{field['uncertainty']:.2f} {field['path']}: {values}"
    for sentence in explanation["sentences"]:
        if (source := sentence["source"]) and source["contradicts"]:
            yield f"passage {source['passage'] + 1} says: {source['text']}"


def _line(cells: list[Any], widths: list[int]) -> str:
    from rich.text import Text

    fitted = []
    for cell, width in zip(cells, widths, strict=True):
        text = Text(plain(" ".join(str(cell)[:1000].split())))
        text.truncate(width, overflow="ellipsis", pad=True)
        fitted.append(text.plain)
    return "  ".join(fitted).rstrip()
