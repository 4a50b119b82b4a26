"""One question's input, checked once so that no method has to."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from semuq._codes import Flag
from semuq._errors import InputError
from semuq._replies import (
    CHAT,
    Reply,
    Token,
    ToolCall,
    is_blank,
    message_text,
    part,
    read_reply,
    read_tokens,
)
from semuq._replies.text import read_text, storable
from semuq._support import MAX_SAMPLES, MAX_TEXT_CHARS

Logprobs = tuple[float, ...]
_ABSENT = Reply(None)
_ENDINGS = {Flag.CUT_OFF: {"length"}, Flag.FILTERED: {"content_filter", "refusal"}}
_ABOUT_A_PASSAGE = {"text", "content", "id", "type", "source", "url", "score", "metadata"}
_ABOUT_A_PASSAGE |= {"tool_use_id", "is_error", "cache_control"}
_NO_DATA = ("image", "image_url", "input_audio", "file", "thinking", "redacted_thinking")


@dataclass(slots=True, eq=False)  # never changed, but a frozen one takes four times as long to make
class Row:
    """Usable samples only; `positions` and what else is given for each sample line up with them.

    Texts are without their thinking. `answer` is None when none was given, and "" when one was
    given and is blank. A row that brings `vectors` alone has an empty text for each, and a tool
    call has the words beside it, if any. `sampling` is the record of the LLM and its settings that
    `ask` and `sample` leave in a row.
    """

    samples: tuple[str, ...]
    positions: tuple[int, ...]
    missing: int = 0
    question: str | None = None
    context: str | None = None  # the passages as one text
    answer: str | None = None
    sample_logprobs: tuple[Logprobs | None, ...] | None = None
    answer_logprobs: Logprobs | None = None
    vectors: NDArray[np.float64] | None = None
    sampling: Mapping[str, Any] | None = None
    passages: tuple[str, ...] = ()
    answer_start: int = 0  # where `answer` begins in the text that was given
    answer_calls: tuple[ToolCall, ...] = ()
    sample_calls: tuple[tuple[ToolCall, ...], ...] = ()
    answer_tokens: tuple[Token, ...] | None = None
    schema: Mapping[str, Any] | None = None
    tools: Mapping[str, Any] | None = None  # each tool's JSON Schema, under its name
    flags: tuple[str, ...] = ()  # what sampling noted
    failure: str | None = None  # why calls for samples failed
    unanswered: bool = False  # some missing samples are not blank, but gave no answer
    wanted: int = 0  # how many samples a calibration's round asked for, where there are fewer

    def first(self, count: int) -> Self:
        """The row as it stood when `count` usable samples had been drawn."""
        if count >= len(self.samples):
            return replace(self, wanted=count) if self.failure else self
        return self._only(range(count), self.positions[count - 1] + 1 - count if count else 0)

    def without_calls(self) -> Self:
        """For a method that reads only text, a sample that calls a tool is missing."""
        if not any(self.sample_calls):
            return self
        kept = [i for i, calls in enumerate(self.sample_calls) if not calls]
        missing = self.missing + len(self.samples) - len(kept)
        return replace(self._only(kept, missing), unanswered=True)

    def _only(self, kept: Sequence[int], missing: int) -> Self:
        lined_up = ("samples", "positions", "sample_logprobs", "sample_calls")
        values: dict[str, Any] = {name: getattr(self, name) for name in lined_up}
        values = {name: all_ and tuple(all_[i] for i in kept) for name, all_ in values.items()}
        vectors = None if self.vectors is None else self.vectors[list(kept)]
        return replace(self, missing=missing, vectors=vectors, **values)


def parse_row(fields: Mapping[str, Any]) -> Row:
    """Check a mapping with the documented keys. Raises `InputError`, naming the field."""
    if not isinstance(fields, Mapping):
        raise InputError(f"a row must be a mapping with 'samples', not {_kind(fields)}")
    if unreadable := fields.get("semuq_error"):  # left by `read_rows`
        raise InputError(unreadable)
    vectors = _items(fields.get("vectors"), "vectors")
    logprobs = _items(fields.get("sample_logprobs"), "sample_logprobs")
    given = _items(fields.get("samples"), "samples")
    answer = _reply(fields.get("answer"), "answer")
    if given is None:
        samples = [_ABSENT] * len(vectors or ())
        usable = [i for i, vector in enumerate(vectors or ()) if not _absent(vector)]
    else:
        samples = _replies(given)
    (answer, *samples), flags = settled([answer, *samples])
    if given is not None:
        usable = [i for i, sample in enumerate(samples) if sample.text or sample.calls]
    for name, values in (("vectors", vectors), ("sample_logprobs", logprobs)):
        if values is not None and len(values) != len(samples):
            raise InputError(f"'{name}' has {len(values)} entries for {len(samples)} samples")
    if logprobs is None and any(map(attrgetter("logprobs"), samples)):
        logprobs = [sample.logprobs for sample in samples]

    record = fields.get("sampling")
    sampling = record if record is not None and isinstance(record, Mapping) else {}
    noted: Any = sampling.get("flags")
    if sampling and _is_list(noted):
        flags = (*(flag for flag in noted if isinstance(flag, str)), *flags)
    # `sample` leaves a failure in a column of its own.
    failure = sampling and (sampling.get("error") or fields.get("error"))
    passages = _passages(fields.get("context"))
    answer_logprobs, answer_tokens = _answer_logprobs(fields, answer)
    return Row(
        samples=tuple([samples[i].text or _words(samples[i]) for i in usable]),
        positions=tuple(usable),
        missing=len(samples) - len(usable),
        question=_prompt(fields.get("question"), "question"),
        context=_prompt("\n".join(passages), "context") if passages else None,
        answer=None if answer is _ABSENT else _words(answer),
        sample_logprobs=None
        if logprobs is None
        else tuple(_logprobs(logprobs[i], f"sample_logprobs[{i}]") for i in usable),
        answer_logprobs=answer_logprobs,
        vectors=_vectors([vectors[i] for i in usable]) if vectors and usable else None,
        sampling=sampling or None,
        passages=passages,
        answer_start=answer.start,
        answer_calls=answer.calls,
        sample_calls=tuple([samples[i].calls for i in usable]),
        answer_tokens=answer_tokens,
        schema=_schema(fields.get("schema")),
        tools=_tools(fields.get("tools")),
        flags=flags,
        failure=failure if failure and isinstance(failure, str) else None,
        unanswered=len(usable) < len(samples) and _unanswered(given or (), samples, flags),
    )


def settled(replies: Sequence[Reply]) -> tuple[Sequence[Reply], tuple[str, ...]]:
    """A row's replies as they count, and the flags for how they ended.

    Where one shows that the model thinks aloud, another that was cut off may be only a thought.
    """
    if not (endings := {reply.finish_reason for reply in replies} - {None, "stop"}):
        return replies, ()
    if any(reply.after_thought for reply in replies):
        replies = [reply.without_cut_thought() for reply in replies]
    return replies, tuple(flag for flag, among in _ENDINGS.items() if among & endings)


def _words(reply: Reply) -> str:
    return reply.preamble if reply.calls else reply.text or ""


def _unanswered(given: Sequence[Any], samples: Sequence[Reply], flags: Sequence[str]) -> bool:
    return bool({Flag.CUT_OFF, Flag.FILTERED}.intersection(flags)) or any(
        sample.finish_reason not in (None, "stop") or (isinstance(raw, str) and not is_blank(raw))
        for raw, sample in zip(given, samples, strict=False)
        if not (sample.text or sample.calls)
    )


def _kind(value: object) -> str:
    return "null" if value is None else type(value).__name__


def _absent(value: object) -> bool:
    """None, or one of the ways in which pandas marks an empty cell."""
    if value is None or isinstance(value, str):
        return value is None
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return type(value).__name__ == "NAType"


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    # A set has already lost the repeats that the score counts.
    unordered_or_text = (str, bytes, Mapping, set, frozenset)
    return isinstance(value, Iterable) and not isinstance(value, unordered_or_text)


def _items(value: Any, name: str) -> list[Any] | None:
    if type(value) is not list:
        if _absent(value):
            return None
        if not _is_list(value):
            raise InputError(f"'{name}' must be a list, not {_kind(value)}")
        value = list(value)
    if len(value) > MAX_SAMPLES:
        raise InputError(f"'{name}' has {len(value):,} entries; the limit is {MAX_SAMPLES:,}")
    return value  # type: ignore[no-any-return]


def _replies(given: Sequence[Any]) -> list[Reply]:
    """Samples often repeat, and each distinct text is read once."""
    read: dict[str, Reply] = {}
    return [
        (read.get(sample) or read.setdefault(sample, _reply(sample, "samples", index)))
        if type(sample) is str
        else _reply(sample, "samples", index)
        for index, sample in enumerate(given)
    ]


def _reply(value: object, name: str, index: int | None = None) -> Reply:
    """A text, an assistant message, or a provider's choice or reply."""
    if isinstance(value, str) and len(value) <= MAX_TEXT_CHARS:
        return read_text(str(value), None, False)
    if _absent(value):
        return _ABSENT
    place = name if index is None else f"{name}[{index}]"
    try:
        reply = read_reply(
            _text(value, place) if isinstance(value, str | Real | np.bool_) else value
        )
    except TypeError:
        hint = "; write a JSON answer with json.dumps" if isinstance(value, Mapping) else ""
        raise InputError(
            f"'{place}' must be text, not {_kind(value)} (or else an assistant message){hint}"
        ) from None
    if reply.finish_reason == "unreadable":
        raise InputError(f"'{place}' is a message with content that semuq cannot read")
    _text("".join([reply.text or reply.preamble, *(call.arguments for call in reply.calls)]), place)
    return reply


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        if isinstance(value, Real | np.bool_):
            return str(value)
        raise InputError(f"'{place}' must be text, not {_kind(value)}")
    if len(value) > MAX_TEXT_CHARS:
        raise InputError(
            f"'{place}' has {len(value):,} characters; the limit is {MAX_TEXT_CHARS:,}"
        )
    return str(value) if value.isascii() else storable(value)


