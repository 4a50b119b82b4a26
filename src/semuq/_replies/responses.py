"""OpenAI's Responses API."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from semuq._replies.base import Json, Reply, Request
from semuq._replies.choices import read_call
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
from semuq._replies.history import (
    call_message,
    has_media,
    new_id,
    parts,
    result_message,
    shown_text,
)
from semuq._replies.text import part

_LOGPROBS = "message.output_text.logprobs"
_LAST = ("response.completed", "response.incomplete", "response.failed")
_PROVIDERS_OWN = re.compile(r"\w+_(call|output|tools|reminder|update|response)|program|compaction")
# All but `usage` repeat the request.
_ABOUT = (
    *("id", "created_at", "model", "usage", "instructions", "metadata", "parallel_tool_calls"),
    *("temperature", "top_p", "tool_choice", "tools", "text", "max_output_tokens", "store"),
    *("previous_response_id", "conversation", "service_tier", "truncation"),
)


class Responses(Format):
    name = path = "responses"
    counts = ("usage", ("input_tokens",), ("output_tokens",))
    lacks = frozenset({"n", "seed"})
    own_reply_only = frozenset(
        {"max_output_tokens", "include", "top_logprobs"}
        | {"conversation", "background", "background_options"}
    )

    def choices(self, body: Any) -> list[Any]:
        if not (part(body, "output", list) or part(body, "object", str) == "response"):
            return []
        items = parts(body.get("output"))
        answered = {part(i, "call_id", str) for i in items if _kind(i).endswith("_output")}
        content: list[Any] = []
        calls = []
        for item in items:
            if _kind(item) == "message":
                content += [*["\n\n"] * bool(content), *parts(item.get("content"))]
            elif _is_call(item) and part(item, "call_id", str) not in answered:
                calls.append(item)
            elif not (_kind(item).startswith("reasoning") or _PROVIDERS_OWN.fullmatch(_kind(item))):
                content.append([item])  # which cannot be read
        choice = {
            "message": {"content": content, "tool_calls": calls},
            "finish_reason": part(part(body, "incomplete_details"), "reason", str)
            or part(body, "status", str),
            "logprobs": {"content": [t for item in content for t in part(item, "logprobs", list)]},
            "error": body.get("error"),
        }
        return [choice]

    def request(self, body: Mapping[str, Any]) -> Request:
        items = parts(body.get("input"))
        messages = [message for item in items for message in _as_chat(item)]
        if instructions := shown_text(body.get("instructions")):
            messages.insert(0, {"role": "system", "content": instructions})
        held = any(map(body.get, ("previous_response_id", "conversation", "prompt")))
        refers = any(_kind(item) in ("item_reference", "compaction") for item in items)
        tools = parts(body.get("tools")) + [t for i in items for t in part(i, "tools", list)]
        tools += [tool for group in tools for tool in part(group, "tools", list)]
        approves = any(_kind(item) == "mcp_approval_response" for item in items)
        return Request(
            body.get("model"),
            messages or [{"role": "user", "content": ""}] * held,
            token_limit(body, "max_output_tokens"),
            forces_call=body.get("tool_choice") == "required"
            or part(body, "tool_choice").get("type") in ("function", "custom"),
            stateful=bool(body.get("conversation")),
            **about_format(part(body, "text").get("format")),
            # A stored prompt may bring tools of any kind.
            **about_tools(
                tools, approves or body.get("prompt"), held or refers or has_media(items)
            ),
        )

    def prompt(self, messages: Sequence[Mapping[str, Any]]) -> Json:
        return {"input": [item for message in messages for item in _as_items(message)]}

    def sample(self, fields: Json, settings: Json) -> Json:
        request = {**fields, **settings, "store": False}
        request["max_output_tokens"] = request.pop("max_tokens")
        if request.pop("logprobs", False):
            request["include"] = [*parts(request.get("include")), _LOGPROBS]
        request.pop("stream_options", None)
        return request

    def with_logprobs(self, request: Mapping[str, Any]) -> Json:
        if _LOGPROBS in (included := parts(request.get("include"))):
            return dict(request)
        return {"top_logprobs": TOP_LOGPROBS, **request, "include": [*included, _LOGPROBS]}

    def without_logprobs(self, data: Json) -> Json:
        changed = {**data, "logprobs": []} if data.get("logprobs") else dict(data)
        for name in ("response", "item", "part"):
            if part(data, name):
                changed[name] = self.without_logprobs(data[name])
        for name in ("output", "content"):
            if items := part(data, name, list):
                changed[name] = [
                    self.without_logprobs(i) if isinstance(i, dict) else i for i in items
                ]
        return changed

    def _replaced(self, body: Json, reply: Reply, refusal: bool) -> Json:
        output: list[Json] = []
        if text := reply.text or reply.preamble:
            said = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
            content = {"type": "refusal", "refusal": text} if refusal else said
            output = [
                {"type": "message", "id": new_id("msg"), "role": "assistant", "content": [content]}
            ]
        for call in reply.calls:
            ids = {"id": new_id("fc"), "call_id": new_id("call")}
            output.append({"type": "function_call", **ids, **asdict(call)})
        cut = reply.finish_reason == "length"
        return {
            **kept(body, *_ABOUT),
            "object": "response",
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "error": None,
            "output": [{**item, "status": "completed"} for item in output],
        }

    def events(self, body: Json) -> list[Json]:
        begun: Json = {**body, "status": "in_progress", "output": [], "usage": None}
        steps: list[tuple[str, Json]] = [("created", {"response": begun})]
        for index, item in enumerate(body["output"]):
            steps += [(kind, {"output_index": index, **more}) for kind, more in _item_steps(item)]
        steps.append((body["status"], {"response": body}))
        return [
            {"type": f"response.{kind}", **fields, "sequence_number": number}
            for number, (kind, fields) in enumerate(steps)
        ]

    def gather(self, events: Sequence[Json], done: bool) -> Json:
        """The last event has the whole response, which must say what the earlier ones did."""
        ours = [event for event in events if _kind(event).startswith("response.")]
        body = merged(event.get("response") for event in ours)
        deltas = [event for event in ours if event["type"] == "response.output_text.delta"]
        streamed = "".join(part(event, "delta", str) for event in deltas)
        tokens = [token for event in deltas for token in part(event, "logprobs", list)]
        said = {"type": "output_text", "text": streamed, "logprobs": tokens}
        items = [
            event.get("item") for event in ours if event["type"] == "response.output_item.done"
        ]
        body["output"] = body.get("output") or items or [{"type": "message", "content": [said]}]
        if errors := [event for event in events if self.error(event)]:
            body["error"] = errors[0].get("error") or errors[0]
        last = next((event["type"] for event in reversed(ours) if event["type"] in _LAST), None)
        body["status"] = last.removeprefix("response.") if last else "failed"
        content = [c for item in parts(body["output"]) for c in part(item, "content", list)]
        whole = "".join(part(c, "text", str) for c in content if _kind(c) != "reasoning_text")
        body["unreadable"] = (
            (bool(last and deltas) and streamed.split() != whole.split())
            or any(not isinstance(event.get("delta"), str) for event in deltas)
            or any(
                may_hold_text(e) for e in events if not _kind(e).startswith(("response.", "error"))
            )
        )
        return {**body, "object": "response"} if ours else kept(body, "error")

    def is_closing(self, event: Json) -> bool:
        return _kind(event) in _LAST

    def scored(self, closing: Sequence[Json], body: Json, verdict: Any) -> list[Json]:
        broken = {"type": "response.failed", "response": kept(body, *_ABOUT, "object", "status")}
        *earlier, last = closing or [broken]
        response = {"output": [], **part(last, "response"), "semuq": verdict}
        return [*earlier, {**last, "response": response, "semuq": verdict}]

    def failure_event(self, code: str, message: str) -> Json:
        # The event's type has these fields at its top, but clients raise only for an `error`.
        fields = {"type": "error", "code": code, "message": message, "sequence_number": 0}
        return fields | self.failure(code, message)


def _kind(item: Any) -> str:
    return str(part(item, "type", str))


def _is_call(item: Any) -> bool:
    """One that waits for the caller, as those of the provider's own tools do not."""
    waits = _kind(item).endswith("_call") and "call_id" in item
    return waits or _kind(item) in ("function_call", "mcp_approval_request")


