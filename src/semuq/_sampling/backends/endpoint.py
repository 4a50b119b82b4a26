"""Draw from an endpoint of any API, whatever it does with `n` and the other fields."""

import asyncio
from collections import deque
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import SystemRandom
from typing import Any, Self

from semuq._codes import Flag
from semuq._errors import InputError, SamplingError
from semuq._replies import CHAT, FAILED, Format, Reply, ToolCall, Usage, part
from semuq._replies.format import TOP_LOGPROBS, token_limit
from semuq._sampling.backends.dialect import Dialect
from semuq._sampling.base import SEEDS, Draw, Keep, Prompt, Sampling, as_messages
from semuq._transport.failures import CallError
from semuq._transport.retrying import Response, Transport, caller_options
from semuq._transport.secrets import real_keys, redact
from semuq._transport.tasks import PerLoop, together

_OWN_LIMITS = ("max_completion_tokens", "max_output_tokens")
# Which model answers, how hard it thinks and who pays: these suit any other question too.
_ROUTING = frozenset(
    {"model", "provider", "service_tier", "reasoning", "reasoning_effort", "chat_template_kwargs"}
    | {"user", "safety_identifier", "caller", "api_base", "api_key", "api_version"}
)
_REPLAYED = "a cache answered with copies of one reply; turn the endpoint's response cache off"


@dataclass(slots=True)
class _Known:
    """What the replies of one model have shown so far."""

    dialect: Dialect
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=256))
    counts_tokens: bool = False

    def is_replay(self, response: Response, replies: list[Reply], usage: Usage) -> bool:
        """A cache says so in a header, charges nothing, or repeats a reply with its id.

        Equal texts prove nothing: a sure model gives them.
        """
        body, headers = response.body, response.headers.items()
        hit = any("cache" in name and value.upper().startswith("HIT") for name, value in headers)
        charged = usage.prompt_tokens + usage.completion_tokens > 0
        self.counts_tokens |= charged
        free = self.counts_tokens and not charged and 0 in part(body, "usage").values()
        mark = hash((part(body, "id", str), *((reply.text, reply.calls) for reply in replies)))
        # Ollama has only 999 ids, which repeat by chance; long ones do not.
        repeated = len(part(body, "id", str)) >= 20 and mark in self.recent
        self.recent.append(mark)
        return hit or free or repeated


class Endpoint:
    def __init__(
        self, transport: Transport, fields: Mapping[str, Any], format: Format = CHAT
    ) -> None:
        """`fields` go into every request; they may name the `model`."""
        self._transport = transport
        self._fields = dict(fields)
        self._format = format
        self._options: dict[str, Any] = {}
        self._naming = PerLoop(asyncio.Lock)
        self._known = lru_cache(maxsize=256)(lambda format, *key: _Known(Dialect.of(format)))

    def like(
        self,
        request: Mapping[str, Any],
        headers: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
        format: Format | None = None,
    ) -> Self:
        """A sampler that sends a caller's conversation, tools and key, over our connections."""
        format = format or self._format
        other = self._with({**self._fields, **format.for_samples(request)})
        # With the caller's idempotency key, every sample would be the caller's own reply.
        sent = {k: v for k, v in (headers or {}).items() if "idempotency" not in k.lower()}
        other._format, other._options = format, caller_options(sent, dict(query or {}))
        return other

    def with_model(self, model: str) -> Self:
        return self._with({**self._fields, "model": model})

    def bare(self) -> Self:
        """The same model and key, with no conversation, tools or response format."""
        return self._with({k: v for k, v in self._fields.items() if k in _ROUTING})

    async def model(self) -> str:
        """The model that was named, or else the only one that the server lists."""
        if not (self._fields.get("model") or self._fields.get("prompt")):
            async with self._naming.get():
                self._fields["model"] = self._fields.get("model") or await self._only_model()
        return str(self._fields.get("model") or "")  # a stored prompt names its own

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        if not n:
            return Draw()
        # A model's accepted settings can change with how hard it thinks.
        effort = [self._fields.get(name) for name in ("reasoning_effort", "reasoning", "thinking")]
        known = self._known(self._format, await self.model(), str(effort))
        fields, dialect = dict(self._fields), known.dialect
        if not fields.keys() & {"messages", "input", "prompt", "previous_response_id"}:
            fields = self._format.prompt(as_messages(prompt)) | fields
        if limit := token_limit(fields, *_OWN_LIMITS):  # given as an extra field
            sampling = replace(sampling, max_tokens=limit)
            if self._format is CHAT and "max_completion_tokens" in fields:
                dialect = replace(dialect, token_limit="max_completion_tokens")
            fields = {name: value for name, value in fields.items() if name not in _OWN_LIMITS}
        options = {**self._options, "path": self._format.path}
        calls = _Calls(self._transport, self._format, options, fields, n, sampling, known, keep)
        return await calls.fill(0, n, dialect)

    async def aclose(self) -> None:
        await self._transport.line.aclose()

    def _with(self, fields: dict[str, Any]) -> Self:
        other = copy(self)
        other._fields = fields
        return other

    async def _only_model(self) -> str:
        host = self._transport.line.name
        try:
            listed = await self._transport.call(None, {**self._options, "path": "models"})
        except CallError as error:
            raise InputError(f"name a model: {host} does not list its own ({error})") from None
        names = sorted(part(model, "id", str) for model in part(listed.body, "data", list))
        if len(names) != 1 or not names[0]:
            some = redact(", ".join(names[:8]), self._transport.secrets(self._options))
            raise InputError(
                f"name a model: {host} lists {len(names)}" + f", such as {some}" * bool(some)
            )
        return str(names[0])


