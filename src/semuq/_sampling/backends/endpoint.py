"""Draw from an OpenAI-compatible endpoint, whatever it does with `n` and the other fields."""

import asyncio
from collections import deque
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import SystemRandom
from typing import Any, Self

from semuq._errors import InputError
from semuq._replies import CHAT, FAILED, Reply, part
from semuq._sampling.backends.dialect import Dialect
from semuq._sampling.base import SEEDS, Draw, Keep, Prompt, Sampling, as_messages
from semuq._transport.failures import CallError
from semuq._transport.retrying import Response, Transport
from semuq._transport.secrets import SHORTEST_IN_ANSWERS, redact
from semuq._transport.tasks import PerLoop, together

# Fields of a caller's request that would make samples agree, or that suit only its own reply.
_NOT_FOR_SAMPLES = frozenset(
    {"messages", "n", "seed", "temperature", "top_p", "top_k", "min_p", "prediction"}
    | {"max_tokens", "max_completion_tokens", "logprobs", "top_logprobs"}
    | {"stream", "stream_options", "store", "metadata", "cache"}
)
_REPLAYED = "a cache answered with copies of one reply; turn the endpoint's response cache off"


@dataclass(slots=True)
class _Known:
    """What the replies of one model have shown so far."""

    dialect: Dialect = field(default_factory=Dialect)
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=256))
    counts_tokens: bool = False

    def is_replay(self, response: Response) -> bool:
        """A cache says so in a header, charges nothing, or repeats a reply with its id.

        Equal texts prove nothing: a sure model gives them.
        """
        body, headers = response.body, response.headers.items()
        hit = any("cache" in name and value.upper().startswith("HIT") for name, value in headers)
        usage = CHAT.usage(body)
        charged = usage.prompt_tokens + usage.completion_tokens > 0
        self.counts_tokens |= charged
        free = self.counts_tokens and bool(part(body, "usage")) and not charged
        mark = hash((part(body, "id", str), repr(body["choices"])))
        # Ollama has only 999 ids, which repeat by chance; long ones do not.
        repeated = len(part(body, "id", str)) >= 20 and mark in self.recent
        self.recent.append(mark)
        return hit or free or repeated


