"""OpenAI's Chat Completions, which most other servers speak too."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from semuq._replies.base import Json, Reply, Request
from semuq._replies.format import (
    TOP_LOGPROBS,
    Format,
    about_format,
    about_tools,
    kept,
    may_hold_text,
    merged,
    token_limit,
)
from semuq._replies.history import chat_call, has_media, parts
from semuq._replies.text import is_history, part

_ABOUT = ("id", "created", "model", "system_fingerprint")


class Chat(Format):
    name, path, end = "chat", "chat/completions", b"data: [DONE]\n\n"
    counts = ("usage", ("prompt_tokens",), ("completion_tokens",))
    own_reply_only = frozenset({"prediction", "max_completion_tokens", "logprobs", "top_logprobs"})

    def choices(self, body: Any) -> list[Any]:
        return list(part(body, "choices", list))

    def request(self, body: Mapping[str, Any]) -> Request:
        messages = list(body["messages"]) if is_history(body.get("messages")) else []
        older = [{"type": "function", "function": f} for f in part(body, "functions", list)]
        searches = body.get("web_search_options") is not None or body.get("data_sources")
        return Request(
            body.get("model"),
            messages,
            token_limit(body, "max_completion_tokens", "max_tokens"),
            1 if body.get("n") is None else body["n"],
            body.get("tool_choice") == "required" or "function" in part(body, "tool_choice"),
            **about_format(body.get("response_format")),
            **about_tools(
                parts(body.get("tools")) + older,
                acts=body.get("mcp_servers"),
                sees_more=searches or has_media(messages),
            ),
        )

    def prompt(self, messages: Sequence[Mapping[str, Any]]) -> Json:
        return {"messages": list(messages)}

    def with_logprobs(self, request: Mapping[str, Any]) -> Json:
        asked = {} if request.get("logprobs") else {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        return {**request, **asked}

    def without_logprobs(self, data: Json) -> Json:
        choices = [c | {"logprobs": None} if part(c, "logprobs") else c for c in self.choices(data)]
        return {**data, "choices": choices} if choices else data

    def _replaced(self, body: Json, reply: Reply, refusal: bool) -> Json:
        text = reply.text or reply.preamble or None
        message: Json = {"role": "assistant", "content": None, "refusal": None}
        message["refusal" if refusal else "content"] = text
        if reply.calls:
            message["tool_calls"] = [chat_call(call) for call in reply.calls]
        ending = reply.finish_reason or "stop"
        choice = {"message": message, "logprobs": None, "finish_reason": ending}
        choices = [{"index": index, **choice} for index in range(len(self.choices(body)) or 1)]
        head = {"object": "chat.completion", **kept(body, *_ABOUT, "usage")}
        return {**head, "choices": choices}

    def events(self, body: Json) -> list[Json]:
        said, ends = [], []
        for choice in body["choices"]:
            delta = {name: value for name, value in choice["message"].items() if value is not None}
            if calls := delta.get("tool_calls"):
                delta["tool_calls"] = [{"index": at, **call} for at, call in enumerate(calls)]
            said.append(_chunk(body, choice["index"], delta))
            ends.append(_chunk(body, choice["index"], {}, choice["finish_reason"]))
        if "usage" in body:
            ends.append({**_chunk(body), "choices": [], "usage": body["usage"]})
        return said + ends

    def gather(self, events: Sequence[Json], done: bool) -> Json:
        """A choice that never finished was broken off, unless none did and the stream is `done`."""
        pieces = defaultdict(list)
        for event in events:
            for piece in self.choices(event):
                pieces[part(piece, "index", int)].append(piece)
        choices = [{"index": index, **_gathered(pieces[index])} for index in sorted(pieces)]
        whole = done and not any(choice["finish_reason"] for choice in choices)
        for choice in choices:
            choice["finish_reason"] = choice["finish_reason"] or ("stop" if whole else "error")
        stray = any(may_hold_text(event) for event in events if not self.choices(event))
        return {**merged(events), "choices": choices, "unreadable": stray}

    def is_closing(self, event: Json) -> bool:
        choices = self.choices(event)
        if any(merged([_delta(choice)]).keys() - {"role"} for choice in choices):
            return False
        # Some servers put the usage on every chunk, and some give it a choice with nothing in it.
        opens = any(_delta(choice).get("role") for choice in choices)
        return bool(merged(choices).get("finish_reason") or (event.get("usage") and not opens))

    def scored(self, closing: Sequence[Json], body: Json, verdict: Any) -> list[Json]:
        # Many programs read choices[0] of every chunk, so a chunk of our own has one.
        *earlier, last = closing or [_chunk(body)]
        return [*earlier, {**last, "semuq": verdict}]


def _delta(piece: Any) -> Json:
    """What a chunk adds to its choice, wherever the server put it."""
    if not isinstance(piece, dict):
        return {"content": [[piece]]}  # which cannot be read
    delta = piece.get("delta") or piece.get("text") or piece.get("content")
    if not delta and "delta" not in piece:
        delta = piece.get("message")
    return delta if isinstance(delta, dict) else {"content": delta}


def _gathered(pieces: list[Any]) -> Json:
    deltas = [_delta(piece) for piece in pieces]
    content = [item for delta in deltas for item in parts(delta.get("content"))]
    calls = defaultdict(list)
    ids: dict[int, str] = {}
    for delta in deltas:
        for call in part(delta, "tool_calls", list):
            # Some servers give each call an id and no index, or all of them the index 0.
            index, piece = part(call, "index", int), part(call, "function") or part(call, "custom")
            if piece.get("name") and part(call, "id", str):
                ids[index] = call["id"]
            calls[index, ids.get(index)].append(piece)
        if older := part(delta, "function_call"):
            calls[0, None].append(older)
    message = {**merged(deltas), "content": content, "tool_calls": list(map(_call, calls.values()))}
    if all(isinstance(item, str) for item in content):
        message["content"] = "".join(content)
    tokens = [token for p in pieces for token in part(part(p, "logprobs"), "content", list)]
    last = merged(pieces)
    ending = {"error": last.get("error"), "finish_reason": part(last, "finish_reason", str)}
    return {"message": message, "logprobs": {"content": tokens}, **ending}


def _call(pieces: list[Json]) -> Json:
    arguments = "".join(part(p, "arguments", str) or part(p, "input", str) for p in pieces)
    whole = merged(pieces)
    return {"type": "function", "function": whole | ({"arguments": arguments} if arguments else {})}


def _chunk(body: Json, index: int = 0, delta: Any = None, finish: str | None = None) -> Json:
    choice = {"index": index, "delta": delta or {}, "finish_reason": finish}
    return {**kept(body, *_ABOUT), "object": "chat.completion.chunk", "choices": [choice]}