def _prompt(value: Any, name: str) -> str | None:
    """Text or a chat history, as one text."""
    if not isinstance(value, str) and _is_list(value):
        value = "\n".join(map(message_text, value))
    return None if _absent(value) or is_blank(text := _text(value, name)) else text


def _passages(value: Any) -> tuple[str, ...]:
    """Each passage, chat message or record as a text; a blank one keeps its place."""
    if _absent(value):
        return ()
    items = value if _is_list(value) and not hasattr(value, "model_dump") else [value]
    return tuple(_text(_passage(item), "context") for item in items)


def _passage(item: Any) -> Any:
    if hasattr(item, "model_dump"):  # a framework's document, or an SDK's message
        item = item.model_dump(warnings=False)
    if not (isinstance(item, Mapping) or _is_list(item)):
        return "" if _absent(item) else item
    if isinstance(item, Mapping) and item.keys() & {"role", "page_content"}:
        content: Any = item.get("content")
        blocks = content if _is_list(content) else [content] * isinstance(content, Mapping)
        # Tool calls and their results are as much a part of what the model saw as words are.
        data = [b for b in blocks if isinstance(b, Mapping) and b.get("type") not in _NO_DATA]
        data += [
            call.get("function")
            for call in part(item, "tool_calls", list)
            if part(call, "function")
        ]
        data = [block for block in data if block is content or "text" not in block]
        said = [message_text(item), *map(_passage, data)]
        return "\n".join(filter(None, said))
    if isinstance(item, Mapping) and item.keys() <= _ABOUT_A_PASSAGE and message_text(item):
        return message_text(item)
    try:
        return json.dumps(item, ensure_ascii=False, default=_plain) if len(item) else ""
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"'context' holds a record that is not JSON: {error}") from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _schema(value: Any) -> Mapping[str, Any] | None:
    """A user's own column of this name may hold anything, so what is no schema is left alone."""
    if value is None:
        return None
    value = value.model_json_schema() if hasattr(value, "model_json_schema") else value
    return value if isinstance(value, Mapping) and value else None


