"""What a wire format must say of itself, so that nothing else has to know it."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from semuq._replies.base import Json, Reply, Request, Usage
from semuq._replies.choices import read_choice
from semuq._replies.text import part

TOP_LOGPROBS = 5
# Tools that the caller runs, or that only read. Any other, known or not, may act.
_CALLERS = re.compile(
    r"|function|custom|namespace|apply_patch|local_shell|(bash|text_editor|memory)_\d+"
)
_READS = re.compile(r"(\w+_search|web_fetch|advisor|clock|retrieval|url_context)\w*")
_MAY_HOLD_TEXT = {"choices", "delta", "text", "content", "message", "output", "response", "token"}


class Reader(ABC):
    """A format as it is stored: whole bodies, and the requests that they answer."""

    name: ClassVar[str]
    counts: ClassVar[tuple[str, tuple[str, ...], tuple[str, ...]]]  # where `usage` finds them

    @abstractmethod
    def choices(self, body: Any) -> list[Any]:
        """The body's replies as a chat completion's choices; none for a body of another shape."""

    @abstractmethod
    def request(self, body: Mapping[str, Any]) -> Request: ...

    def read(self, body: Any) -> list[Reply]:
        """Empty for an error, and for a body of another shape."""
        replies = [read_choice(choice) for choice in self.choices(body)]
        return [Reply(None, "unreadable")] if replies and body.get("unreadable") else replies

    def usage(self, body: Any) -> Usage:
        """A count that is missing, negative or no whole number is 0."""
        place, *sides = self.counts
        found = part(body, place)
        prompt, reply = (sum(max(part(found, name, int), 0) for name in side) for side in sides)
        return Usage(prompt, reply, 1)


class Format(Reader):
    """A format that is also spoken live. Settings go by the names that Chat Completions uses."""

    path: ClassVar[str]
    end: ClassVar[bytes] = b""  # closes a stream
    lacks: ClassVar[frozenset[str]] = frozenset()  # the settings that it has no field for
    own_reply_only: ClassVar[frozenset[str]]  # a caller's fields that its samples must not have

    @abstractmethod
    def prompt(self, messages: Sequence[Mapping[str, Any]]) -> Json:
        """The fields that send a chat history."""

    def sample(self, fields: Json, settings: Json) -> Json:
        """The request for a sample, from its other `fields` and its `settings`."""
        return {**fields, **settings}

    def for_samples(self, request: Mapping[str, Any]) -> Json:
        """A caller's request, without what would make samples agree, or store them anywhere."""
        shaping = {"n", "seed", "temperature", "top_p", "top_k", "min_p", "max_tokens", "cache"}
        dropped = self.own_reply_only | shaping | {"stream", "stream_options", "store", "metadata"}
        return {name: value for name, value in request.items() if name not in dropped}

    def with_logprobs(self, request: Mapping[str, Any]) -> Json:
        """The request, asking for log-probabilities too. It is equal where nothing can be added."""
        return dict(request)

    def without_logprobs(self, data: Json) -> Json:
        """A body or event as it would be had `with_logprobs` not changed its request."""
        return data

    def key_headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def replaced(self, body: Json, reply: str | Reply, refusal: bool = False) -> Json:
        """`body` saying `reply` instead. Only known fields stay: others can repeat the answer.

        A `refusal` is put where a client that parses JSON replies will not try to parse it.
        """
        return self._replaced(body, Reply(reply) if isinstance(reply, str) else reply, refusal)

    @abstractmethod
    def _replaced(self, body: Json, reply: Reply, refusal: bool) -> Json: ...

    @abstractmethod
    def events(self, body: Json) -> list[Json]:
        """What `replaced` gave, as a stream."""

    @abstractmethod
    def gather(self, events: Sequence[Json], done: bool) -> Json:
        """A stream as one body, which has `unreadable` set if some events may say more."""

    @abstractmethod
    def is_closing(self, event: Json) -> bool:
        """It ends the reply and brings no tokens, so it can wait for the score."""

    @abstractmethod
    def scored(self, closing: Sequence[Json], body: Json, verdict: Any) -> list[Json]:
        """The closing events with `semuq` on them; one of our own where there are none."""

    def encode(self, event: Json) -> bytes:
        name = re.sub(r"[^\w.]", "", part(event, "type", str)) if not self.end else ""
        data = f"data: {json.dumps(event, separators=(',', ':'))}\n\n"
        return (f"event: {name}\n{data}" if name else data).encode()

    def error(self, event: Json) -> bool:
        """Whether a body or event is an error, which clients raise."""
        return bool(event.get("error")) or event.get("type") == "error"

    def failure(self, code: str, message: str, status: int = 502) -> Json:
        """An error of our own, as a body."""
        return {"error": {"message": message, "type": "semuq_error", "param": None, "code": code}}

    def failure_event(self, code: str, message: str) -> Json:
        return self.failure(code, message)


def about_tools(tools: Iterable[Any], acts: Any = False, sees_more: Any = False) -> Json:
    """The fields of a `Request` that its tools decide."""
    schemas = {}
    for tool in tools:
        kind = part(tool, "type", str)
        reads = bool(_READS.fullmatch(kind))
        acts, sees_more = acts or not (reads or _CALLERS.fullmatch(kind)), sees_more or reads
        function = part(tool, "function") or tool
        if kind == "function" or part(tool, "input_schema"):
            schema = part(function, "parameters") or part(function, "input_schema")
            schemas[part(function, "name", str)] = schema
    return {"tools": schemas, "acts": bool(acts), "sees_more": bool(sees_more)}


def about_format(wanted: Any) -> Json:
    """The fields of a `Request` that its response format decides."""
    schema = part(part(wanted, "json_schema") or wanted, "schema")
    return {"structured": "json" in part(wanted, "type", str), "schema": schema or None}


def token_limit(body: Mapping[str, Any], *names: str) -> int | None:
    return next((limit for name in names if (limit := part(body, name, int)) > 0), None)


def may_hold_text(event: Json) -> bool:
    """Said of an event that is foreign to its stream: a ping or a note is harmless."""
    return any(event.get(key) for key in _MAY_HOLD_TEXT | {"candidates", "content_block"})


def kept(body: Json, *names: str) -> Json:
    return {name: body[name] for name in names if name in body}


def merged(items: Iterable[Any]) -> Json:
    """The last value of each key that is not empty."""
    return {k: v for item in items if isinstance(item, dict) for k, v in item.items() if v}
