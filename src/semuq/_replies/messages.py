"""Anthropic's Messages API."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from semuq._replies.base import Json, Reply, Request, ToolCall
from semuq._replies.choices import read_call
from semuq._replies.format import (
    Format,
    about_format,
    about_tools,
    kept,
    may_hold_text,
    merged,
    token_limit,
)
from semuq._replies.history import (
    call_message,
    has_media,
    new_id,
    parsed_arguments,
    parts,
    result_message,
    shown_text,
)
from semuq._replies.text import is_history, part

_STOPS = {"length": "max_tokens", "tool_calls": "tool_use"}
_ERRORS = {401: "authentication_error", 403: "permission_error", 404: "not_found_error"}
_ERRORS |= {413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error"}


class Messages(Format):
    name = path = "messages"
    counts = (
        "usage",
        ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        ("output_tokens",),
    )
    lacks = frozenset({"n", "seed", "logprobs", "top_logprobs"})
    own_reply_only = frozenset({"thread", "container", "resumption", "fallback_credit_token"})

    def choices(self, body: Any) -> list[Any]:
        if part(body, "type", str) != "message" and not part(body, "stop_reason", str):
            return []
        choice = {"message": {"content": body.get("content")}, **kept(body, "stop_reason", "error")}
        return [choice] if "content" in body else []

    def request(self, body: Mapping[str, Any]) -> Request:
        given = body["messages"] if is_history(body.get("messages")) else []
        messages = [turn for message in given for turn in _as_chat(message)]
        if messages and (system := shown_text(body.get("system"))):
            messages.insert(0, {"role": "system", "content": system})
        continues = part(body, "thread").get("type") not in (None, "create")
        return Request(
            body.get("model"),
            messages,
            token_limit(body, "max_tokens"),
            forces_call=part(body, "tool_choice").get("type") in ("any", "tool"),
            stateful=continues,
            **about_format(part(body, "output_config").get("format") or body.get("output_format")),
            **about_tools(
                parts(body.get("tools")), body.get("mcp_servers"), continues or has_media(given)
            ),
        )

    def prompt(self, messages: Sequence[Mapping[str, Any]]) -> Json:
        system = [m.get("content") for m in messages if m["role"] in ("system", "developer")]
        turns = [_as_turn(m) for m in messages if m["role"] not in ("system", "developer")]
        return {"messages": turns} | ({"system": shown_text(system)} if system else {})

    def sample(self, fields: Json, settings: Json) -> Json:
        return {**fields, **{k: v for k, v in settings.items() if k != "stream_options"}}

    def key_headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    def _replaced(self, body: Json, reply: Reply, refusal: bool) -> Json:
        text = reply.text or reply.preamble
        content = [{"type": "text", "text": text}] * bool(text and not refusal)
        content += [_tool_use(call, new_id("toolu")) for call in reply.calls]
        details = {"type": "refusal", "category": None, "explanation": text}
        return {
            "usage": {"input_tokens": 0, "output_tokens": 0} | part(body, "usage"),
            **kept(body, "id", "model"),
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": "refusal"
            if refusal
            else _STOPS.get(reply.finish_reason or "", "end_turn"),
            "stop_sequence": None,
            "stop_details": details if refusal else None,
        }

    def events(self, body: Json) -> list[Json]:
        ending = kept(body, "stop_reason", "stop_sequence", "stop_details")
        events: list[Json] = [
            {"type": "message_start", "message": body | dict.fromkeys(ending) | {"content": []}}
        ]
        for index, block in enumerate(body["content"]):
            if block["type"] == "text":
                empty, delta = {**block, "text": ""}, {**block, "type": "text_delta"}
            else:
                empty = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            steps = {"start": {"content_block": empty}, "delta": {"delta": delta}, "stop": {}}
            events += [
                {"type": f"content_block_{k}", "index": index, **v} for k, v in steps.items()
            ]
        closing = {"type": "message_delta", "delta": ending, "usage": body["usage"]}
        return [*events, closing, {"type": "message_stop"}]

    def gather(self, events: Sequence[Json], done: bool) -> Json:
        kinds: defaultdict[str, list[Json]] = defaultdict(list)
        deltas = defaultdict(list)
        for event in events:
            kinds[part(event, "type", str)].append(event)
        for event in kinds.pop("content_block_delta", []):
            deltas[part(event, "index", int)].append(event.get("delta"))
        starts, ends = kinds.pop("message_start", []), kinds.pop("message_delta", [])
        body = merged([*(e.get("message") for e in starts), *(e.get("delta") for e in ends)])
        content = parts(body.get("content")) + [
            _block(part(event, "content_block"), deltas.pop(part(event, "index", int), []))
            for event in kinds.pop("content_block_start", [])
        ]
        usages = [
            *(part(e, "message").get("usage") for e in starts),
            *(e.get("usage") for e in ends),
        ]
        error = kept(merged(events), "error")
        stray = deltas or any(may_hold_text(event) for left in kinds.values() for event in left)
        ending = body.get("stop_reason") or ("end_turn" if kinds["message_stop"] else "error")
        body.update(error, type="message", content=content, stop_reason=ending)
        return {**body, "usage": merged(usages), "unreadable": bool(stray)} if starts else error

    def is_closing(self, event: Json) -> bool:
        return event.get("type") in ("message_delta", "message_stop")

    def scored(self, closing: Sequence[Json], body: Json, verdict: Any) -> list[Json]:
        # The SDK's stream helper rebuilds `message_stop`, so `message_delta` has the score too.
        usage = {"output_tokens": 0} | part(body, "usage")
        broken = {"type": "message_delta", "delta": {"stop_reason": None}, "usage": usage}
        return [{**event, "semuq": verdict} for event in closing or [broken]]

    def failure(self, code: str, message: str, status: int = 502) -> Json:
        kind = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message, "code": code}}


def _block(start: Json, deltas: list[Any]) -> Any:
    text = "".join(part(delta, "text", str) for delta in deltas)
    if start.get("type") == "text":
        unknown = [
            d for d in deltas if not (isinstance(d, dict) and d.keys() & {"text", "citation"})
        ]
        return [unknown] if unknown else {**start, "text": part(start, "text", str) + text}
    if text:
        return [text]  # in a block that is not text, so it cannot be read
    arguments = "".join(part(delta, "partial_json", str) for delta in deltas)
    return {**start, "input": parsed_arguments(arguments)} if arguments else start


def _tool_use(call: ToolCall, call_id: str) -> Json:
    arguments = parsed_arguments(call.arguments)
    return {"type": "tool_use", "id": call_id, "name": call.name, "input": arguments}


def _as_chat(message: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Tool results, documents and search results are no part of what the user asks."""
    said, calls = [], []
    for block in parts(message.get("content")):
        kind = part(block, "type", str)
        if kind.endswith("tool_result"):
            yield result_message(block.get("tool_use_id"), block.get("content"))
        elif kind in ("document", "search_result"):
            yield {"role": "system", "content": shown_text(block)}
        elif kind == "tool_use":
            calls.append(block)
        else:
            said.append(block)
    if message["role"] == "assistant":
        yield call_message(calls, shown_text(said))
    elif said:
        yield {"role": message["role"], "content": shown_text(said)}


def _as_turn(message: Mapping[str, Any]) -> Json:
    content = message.get("content")
    if message["role"] == "tool":
        result = {"tool_use_id": message.get("tool_call_id"), "content": shown_text(content)}
        return {"role": "user", "content": [{"type": "tool_result", **result}]}
    calls = [_tool_use(read_call(c), part(c, "id", str)) for c in part(message, "tool_calls", list)]
    if calls or not isinstance(content, str):
        content = [*map(_as_block, parts(content)), *calls]
    return {"role": message["role"], "content": content}


def _as_block(item: Any) -> Any:
    if not (url := part(part(item, "image_url"), "url", str)):
        return {"type": "text", "text": item} if isinstance(item, str) else item
    kind, inline, data = url.removeprefix("data:").partition(";base64,")
    source = {"type": "base64", "media_type": kind, "data": data}
    return {"type": "image", "source": source if inline else {"type": "url", "url": url}}