def _tools(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, list | tuple):
        return CHAT.request({"tools": list(value)}).tools or None
    return _schema(value)


def _answer_logprobs(
    fields: Mapping[str, Any], answer: Reply
) -> tuple[Logprobs | None, tuple[Token, ...] | None]:
    """From the row's own fields, or else from the reply that is its answer."""
    numbers, tokens = fields.get("answer_logprobs"), fields.get("answer_tokens")
    if _absent(numbers) and _absent(tokens):
        return answer.logprobs, answer.tokens
    numbers, tokens = _token_list(numbers), _token_list(tokens)
    if _absent(numbers):
        return _logprobs(tokens, "answer_tokens"), read_tokens(tokens)
    found = _logprobs(numbers, "answer_logprobs")
    return found, read_tokens(tokens if isinstance(tokens, list) else numbers) if found else None


def _token_list(value: Any) -> Any:
    """A choice's `logprobs`, or their `content`, as a list of plain items."""
    value = value.model_dump(warnings=False) if hasattr(value, "model_dump") else value
    value = value["content"] if isinstance(value, Mapping) and "content" in value else value
    if not _is_list(value):
        return value
    return [item.model_dump() if hasattr(item, "model_dump") else item for item in value]


def _logprobs(value: Any, name: str) -> Logprobs | None:
    """Token log-probabilities; None where there are none, or where one is only a marker."""
    if _absent(value := _token_list(value)):
        return None
    if not _is_list(value):
        raise InputError(f"'{name}' must be a list of token log-probabilities, not {_kind(value)}")
    numbers = [item.get("logprob") if isinstance(item, Mapping) else item for item in value]
    for number in numbers:
        # Rounding in a server can put a certain token a hair above zero.
        if not _absent(number) and (not isinstance(number, Real) or number > 1e-3):  # type: ignore[operator]
            raise InputError(f"'{name}' holds {number!r:.40}; a log-probability is at most 0")
    # OpenAI writes -9999 for a token whose probability it does not report.
    if not numbers or any(_absent(number) or number <= -9999 for number in numbers):  # type: ignore[operator]
        return None
    return tuple(min(float(number), 0.0) for number in numbers)  # type: ignore[arg-type]


def _vectors(values: list[Any]) -> NDArray[np.float64]:
    try:
        vectors = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        vectors = np.empty(0)
    if vectors.ndim != 2 or not vectors.size:
        raise InputError("'vectors' must hold one list of numbers for each sample, all one length")
    if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
        raise InputError("'vectors' holds a zero, infinite or NaN vector, which has no direction")
    return vectors
