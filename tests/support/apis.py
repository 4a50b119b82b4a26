"""A chat completion as the Responses and Messages APIs would give it, whole and streamed.

Written apart from semuq's own code for those formats, and checked against the SDKs' types.
"""

import json
import re
import uuid


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _calls(message):
    return [call["function"] for call in message.get("tool_calls") or ()]


def as_response(body):
    [choice, *_], usage = body["choices"], body["usage"]
    message, ending = choice["message"], choice["finish_reason"]
    output = []
    if thought := message.get("reasoning_content"):
        summary = [{"type": "summary_text", "text": thought}]
        output.append({"type": "reasoning", "id": "rs_1", "summary": summary})
    tokens = [
        {"bytes": list(token["token"].encode()), "top_logprobs": [], **token}
        for token in (choice.get("logprobs") or {}).get("content", ())
    ]
    said = {
        "type": "output_text",
        "text": message["content"],
        "annotations": [],
        "logprobs": tokens,
    }
    if message.get("refusal"):
        said = {"type": "refusal", "refusal": message["refusal"]}
    if message["content"] or message.get("refusal"):
        item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append({**item, "content": [said]})
    for at, call in enumerate(_calls(message)):
        ids = {"id": f"fc_{at}", "call_id": f"call_{uuid.uuid4().hex}"}
        output.append({"type": "function_call", "status": "completed", **ids, **call})
    cut = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(ending)
    return {
        "id": body["id"].replace("chatcmpl-", "resp_"),
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "incomplete" if cut else "completed",
        "incomplete_details": cut and {"reason": cut},
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage["prompt_tokens"] + usage["completion_tokens"],
        },
    }


def response_events(body):
    begun = {**body, "status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": begun}), ("in_progress", {"response": begun})]
    for index, item in enumerate(body["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {name: type(item[name])() for name in ("content", "arguments") if name in item}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        for said in item.get("content", ()):
            kind, at = said["type"], {**place, "content_index": 0}
            name, more = ("text", {"logprobs": []}) if kind == "output_text" else ("refusal", {})
            events.append(("content_part.added", {**at, "part": {**said, name: ""}}))
            events += [(f"{kind}.delta", {**at, **more, "delta": w}) for w in _words(said[name])]
            events.append((f"{kind}.done", {**at, **more, name: said[name]}))
            events.append(("content_part.done", {**at, "part": said}))
        for word in _words(item.get("arguments", "")):
            events.append(("function_call_arguments.delta", {**place, "delta": word}))
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((body["status"], {"response": body}))
    return [
        {"type": f"response.{kind}", "sequence_number": number, **fields}
        for number, (kind, fields) in enumerate(events)
    ]


def as_message(body):
    [choice, *_], usage = body["choices"], body["usage"]
    message = choice["message"]
    content = []
    if thought := message.get("reasoning_content"):
        content.append({"type": "thinking", "thinking": thought, "signature": "s"})
    if message["content"]:
        content.append({"type": "text", "text": message["content"]})
    for call in _calls(message):
        use = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": call["name"]}
        content.append({**use, "input": json.loads(call["arguments"])})
    endings = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}
    ending = "content_filter" if message.get("refusal") else choice["finish_reason"]
    return {
        "id": body["id"].replace("chatcmpl-", "msg_"),
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": (endings | {"content_filter": "refusal"}).get(ending, ending),
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "output_tokens": usage["completion_tokens"],
        },
    }


def message_events(body):
    begun = {**body, "content": [], "stop_reason": None}
    begun["usage"] = {**body["usage"], "output_tokens": 1}
    events = [{"type": "message_start", "message": begun}, {"type": "ping"}]
    for index, block in enumerate(body["content"]):
        if (kind := block["type"]) == "tool_use":
            empty, words = {"input": {}}, _words(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": word} for word in words]
        else:
            empty = {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: word} for word in _words(block[kind])]
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | empty}
        )
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    usage = {"output_tokens": body["usage"]["output_tokens"]}
    return [
        *events,
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]