@dataclass(frozen=True, slots=True)
class _Calls:
    """The calls that make up one draw of `n` replies."""

    transport: Transport
    format: Format
    options: Mapping[str, Any]
    fields: dict[str, Any]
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
            request = self.format.sample(self.fields, sent)
            response = await self.transport.call(request, self.options)
        except CallError as error:
            if changed := dialect.after(error, sent):
                return await self.fill(start, count, changed)
            return self._refused(error, count)

        replies = self.format.read(response.body) or [FAILED] * count
        # A dialect is shared only once it has worked, so that one odd prompt changes nothing.
        self.known.dialect |= dialect.seeing(response, replies, count)
        usage = self.format.usage(response.body)
        replayed = self.known.is_replay(response, replies, usage) and self._must_be_new(count)
        if replayed and self.known.dialect.litellm_cache and not dialect.litellm_cache:
            return await self.fill(start, count, dialect)
        if replayed:
            return Draw((FAILED,) * count, flags=(Flag.CACHED_SAMPLES,), error=_REPLAYED)
        draw = self._kept(self._read(response.body, replies[:count], usage, sent))
        got = len(draw.replies)
        return draw + await self.fill(start + got, count - got, dialect) if got < count else draw

    def _refused(self, error: CallError, count: int) -> Draw:
        if error.filtered:
            return self._kept(Draw((Reply(None, "content_filter"),) * count))
        if error.status == 403:  # it spoke of log-probabilities, but they were not the cause
            raise SamplingError(f"{self.transport.line.name} answered {error}")
        return Draw((FAILED,) * count, error=str(error))

    def _must_be_new(self, count: int) -> bool:
        """Whether the same call is made more than once, so that a cache could fake agreement."""
        return self.sampling.temperature > 0 and (count < self.n or self.sampling.drawn > 0)

    def _settings(self, start: int, count: int) -> dict[str, Any]:
        settings = self.sampling.settings(start)
        if self._must_be_new(count):
            settings.setdefault("seed", SystemRandom().randrange(SEEDS - count))
        if self.sampling.logprobs:
            settings["logprobs"] = True
        if self.sampling.temperature == 0:
            del settings["top_p"]
            if self.sampling.logprobs and "top_logprobs" not in self.fields:
                settings["top_logprobs"] = TOP_LOGPROBS
        return settings

    def _read(self, body: Any, replies: list[Reply], usage: Usage, sent: Mapping[str, Any]) -> Draw:
        secrets = self.transport.secrets(self.options)
        keys = real_keys(secrets)
        if self.known.dialect.thinks_aloud:
            replies = [reply.without_cut_thought() for reply in replies]
        found = tuple(self.sampling.trimmed(_without_keys(reply, keys)) for reply in replies)
        used = {
            "model": self.fields.get("model"),
            "served_model": redact(part(body, "model", str), keys) or None,
            "temperature": sent.get("temperature"),
            "top_p": sent.get("top_p"),
            "max_tokens": int(self.sampling.max_tokens),
            "seed": self.sampling.seed if "seed" in sent else None,
        }
        flags: tuple[str, ...] = ()
        if self.sampling.temperature == 0:
            flags += (Flag.ANSWER_NOT_GREEDY,) * ("temperature" not in sent)
        else:
            flags += (Flag.SETTINGS_REFUSED,) * (not {"temperature", "top_p"} <= sent.keys())
        failure = next(filter(None, (reply.failure for reply in found)), None)
        return Draw(found, usage, used, flags, failure and redact(failure, secrets))

    def _kept(self, draw: Draw) -> Draw:
        if self.keep:
            self.keep(draw)
        return draw


def _without_keys(reply: Reply, keys: frozenset[str]) -> Reply:
    text = reply.text and redact(reply.text, keys)
    calls = tuple(ToolCall(call.name, redact(call.arguments, keys)) for call in reply.calls)
    tokens = reply.tokens if text == reply.text else None  # they would spell the key out
    preamble = redact(reply.preamble, keys)
    return replace(reply, text=text, calls=calls, tokens=tokens, preamble=preamble)
