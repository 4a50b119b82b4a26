"""A streamed reply: relay its events, and put the score in the last chunk."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import httpx2

from semuq._replies.chat import part
from semuq._replies.streams import Gatherer
from semuq._server.check import Check
from semuq._server.upstream import failure
from semuq._server.web import encode, error_body, json_object

_EVENT_END = re.compile(rb"\r?\n\r?\n")
_ABOUT_THE_REPLY = ("id", "created", "model", "system_fingerprint")


@dataclass(frozen=True, slots=True)
class _Event:
    """`chunk` is empty for a comment, and for anything else that is not a JSON object."""

    raw: bytes
    chunk: dict[str, Any]

    @property
    def finishes(self) -> bool:
        choices = part(self.chunk, "choices", list)
        return any(part(choice, "finish_reason", str) for choice in choices)

    @property
    def is_closing(self) -> bool:
        """It brings a finish reason or the usage and no tokens, so it can wait for the score."""
        choices = part(self.chunk, "choices", list)
        deltas = (part(choice, "delta").items() for choice in choices)
        if any(value for delta in deltas for name, value in delta if name != "role"):
            return False
        return self.finishes if choices else bool(self.chunk.get("usage"))


_DONE = _Event(b"data: [DONE]\n\n", {})


async def relay(reply: httpx2.Response, check: Check, fallback: str) -> AsyncGenerator[bytes]:
    """Tokens go on as they come, unless the answer may be withheld: then all of them wait."""
    gatherer = Gatherer()
    held: list[_Event] = []
    finished = False
    async with aclosing(_events(reply)) as events:
        async for event in events:
            if event.chunk.get("error"):  # clients raise it, and read no further
                yield _joined([event] if check.may_withhold else [*held, event])
                return
            if event is _DONE:
                # Some servers give no finish reason, but this shows that the reply is whole.
                gatherer.add({} if finished else {"choices": [{"finish_reason": "stop"}]})
                continue
            finished = finished or event.finishes
            gatherer.add(event.chunk)
            held.append(event)
            if not check.may_withhold:
                ready, held = (held[:-1], [event]) if event.is_closing else (held, [])
                if ready:
                    yield _joined(ready)

    completion = gatherer.completion()
    verdict = await check.finish(completion)
    head = {name: completion[name] for name in _ABOUT_THE_REPLY if name in completion}
    head["object"] = "chat.completion.chunk"
    if verdict["withheld"]:
        held = _fallback_events(head, completion, fallback)
    # Many programs read choices[0] of every chunk, so a chunk of our own has one.
    ours = {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": None}]}
    last = held.pop().chunk if held and held[-1].is_closing else ours
    yield _joined([*held, _event({**last, "semuq": verdict}), _DONE])


def _fallback_events(head: dict[str, Any], completion: dict[str, Any], text: str) -> list[_Event]:
    indexes = [choice["index"] for choice in completion["choices"]] or [0]
    steps = [({"role": "assistant", "content": text}, None), ({}, "stop")]
    chunks = [
        {**head, "choices": [{"index": index, "delta": delta, "finish_reason": reason}]}
        for delta, reason in steps
        for index in indexes
    ]
    if "usage" in completion:
        chunks.append({**head, "choices": [], "usage": completion["usage"]})
    return [_event(chunk) for chunk in chunks]


def _joined(events: list[_Event]) -> bytes:
    return b"".join(event.raw for event in events)


def _event(chunk: dict[str, Any]) -> _Event:
    return _Event(b"data: " + encode(chunk) + b"\n\n", chunk)


async def _events(reply: httpx2.Response) -> AsyncGenerator[_Event]:
    """Each event with its bytes as they came, up to [DONE]. A broken connection is an error."""
    try:
        async with aclosing(_split(reply)) as pieces:
            ended = False
            # Read on past [DONE]: only a reply that was read to its end frees its connection.
            async for piece in pieces:
                lines = (line.partition(b":") for line in piece.splitlines())
                data = b"\n".join(value for name, _, value in lines if name == b"data").strip()
                if not ended:
                    ended = data == b"[DONE]"
                    yield _DONE if ended else _Event(piece + b"\n\n", json_object(data))
    except httpx2.RequestError as error:
        if not ended:
            refusal = failure(error)
            yield _event(error_body(refusal.code, refusal.detail))


async def _split(reply: httpx2.Response) -> AsyncGenerator[bytes]:
    rest = b""
    async for data in reply.aiter_bytes():
        *pieces, rest = _EVENT_END.split(rest + data)
        for piece in pieces:
            yield piece
    if rest.strip():
        yield rest.rstrip()
