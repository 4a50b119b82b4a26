"""Give each reply of an OpenAI or Anthropic client a score."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce, wraps
from inspect import iscoroutinefunction
from io import IOBase
from typing import Any, TypeVar, cast
from urllib.parse import parse_qsl

from semuq._best import Which
from semuq._check import Check, Choices
from semuq._errors import InputError
from semuq._replies import FORMATS, Format
from semuq._sampling.connect import connect, is_client
from semuq._scorer import CalibrationSource, Scorer, chosen_scorer
from semuq._transport import tasks
from semuq.integrations._sdk_streams import AsyncScoredStream, ScoredHelper, ScoredStream
from semuq.integrations._watch import Watch, plain

__all__ = ["wrap"]

Client = TypeVar("Client")

# The application bounds its own calls; their samples should not queue behind each other.
_CONCURRENCY = 256
_ROUTES = {f"/{format.path}": format for format in FORMATS.values()}
_OMITTED = ("Omit", "NotGiven")
_WITH_HELPERS = ("chat.completions", "responses", "messages", "beta.messages")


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
    sample_llm: Any = None,
    reply: Which | None = None,
    provider_tools: bool = False,
    explain: bool = False,
) -> Client:
    """A copy of an OpenAI or Anthropic client that also scores each reply.

    It covers `create`, `parse` and `stream` of chat completions, responses and messages. A reply's
    `semuq` is an `Answer`. A stream has it on its last event, and on itself once it has ended.

    Args:
        client: A synchronous or asynchronous client. It is left as it is.
        scorer: The `Scorer` to use, or else give `method` and `calibration`.
        n, temperature, top_p, max_tokens: The samples' settings; your own request keeps its own.
        sample_llm: A second model draws the samples: its name at the same endpoint, or any LLM.
        reply: "best" returns the best-supported reply in place of the "first". Streams then wait.
        provider_tools: Draw samples even where tools that the provider runs itself may act.
        explain: Also fill `explanation`.
    """
    if not is_client(client):
        raise InputError(f"wrap takes an OpenAI or Anthropic client, not {type(client).__name__}")
    choices = Choices(
        chosen_scorer(scorer, method, calibration),
        n,
        temperature,
        top_p,
        max_tokens,
        explain=explain,
        reply=reply,
        sample_llm=sample_llm,
        provider_tools=provider_tools,
    )
    connect(client)  # refuses a client of another package
    return cast(Client, _wrapped(client, choices))


def _wrapped(client: Any, choices: Choices, **options: Any) -> Any:
    """Every way to ask for a reply ends in the client's `post`, with the request as it is sent."""
    unwrapped = client.with_options(**options)
    wrapped = unwrapped.with_options()
    calls = _Calls(unwrapped, choices)
    wrapped.post = calls.apost if iscoroutinefunction(unwrapped.post) else calls.post
    wrapped.copy = wrapped.with_options = partial(_wrapped, unwrapped, choices)
    for path in _WITH_HELPERS:
        if resource := reduce(lambda on, name: getattr(on, name, None), path.split("."), wrapped):
            resource.stream = wraps(resource.stream)(partial(ScoredHelper, resource.stream))
    return wrapped


class _Calls:
    def __init__(self, client: Any, choices: Choices) -> None:
        self._client, self._choices = client, choices
        self._endpoint: Any = connect(client, concurrency=_CONCURRENCY, retries=client.max_retries)

    def post(self, path: str, **call: Any) -> Any:
        if (format := _scored_format(path, call)) is None:
            return self._client.post(path, **call)
        with self._watching(format, path, call, tasks.start) as (watch, sent):
            try:
                reply = self._client.post(path, **sent)
            except Exception as error:
                reply = self._client.post(path, **_without_logprobs(error, sent, call))
            if call.get("stream"):
                return ScoredStream(reply, watch)
            return _scored(reply, call, *tasks.run(watch.finish(plain(reply))))

    async def apost(self, path: str, **call: Any) -> Any:
        if (format := _scored_format(path, call)) is None:
            return await self._client.post(path, **call)
        with self._watching(format, path, call, asyncio.ensure_future) as (watch, sent):
            try:
                reply = await self._client.post(path, **sent)
            except Exception as error:
                reply = await self._client.post(path, **_without_logprobs(error, sent, call))
            if call.get("stream"):
                return AsyncScoredStream(reply, watch)
            return _scored(reply, call, *await watch.finish(plain(reply)))

    @contextmanager
    def _watching(
        self, format: Format, path: str, call: dict[str, Any], spawn: Callable[[Any], Any]
    ) -> Iterator[tuple[Watch, dict[str, Any]]]:
        """Start the samples, and give the call to send. They are cancelled if it fails."""
        choices, options = self._choices, dict(call.get("options", {}))
        options.pop("post_parser", None)  # it runs last, on whichever reply is returned
        call["body"] = _reusable(call["body"])
        body = _as_sent({**call["body"], **options.get("extra_json", {})})
        request = format.request(body)
        choices.plan(request)  # a request that the calibration does not cover is not sent
        query = dict(parse_qsl(path.partition("?")[2])) | dict(options.get("params", {}))
        sampler = self._endpoint.like(body, options.get("headers"), query, format)
        check = Check(choices, sampler, request, spawn=spawn)
        check.start()
        sent = format.with_logprobs(call["body"]) if choices.wants_logprobs else call["body"]
        try:
            yield Watch(check, format, choices.best), {**call, "body": sent, "options": options}
        except BaseException:
            check.cancel()
            raise


def _scored_format(path: str, call: dict[str, Any]) -> Format | None:
    """A raw response has no place for a score, and a background one has no reply yet."""
    body, headers = call.get("body"), call.get("options", {}).get("headers", {})
    if not isinstance(body, dict) or "X-Stainless-Raw-Response" in headers:
        return None
    typed = hasattr(call.get("cast_to"), "model_dump")
    waits = body.get("background") is True and not call.get("stream")
    route = path.partition("?")[0].removeprefix("/v1")
    return _ROUTES.get(route) if typed and not waits else None


def _reusable(value: Any) -> Any:
    """An iterator can be read only once, and both the call and its samples need it."""
    if isinstance(value, Mapping):
        return {key: _reusable(item) for key, item in value.items()}
    listed = isinstance(value, list | tuple | Iterator) and not isinstance(value, IOBase)
    return list(map(_reusable, value)) if listed else value


def _as_sent(value: Any) -> Any:
    """Anthropic's client leaves its objects and omitted arguments in the body until later."""
    if hasattr(value, "model_dump"):
        unsent = getattr(value, "__api_exclude__", None)
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=unsent)
    if isinstance(value, Mapping):
        given = (item for item in value.items() if type(item[1]).__name__ not in _OMITTED)
        return {key: _as_sent(item) for key, item in given}
    return list(map(_as_sent, value)) if isinstance(value, list) else value


def _without_logprobs(error: Exception, sent: dict[str, Any], call: dict[str, Any]) -> Any:
    """The caller's own call, if what failed is our asking for log-probabilities."""
    refused = getattr(error, "status_code", None) in (400, 403, 422)
    if not refused or sent["body"] == call["body"]:
        raise error
    return {**sent, "body": call["body"]}


def _scored(reply: Any, call: dict[str, Any], answer: Any, better: Any) -> Any:
    if better:
        first, reply = reply, type(reply).construct(**better)
        reply._request_id = getattr(first, "_request_id", None)
    if parse := call.get("options", {}).get("post_parser"):
        first, reply = reply, parse(reply)
        reply._request_id = getattr(first, "_request_id", None)
    reply.semuq = answer
    return reply
