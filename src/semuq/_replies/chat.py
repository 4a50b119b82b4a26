"""OpenAI's Chat Completions, which most other servers speak too."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from semuq._replies.base import Reply, Request, Usage
from semuq._replies.text import first_token, is_history, part, read_text

Json = dict[str, Any]
_ABOUT = ("id", "created", "model", "system_fingerprint")
_FINISH = {"function_call": "tool_calls", "max_tokens": "length", "safety": "content_filter"}


class Chat:
    name, path, end = "chat", "chat/completions", b"data: [DONE]\n\n"

    def read(self, body: Any) -> list[Reply]:
        return [read_choice(choice) for choice in part(body, "choices", list)]

    def usage(self, body: Any) -> Usage:
        usage = part(body, "usage")
        return Usage(part(usage, "prompt_tokens", int), part(usage, "completion_tokens", int), 1)

    def request(self, body: Mapping[str, Any]) -> Request:
        limit = part(body, "max_completion_tokens", int) or part(body, "max_tokens", int)
        return Request(
            body.get("model"),
            list(body["messages"]) if is_history(body.get("messages")) else [],
            limit if limit > 0 else None,
            1 if body.get("n") is None else body["n"],
            body.get("tool_choice") == "required" or "function" in part(body, "tool_choice"),
        )

    def replaced(self, body: Json, text: str, refusal: bool = False) -> Json:
        """Providers add fields that can repeat the answer, so only known ones are kept."""
        said = {"content": None if refusal else text, "refusal": text if refusal else None}
        choice = {"message": {"role": "assistant", **said}, "logprobs": None}
        count = len(part(body, "choices", list)) or 1
        choices = [{"index": index, **choice, "finish_reason": "stop"} for index in range(count)]
        kept = {name: body[name] for name in (*_ABOUT, "object", "usage") if name in body}
        return {**kept, "choices": choices}

    def gather(self, events: Sequence[Json], done: bool) -> Json:
        """A choice that never finished was broken off, unless none did and the stream is `done`."""
        pieces = defaultdict(list)
        for event in events:
            for piece in part(event, "choices", list):
                pieces[part(piece, "index", int)].append(piece)
        choices = [{"index": index, **_gathered(pieces[index])} for index in sorted(pieces)]
        whole = done and not any(choice["finish_reason"] for choice in choices)
        for choice in choices:
            choice["finish_reason"] = choice["finish_reason"] or ("stop" if whole else "error")
        return {**_merged(events), "choices": choices}

    def is_closing(self, event: Json) -> bool:
        """It brings a finish reason or the usage and no tokens, so it can wait for the score."""
        choices = part(event, "choices", list)
        if _merged([part(choice, "delta") for choice in choices]).keys() - {"role"}:
            return False
        return bool(_merged(choices).get("finish_reason") if choices else event.get("usage"))

    def events(self, body: Json) -> list[Json]:
        said = [_chunk(body, c["index"], c["message"]) for c in body["choices"]]
        ends = [_chunk(body, c["index"], {}, c["finish_reason"]) for c in body["choices"]]
        usage = [_chunk(body) | {"choices": [], "usage": body["usage"]}] if "usage" in body else []
        return said + ends + usage

    def scored(self, closing: Sequence[Json], body: Json, verdict: Any) -> list[Json]:
        # Many programs read choices[0] of every chunk, so a chunk of our own has one.
        *earlier, last = closing or [_chunk(body)]
        return [*earlier, {**last, "semuq": verdict}]

    def encode(self, event: Json) -> bytes:
        return f"data: {json.dumps(event, separators=(',', ':'))}\n\n".encode()


def read_choice(choice: Any) -> Reply:
    """One of a completion's `choices`. What has another shape holds no answer."""
    message = part(choice, "message")
    finish_reason = part(choice, "finish_reason", str).lower() or None
    if part(choice, "error"):
        finish_reason = "error"
    elif message.get("refusal"):
        finish_reason = "refusal"
    elif message.get("tool_calls") or message.get("function_call"):
        finish_reason = "tool_calls"
    reply = read_text(content(message), _FINISH.get(finish_reason or "", finish_reason))
    tokens = part(part(choice, "logprobs"), "content", list)
    if reply.text is None or not tokens:
        return reply
    values = [token.get("logprob") if isinstance(token, Mapping) else None for token in tokens]
    if reply.after_thought or message.get("reasoning") or message.get("reasoning_content"):
        values = values[first_token(reply.text, [_bytes(token) for token in tokens]) :]
    # -9999 marks a token whose probability is not reported.
    known = [value for value in values if isinstance(value, int | float) and -9999 < value < 1e-3]
    return replace(reply, logprobs=tuple(known)) if known and known == values else reply


def content(message: Any) -> str:
    """A message's text, which some providers send as a list of blocks."""
    blocks = part(message, "content", list)
    texts = [part(block, "text", str) for block in blocks if part(block, "type", str) == "text"]
    return "".join(texts) or part(message, "content", str)


def _gathered(pieces: list[Any]) -> Json:
    deltas = [part(piece, "delta") for piece in pieces]
    tokens = [token for p in pieces for token in part(part(p, "logprobs"), "content", list)]
    return {
        "message": {**_merged(deltas), "content": "".join(map(content, deltas))},
        "logprobs": {"content": tokens},
        "finish_reason": part(_merged(pieces), "finish_reason", str),
    }


def _merged(items: Sequence[Any]) -> Json:
    return {k: v for item in items if isinstance(item, dict) for k, v in item.items() if v}


def _chunk(body: Json, index: int = 0, delta: Any = None, finish: str | None = None) -> Json:
    head = {name: body[name] for name in _ABOUT if name in body}
    choice = {"index": index, "delta": delta or {}, "finish_reason": finish}
    return {**head, "object": "chat.completion.chunk", "choices": [choice]}


def _bytes(token: Any) -> bytes:
    try:
        return bytes(part(token, "bytes", list)) or part(token, "token", str).encode()
    except (TypeError, ValueError):
        return b""
