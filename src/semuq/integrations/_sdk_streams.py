"""Stand-ins for the OpenAI and Anthropic clients' streams, which show the score at the end."""

import weakref
from collections.abc import Callable
from functools import partial
from inspect import isawaitable
from typing import Any, Self

from semuq._answer import Answer
from semuq.integrations._watch import Watch

_FINAL = ("get_final_completion", "get_final_response", "get_final_message")


class _Scored:
    """Closing or dropping it cancels its samples."""

    semuq: Answer | None = None

    def __init__(self, stream: Any, watch: Watch) -> None:
        self.cancel = weakref.finalize(self, watch.check.cancel)
        self._stream = stream
        self._shown_on = [weakref.ref(self)]
        follow = watch.afollow if hasattr(stream, "__aiter__") else watch.follow
        self._events: Any = follow(
            stream, partial(_attach, self._shown_on), partial(_typed, stream)
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def show_on(self, helper: Any) -> None:
        """The score also goes to a `.stream()` helper, and to the whole reply that it makes."""
        helper.semuq = None
        self._shown_on.append(weakref.ref(helper))
        for name in _FINAL:
            if final := getattr(helper, name, None):
                setattr(helper, name, partial(self._final, final))

    def _final(self, final: Callable[[], Any]) -> Any:
        def scored(reply: Any) -> Any:
            reply.semuq = self.semuq
            return reply

        async def later() -> Any:
            return scored(await reply)

        return later() if isawaitable(reply := final()) else scored(reply)


def _attach(shown_on: list[Any], closing: list[Any], answer: Answer) -> None:
    # A Responses stream's last event holds the whole reply.
    replies = [getattr(event, "response", None) for event in closing]
    for place in (*closing, *replies, *(reference() for reference in shown_on)):
        if place is not None:
            place.semuq = answer


def _typed(stream: Any, event: Any) -> Any:
    """An event of our own, as the client would have made it."""
    make = stream._client._process_response_data
    return make(data=event, cast_to=stream._cast_to, response=stream.response)


class ScoredStream(_Scored):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.cancel()
        self._stream.close()


class AsyncScoredStream(_Scored):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._events)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self.cancel()
        await self._stream.close()

    aclose = close


class ScoredHelper:
    """What `.stream()` returns: a context manager for the client's own helper."""

    def __init__(self, stream: Callable[..., Any], /, **request: Any) -> None:
        self._manager = stream(**request)
        self._cancel: Callable[[], object] = bool

    def __enter__(self) -> Any:
        return self._watched(self._manager.__enter__())

    async def __aenter__(self) -> Any:
        return self._watched(await self._manager.__aenter__())

    def __exit__(self, *error: object) -> Any:
        self._cancel()
        return self._manager.__exit__(*error)

    async def __aexit__(self, *error: object) -> Any:
        self._cancel()
        return await self._manager.__aexit__(*error)

    def _watched(self, helper: Any) -> Any:
        if isinstance(stream := getattr(helper, "_raw_stream", None), _Scored):
            self._cancel = stream.cancel
            stream.show_on(helper)
        return helper
