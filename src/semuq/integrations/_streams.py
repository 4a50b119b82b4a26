"""What the hooks share: pass a stream's chunks on at once, and score it at its end."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from semuq._check import Answer, Check
from semuq._codes import Reason
from semuq._replies import CHAT, Tail
from semuq._transport import tasks

Attach = Callable[[list[Any], Answer], None]


def follow(chunks: Iterable[Any], check: Check, attach: Attach) -> Iterator[Any]:
    """`attach` is given the closing chunks, which wait for the score."""
    tail: Tail[Any] = Tail(CHAT)
    try:
        for chunk in chunks:
            yield from tail.add(chunk.model_dump(warnings=False), chunk)
        attach(tail.held, tasks.run(finished(check, tail.body())))
        yield from tail.held
    finally:
        check.cancel()


async def afollow(chunks: AsyncIterable[Any], check: Check, attach: Attach) -> AsyncIterator[Any]:
    tail: Tail[Any] = Tail(CHAT)
    try:
        async for chunk in chunks:
            for ready in tail.add(chunk.model_dump(warnings=False), chunk):
                yield ready
        attach(tail.held, await finished(check, tail.body()))
        for ready in tail.held:
            yield ready
    finally:
        check.cancel()


async def finished(check: Check, body: Any) -> Answer:
    answer: Answer = await asyncio.wrap_future(check.finish(CHAT.read(body)))
    # The hooks were released with their own code for a reply that broke off.
    broke_off = answer.reason == Reason.INCOMPLETE_ANSWER
    return replace(answer, reason=Reason.NO_ANSWER.value) if broke_off else answer