class Endpoint:
    def __init__(self, transport: Transport, fields: Mapping[str, Any]) -> None:
        """`fields` go into every request; they may name the `model`."""
        self._transport = transport
        self._fields = dict(fields)
        self._options: dict[str, Any] = {"path": CHAT.path}
        self._naming = PerLoop(asyncio.Lock)
        self._known = lru_cache(maxsize=256)(lambda key: _Known())

    def like(
        self,
        request: Mapping[str, Any],
        headers: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> Self:
        """A sampler that sends a caller's model, tools, format and key, over our connections."""
        other = copy(self)
        kept = {name: value for name, value in request.items() if name not in _NOT_FOR_SAMPLES}
        other._fields = {**self._fields, **kept}
        # With the caller's idempotency key, every sample would be the caller's own reply.
        sent = {k: v for k, v in (headers or {}).items() if "idempotency" not in k.lower()}
        other._options = {**self._options, "headers": sent, "params": dict(query or {})}
        return other

    async def model(self) -> str:
        """The model that was named, or else the only one that the server lists."""
        async with self._naming.get():
            if not self._fields.get("model"):
                self._fields["model"] = await self._only_model()
        return str(self._fields["model"])

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        # A model's accepted settings can change with its reasoning effort.
        known = self._known((await self.model(), str(self._fields.get("reasoning_effort"))))
        fields = {**self._fields, "messages": as_messages(prompt)}
        job = _Job(self._transport, self._options, fields, n, sampling, known, keep)
        return await job.fill(0, n, known.dialect) if n else Draw()

    async def aclose(self) -> None:
        await self._transport.line.aclose()

    async def _only_model(self) -> str:
        host = self._transport.line.name
        try:
            listed = (await self._transport.call(None, {**self._options, "path": "models"})).body
        except CallError as error:
            raise InputError(f"name a model: {host} does not list its own ({error})") from None
        names = sorted(part(model, "id", str) for model in part(listed, "data", list))
        if len(names) != 1 or not names[0]:
            some = redact(", ".join(names[:8]), self._transport.secrets(self._options))
            raise InputError(f"name a model: {host} lists {len(names)}, such as {some}")
        return str(names[0])


@dataclass(frozen=True, slots=True)
class _Job:
    """The calls that make up one draw of `n` replies."""

    transport: Transport
    options: Mapping[str, Any]
    fields: Mapping[str, Any]
    n: int
    sampling: Sampling
    known: _Known
    keep: Keep | None

    async def fill(self, start: int, count: int, dialect: Dialect) -> Draw:
        """`count` replies from position `start`, in as few calls as the endpoint allows."""
        dialect |= self.known.dialect
        if count > (most := dialect.most_choices):
            steps = range(0, count, most)
            parts = (self.fill(start + at, min(most, count - at), dialect) for at in steps)
            return sum(await together(*parts), Draw())

        sent = dialect.request(self._settings(start, count), count)
        try:
            response = await self.transport.call({**self.fields, **sent}, self.options)
        except CallError as error:
            if changed := dialect.after(error, sent):
                return await self.fill(start, count, changed)
            if error.filtered:
                return self._kept(Draw((Reply(None, "content_filter"),) * count))
            return Draw((FAILED,) * count, error=str(error))

        if not (choices := CHAT.read(response.body)):
            return Draw((FAILED,) * count, error="the reply has no choices; is the base URL right?")
        # A dialect is shared only once it has worked, so that one odd prompt changes nothing.
        self.known.dialect |= _learn(dialect, response, choices, count)
        replayed = self.known.is_replay(response) and self._must_be_new(count)
        if replayed and self.known.dialect.litellm_cache and not dialect.litellm_cache:
            return await self.fill(start, count, dialect)
        if replayed:
            return Draw((FAILED,) * count, flags=("cached_samples",), error=_REPLAYED)
        draw = self._kept(self._read(response.body, choices[:count], sent))
        got = len(draw.replies)
        return draw + await self.fill(start + got, count - got, dialect) if got < count else draw

    def _must_be_new(self, count: int) -> bool:
        """Whether the same call is made more than once, so that a cache could fake agreement."""
        return self.sampling.temperature > 0 and (count < self.n or self.sampling.drawn > 0)

    def _settings(self, start: int, count: int) -> dict[str, Any]:
        settings = self.sampling.settings(start)
        if self.sampling.temperature == 0:
            del settings["top_p"]
        if self._must_be_new(count):
            settings.setdefault("seed", SystemRandom().randrange(SEEDS - count))
        return {**settings, "logprobs": True} if self.sampling.logprobs else settings

    def _read(self, body: Any, choices: list[Reply], sent: Mapping[str, Any]) -> Draw:
        secrets = self.transport.secrets(self.options)
        found = []
        for reply in choices:
            if self.known.dialect.thinks_aloud:
                reply = reply.without_cut_thought()
            text = reply.text and redact(reply.text, secrets, SHORTEST_IN_ANSWERS)
            found.append(replace(reply, text=text))
        used = {
            "model": self.fields["model"],
            "served_model": redact(part(body, "model", str), secrets) or None,
            "temperature": sent.get("temperature"),
            "top_p": sent.get("top_p"),
            "max_tokens": int(self.sampling.max_tokens),
            "seed": self.sampling.seed if "seed" in sent else None,
        }
        if self.sampling.temperature == 0:
            flags = ("answer_not_greedy",) * ("temperature" not in sent)
        else:
            flags = ("settings_refused",) * (not {"temperature", "top_p"} <= sent.keys())
        failed = any(reply.finish_reason == "error" for reply in found)
        return Draw(
            tuple(found),
            CHAT.usage(body),
            used,
            flags,
            "the provider failed part-way through a reply" if failed else None,
        )

    def _kept(self, draw: Draw) -> Draw:
        if self.keep:
            self.keep(draw)
        return draw


def _learn(dialect: Dialect, response: Response, choices: list[Reply], asked: int) -> Dialect:
    return dialect | Dialect(
        most_choices=len(choices) if len(choices) < asked else dialect.most_choices,
        litellm_cache="x-litellm-cache-key" in response.headers,
        thinks_aloud=any(reply.after_thought for reply in choices),
    )
