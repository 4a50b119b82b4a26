"""Give each chat reply of an OpenAI client a score."""

import asyncio
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar, cast

import openai

from semuq._check import Answer, Check, Choices
from semuq._errors import InputError
from semuq._replies import CHAT
from semuq._sampling.connect import connect
from semuq._scorer import CalibrationSource, Scorer, chosen_scorer
from semuq._transport import tasks
from semuq.integrations._streams import afollow, finished, follow

__all__ = ["wrap"]

Client = TypeVar("Client", openai.OpenAI, openai.AsyncOpenAI)

# The application bounds its own calls; their samples should not queue behind each other.
_CONCURRENCY = 256


def wrap(
    client: Client,
    *,
    scorer: Scorer | None = None,
    method: str | None = None,
    calibration: CalibrationSource = None,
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
    scorer = chosen_scorer(scorer, method, calibration)
    choices = Choices(scorer, n, temperature, top_p, max_tokens, explain=explain)
    return cast(Client, _wrapped(client, choices))


def _wrapped(client: Any, choices: Choices, **options: Any) -> Any:
    """Every way to ask for a reply ends in the client's `post`, with the request as it is sent."""
    plain = client.with_options(**options)
    endpoint = connect(plain, concurrency=_CONCURRENCY, retries=plain.max_retries)
    wrapped = plain.with_options()
    scored = _apost if isinstance(client, openai.AsyncOpenAI) else _post
    wrapped.post = partial(scored, wrapped.post, partial(_checking, endpoint, choices))
    wrapped.copy = wrapped.with_options = partial(_wrapped, plain, choices)
    return wrapped


def _post(post: Any, checking: Any, path: str, **call: Any) -> Any:
    with checking(path, call, tasks.start) as check:
        reply = post(path, **call)
        if check and call.get("stream"):
            return _Stream(reply, check, follow)
        if check:
            reply.semuq = tasks.run(finished(check, reply.to_dict(warnings=False)))
    return reply


async def _apost(post: Any, checking: Any, path: str, **call: Any) -> Any:
    with checking(path, call, asyncio.ensure_future) as check:
        reply = await post(path, **call)
        if check and call.get("stream"):
            return _AsyncStream(reply, check, afollow)
        if check:
            reply.semuq = await finished(check, reply.to_dict(warnings=False))
    return reply


@contextmanager
def _checking(
    endpoint: Any, choices: Choices, path: str, call: dict[str, Any], spawn: Callable[[Any], Any]
) -> Iterator[Check | None]:
    """Start the samples; they are cancelled if the caller's own call fails."""
    options = call.get("options") or {}
    # A raw response has no place for a score.
    if path != f"/{CHAT.path}" or "X-Stainless-Raw-Response" in options.get("headers", {}):
        yield None
        return
    body = {**call["body"], **options.get("extra_json", {})}
    request = CHAT.request(body)
    choices.plan(request)  # a request that the calibration does not cover is not sent
    sampler = endpoint.like(body, options.get("headers"), options.get("params"))
    check = Check(choices, sampler, request, spawn=spawn)
    check.start()
    try:
        yield check
    except BaseException:
        check.cancel()
        raise


class _Scored:
    """Stands in for the client's stream. Closing or dropping it cancels its samples."""

    def __init__(self, stream: Any, check: Check, follow: Any) -> None:
        self.response = stream.response
        self._stream = stream
        self._cancel = weakref.finalize(self, check.cancel)
        self._scores: list[Answer] = []
        self._chunks = follow(stream, check, partial(_attach, self._scores))

    @property
    def semuq(self) -> Answer | None:
        return self._scores[0] if self._scores else None


def _attach(scores: list[Answer], closing: list[Any], answer: Answer) -> None:
    scores.append(answer)
    for chunk in closing:
        chunk.semuq = answer


class _Stream(_Scored):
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
