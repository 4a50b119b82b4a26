"""Give each chat reply of an OpenAI client a score."""

import asyncio
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, Self, TypeVar

import openai

from semuq._ask import Answer, make_plan
from semuq._errors import InputError
from semuq._sampling import tasks
from semuq._sampling.connect import connect_endpoint
from semuq._sampling.endpoint import Endpoint
from semuq._sampling.rows import plain_messages
from semuq._scorer import Scorer, shared_scorer
from semuq.integrations._check import Check, Choices, Tail

__all__ = ["wrap"]

Client = TypeVar("Client", openai.OpenAI, openai.AsyncOpenAI)

# The application bounds its own calls; their samples should not queue behind each other.
_CONCURRENCY = 256
_NOT_IN_BODY = ("extra_headers", "extra_query", "extra_body", "timeout")


def wrap(
    client: Client,
    *,
    scorer: Scorer | None = None,
    n: int | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    max_tokens: int | None = None,
    explain: bool = False,
) -> Client:
    """A copy of `client` whose `chat.completions.create` also draws samples and scores the reply.

    The reply's `semuq` is an `Answer`. A stream has it on its last chunk, and on the stream
    itself once it has ended. The settings are the samples'; the caller's request is unchanged.
    """
    if not isinstance(client, openai.OpenAI | openai.AsyncOpenAI):
        raise InputError(f"wrap takes an OpenAI or AsyncOpenAI client, not {type(client).__name__}")
    settings: dict[str, Any] = {
        "temperature": temperature,
        "top_p": top_p,
        "max_tokens": max_tokens,
    }
    choices = Choices(scorer or shared_scorer(), n, settings, explain)
    make_plan(choices.scorer, n, **settings)  # refuses bad settings now, not at the first reply
    wrapped: Client = _wrapped(client, choices)
    return wrapped


def _wrapped(client: Any, choices: Choices, **options: Any) -> Any:
    plain = client.with_options(**options)
    endpoint = connect_endpoint(plain, concurrency=_CONCURRENCY, retries=plain.max_retries)
    wrapped = plain.with_options()
    completions = wrapped.chat.completions
    scored = _acreate if isinstance(client, openai.AsyncOpenAI) else _create
    create = completions.create
    completions.create = wraps(create)(partial(scored, create, endpoint, choices))
    wrapped.copy = wrapped.with_options = partial(_wrapped, plain, choices)
    return wrapped


def _create(create: Any, endpoint: Endpoint, choices: Choices, /, **request: Any) -> Any:
    if _passes_through(request):
        return create(**request)
    with _checking(endpoint, choices, request, tasks.start) as check:
        reply = create(**request)
        if isinstance(reply, openai.Stream):
            return _Stream(reply, check)
        reply.semuq = check.finish(reply.to_dict(warnings=False)).result()
    return reply


async def _acreate(create: Any, endpoint: Endpoint, choices: Choices, /, **request: Any) -> Any:
    if _passes_through(request):
        return await create(**request)
    with _checking(endpoint, choices, request, asyncio.ensure_future) as check:
        reply = await create(**request)
        if isinstance(reply, openai.AsyncStream):
            return _AsyncStream(reply, check)
        reply.semuq = await check.finish(reply.to_dict(warnings=False))
    return reply


def _passes_through(request: dict[str, Any]) -> bool:
    """A raw response has no place for a score, and the client reports a missing argument."""
    raw = "X-Stainless-Raw-Response" in (request.get("extra_headers") or {})
    return raw or not {"messages", "model"} <= request.keys()


@contextmanager
def _checking(
    endpoint: Endpoint, choices: Choices, request: dict[str, Any], start: Callable[[Any], Any]
) -> Iterator[Check]:
    """Start the samples; they are cancelled if the caller's own call fails."""
    # An iterator can be read only once, and both the call and its samples need it.
    request.update({name: list(it) for name, it in request.items() if isinstance(it, Iterator)})
    body = {
        name: value
        for name, value in {**request, **(request.get("extra_body") or {})}.items()
        if name not in _NOT_IN_BODY and not isinstance(value, openai.Omit | openai.NotGiven)
    }
    body["messages"] = plain_messages(body["messages"])
    sampler = endpoint.like(body, request.get("extra_headers"), request.get("extra_query"))
    check = Check(choices, sampler, body, start)
    try:
        yield check
    except BaseException:
        check.cancel()
        raise


class _Scored:
    """Stands in for the client's stream. Closing or dropping it cancels its samples."""

    def __init__(self, stream: Any, check: Check) -> None:
        self.response = stream.response
        self._stream = stream
        self._cancel = weakref.finalize(self, check.cancel)
        self._scores: list[Answer] = []
        self._tail = Tail(check, partial(_attach, self._scores))

    @property
    def semuq(self) -> Answer | None:
        return self._scores[0] if self._scores else None


def _attach(scores: list[Answer], closing: list[Any], answer: Answer) -> None:
    scores.append(answer)
    for chunk in closing:
        chunk.semuq = answer


class _Stream(_Scored):
    def __init__(self, stream: Any, check: Check) -> None:
        super().__init__(stream, check)
        self._chunks = self._tail.follow(stream)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._chunks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cancel()
        self._stream.close()


class _AsyncStream(_Scored):
    def __init__(self, stream: Any, check: Check) -> None:
        super().__init__(stream, check)
        self._chunks = self._tail.afollow(stream)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._chunks)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._cancel()
        await self._stream.close()

    aclose = close