def _as_chat(item: Any) -> list[Mapping[str, Any]]:
    if isinstance(item, str):
        return [{"role": "user", "content": item}]
    if part(item, "role", str) and "content" in item:
        return [{"role": item["role"], "content": shown_text(item["content"])}]
    if _kind(item).endswith("_output") or _kind(item) == "mcp_call":
        return [result_message(item.get("call_id"), item.get("output"))]
    return [call_message([item])] if _is_call(item) else []


def _as_items(message: Mapping[str, Any]) -> Iterator[Any]:
    role, content = message["role"], message.get("content")
    if role == "tool":
        result = {"call_id": message.get("tool_call_id"), "output": shown_text(content)}
        yield {"type": "function_call_output", **result}
    elif content:
        plain = role == "assistant" or isinstance(content, str)
        given = shown_text(content) if plain else list(map(_as_part, parts(content)))
        yield {"role": role, "content": given}
    for call in part(message, "tool_calls", list):
        yield {"type": "function_call", "call_id": part(call, "id", str), **asdict(read_call(call))}


def _as_part(item: Any) -> Any:
    if _kind(item) == "image_url":
        return {"type": "input_image", "image_url": part(item, "image_url").get("url")}
    return {"type": "input_text", "text": item.get("text")} if _kind(item) == "text" else item


def _item_steps(item: Json) -> Iterator[tuple[str, Json]]:
    at = {"item_id": item["id"]}
    empty: Json = {"content": []} if item["type"] == "message" else {"arguments": ""}
    yield "output_item.added", {"item": {**item, **empty, "status": "in_progress"}}
    if item["type"] == "message":
        [content], at = item["content"], {**at, "content_index": 0}
        kind = content["type"]
        name, more = ("refusal", at) if kind == "refusal" else ("text", {**at, "logprobs": []})
        yield "content_part.added", {**at, "part": {**content, name: ""}}
        yield f"{kind}.delta", {**more, "delta": content[name]}
        yield f"{kind}.done", {**more, name: content[name]}
        yield "content_part.done", {**at, "part": content}
    else:
        yield "function_call_arguments.delta", {**at, "delta": item["arguments"]}
        yield "function_call_arguments.done", {**at, **kept(item, "name", "arguments")}
    yield "output_item.done", {"item": item}
