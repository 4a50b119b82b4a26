"""Turn the upstream's reply, whole or streamed, into the caller's."""

from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any

import httpx2

from semuq._replies import Event, EventParser, Format, Tail
from semuq._server import web
from semuq._server.hiding import Hider
from semuq._server.upstream import failure
from semuq._server.verdicts import PendingVerdict

_OF_AN_ERROR = {"error", "type", "code", "param", "message", "detail", "status", "request_id"}
_OF_AN_ERROR |= {"sequence_number"}


class Relay:
    """With `added_logprobs`, the caller did not ask for them, and does not get them."""

    def __init__(
        self, api: Format, pending: PendingVerdict, hider: Hider, added_logprobs: bool
    ) -> None:
        self._api, self._pending, self._hider = api, pending, hider
        self._added_logprobs = added_logprobs

    def error(self, data: bytes) -> bytes:
        """Some providers quote the failed answer in their error, which is then left out."""
        body = web.json_object(data)
        if self._pending.may_withhold and (bare := _bare(body)) != body:
            data = web.encode(bare)
        return self._hider.in_error(data)

    async def whole(self, data: bytes) -> bytes | None:
        """None for a body of an unknown shape that may pass as it is."""
        api, body = self._api, web.json_object(data)
        if api.error(body) and not api.read(body):
            return self.error(data)
        verdict, replaced = await self._pending.on(body)
        if not (replaced or api.read(body)):
            return None
        return web.encode({**(replaced or self._as_asked(body)), "semuq": verdict})

    async def stream(self, pieces: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
        """Tokens go on as they come, unless the answer may be replaced: then all of them wait."""
        api, holds = self._api, self._pending.may_replace
        tail = Tail[Event](api, hold_all=holds)
        parser, done = EventParser(), False
        try:
            # Read on past the end: only a reply that was read whole frees its connection.
            async for piece in _and_none(pieces):
                ready: list[Event] = []
                for event in parser.close() if piece is None else parser.feed(piece):
                    if done := done or event.done:
                        continue
                    if api.error(event.data):  # clients raise it, and read no further
                        before = [] if holds else ready + tail.held
                        yield self._sent(before) + self._failed(event)
                        return
                    ready += tail.add(event.data, event)
                if ready:
                    yield self._sent(ready)
        except (httpx2.RequestError, web.Refusal) as error:
            if not done:
                why = error if isinstance(error, web.Refusal) else failure(error)
                yield api.encode(api.failure_event(why.code, why.detail))
                return
        yield await self._ending(tail, done)

    async def _ending(self, tail: Tail[Event], done: bool) -> bytes:
        api, body = self._api, tail.body(done)
        verdict, replaced = await self._pending.on(body)
        if replaced:
            tail = Tail[Event](api, hold_all=True)
            for data in api.events(replaced):
                tail.add(data, Event(api.encode(data), data))
        early = tail.held[: len(tail.held) - len(tail.closing)]
        as_sent = {id(event.data): event.raw for event in tail.held[len(early) :]}
        closing = api.scored(tail.closing, replaced or body, verdict)
        last = [Event(as_sent.get(id(data)) or api.encode(data), data) for data in closing]
        return self._sent(early) + self._sent(last) + api.end

    def _sent(self, events: list[Event]) -> bytes:
        asked = ((event, self._as_asked(event.data)) for event in events)
        return b"".join(e.raw if data == e.data else self._api.encode(data) for e, data in asked)

    def _failed(self, event: Event) -> bytes:
        bare = _bare(event.data) if self._pending.may_withhold else event.data
        return self._hider.in_error(event.raw if bare == event.data else self._api.encode(bare))

    def _as_asked(self, data: dict[str, Any]) -> dict[str, Any]:
        return self._api.without_logprobs(data) if self._added_logprobs else data


async def _and_none(pieces: AsyncIterable[bytes]) -> AsyncGenerator[bytes | None]:
    async for piece in pieces:
        yield piece
    yield None


def _bare(error: Any) -> Any:
    if not isinstance(error, dict):
        return error
    return {name: _bare(value) for name, value in error.items() if name in _OF_AN_ERROR}
