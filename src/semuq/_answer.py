"""What a live check returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from semuq._replies import Usage
from semuq._results import Result

Message = dict[str, Any]
_OPTIONAL = ("context", "answer_logprobs", "answer_tokens", "sample_logprobs", "schema", "tools")


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer(Result):
    """An LLM's answer with its score. It has the attributes of a `Result` too.

    Attributes:
        answer: The reply's text, without any thinking. Empty for a tool call.
        samples: Their texts. One that was empty, withheld, failed or a tool call is None.
        answer_call, sample_calls: The assistant messages of the replies that call tools.
        sampling: The model and the settings that were really used.
        usage: What `ask` spent in all, or what a hook spent beside your own call.
        context: The rest of the prompt; a list of passages for a method that reads them.
    """

    question: str
    answer: str
    samples: tuple[str | None, ...]
    sampling: Mapping[str, Any]
    usage: Usage
    context: str | list[str] | None = None
    answer_logprobs: list[float] | None = None
    answer_tokens: list[dict[str, Any]] | None = None
    sample_logprobs: list[list[float] | None] | None = None
    answer_call: Message | None = None
    sample_calls: tuple[Message | None, ...] | None = None
    schema: Mapping[str, Any] | None = None
    tools: Mapping[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """A row that `score` and, once it is labelled, `calibrate` can read."""
        return row_of(self) | Result.to_dict(self)


def answer_from(result: Result, row: Mapping[str, Any], usage: Usage) -> Answer:
    replies = [row["answer"], *row["samples"]]
    text, *samples = (None if isinstance(reply, dict) else reply for reply in replies)
    call, *calls = (reply if isinstance(reply, dict) else None for reply in replies)
    found = {field.name: getattr(result, field.name) for field in fields(Result)} | dict(row)
    found.update(answer=text or "", samples=tuple(samples), usage=usage, answer_call=call)
    found["flags"] = tuple(dict.fromkeys((*result.flags, *row["sampling"]["flags"])))
    return Answer(**found, sample_calls=tuple(calls) if any(calls) else None)


def row_of(answer: Answer) -> dict[str, Any]:
    """What was asked and drawn, without the score."""
    calls = answer.sample_calls or (None,) * len(answer.samples)
    return {
        "question": answer.question,
        "answer": answer.answer_call or answer.answer,
        "samples": [call or text for call, text in zip(calls, answer.samples, strict=True)],
        **{name: value for name in _OPTIONAL if (value := getattr(answer, name)) is not None},
        "sampling": answer.sampling,
        "usage": asdict(answer.usage),
    }
