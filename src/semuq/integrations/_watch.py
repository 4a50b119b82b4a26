"""What the hooks share: score a reply of any format, and pass a stream on while it arrives."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from semuq._answer import Answer
from semuq._check import Check
from semuq._codes import Reason
from semuq._replies import Format, Tail
from semuq._transport import tasks

Attach = Callable[[list[Any], Answer], None]
Make = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True, slots=True)
class Watch:
    """The check of one call. With `hold_all`, no chunk of a stream passes before the score."""

    check: Check
    format: Format
    hold_all: bool = False

    async def finish(self, body: Any) -> tuple[Answer, Any]:
        """The score, and the body of a better reply where one is to take this one's place."""
        answer: Answer = await asyncio.wrap_future(self.check.finish(self.format.read(body)))
        if answer.reason == Reason.INCOMPLETE_ANSWER:  # the hooks were released with this code
            answer = replace(answer, reason=Reason.NO_ANSWER.value)
        return answer, self.check.better and self.format.replaced(body, self.check.better)

    def follow(self, chunks: Iterable[Any], attach: Attach, make: Make) -> Iterator[Any]:
        """`attach` is given the closing chunks and the score. `make` turns events into chunks."""
        tail: Tail[Any] = Tail(self.format, self.hold_all)
        try:
            for chunk in chunks:
                yield from tail.add(plain(chunk), chunk)
            yield from tasks.run(self._rest(tail, attach, make))
        finally:
            self.check.cancel()

    async def afollow(
        self, chunks: AsyncIterable[Any], attach: Attach, make: Make
    ) -> AsyncIterator[Any]:
        tail: Tail[Any] = Tail(self.format, self.hold_all)
        try:
            async for chunk in chunks:
                for ready in tail.add(plain(chunk), chunk):
                    yield ready
            for ready in await self._rest(tail, attach, make):
                yield ready
        finally:
            self.check.cancel()

    async def _rest(self, tail: Tail[Any], attach: Attach, make: Make) -> list[Any]:
        answer, better = await self.finish(body := tail.body())
        if better:
            tail = Tail(self.format, hold_all=True)
            for event in self.format.events(better):
                tail.add(event, make(event))
        closing = tail.held[len(tail.held) - len(tail.closing) :]
        if not closing and answer.reason != Reason.NO_ANSWER:  # the last event had tokens, and left
            closing = [make(event) for event in self.format.scored([], body, None)]
            tail.held += closing
        attach(closing, answer)
        return tail.held


def plain(reply: Any) -> Any:
    """An SDK's object as it was on the wire."""
    return reply.model_dump(warnings=False, by_alias=True)
