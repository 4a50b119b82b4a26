"""Find the final answer in what an LLM sends back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from semuq._rows import is_blank
from semuq._sampling.base import Reply, Usage

_OPENS_THOUGHT = re.compile(r"\s*<(?:think|thinking|thought)>")
_CLOSES_THOUGHT = re.compile(r"</(?:think|thinking|thought)>")
_NO_ANSWER = ("content_filter", "refusal", "error", "tool_calls", "function_call")


def read_text(text: str | None, finish_reason: str | None = None) -> Reply:
    """The text after any thinking. The opening tag is often in the prompt, not the reply."""
    *thoughts, answer = _CLOSES_THOUGHT.split(text or "")
    # Half of a surrogate pair, as a reply cut inside an emoji leaves, cannot be stored.
    answer = answer.strip().encode("utf-8", "replace").decode()
    missing = finish_reason in _NO_ANSWER or _OPENS_THOUGHT.match(answer) or is_blank(answer)
    return Reply(None if missing else answer, finish_reason, after_thought=bool(thoughts))


def read_choice(choice: Any) -> Reply:
    """One of a chat completion's `choices`. What has another shape holds no answer."""
    message = part(choice, "message")
    finish_reason = part(choice, "finish_reason", str) or None
    if part(choice, "error"):
        finish_reason = "error"
    elif message.get("refusal"):
        finish_reason = "refusal"
    elif message.get("tool_calls") or message.get("function_call"):
        finish_reason = "tool_calls"
    reply = read_text(content(message), finish_reason)
    tokens = part(part(choice, "logprobs"), "content", list)
    if reply.text is None or not tokens:
        return reply
    values = [token.get("logprob") if isinstance(token, Mapping) else None for token in tokens]
    if reply.after_thought or message.get("reasoning") or message.get("reasoning_content"):
        values = values[first_token(reply.text, [_bytes(token) for token in tokens]) :]
    # -9999 marks a token whose probability is not reported.
    known = [value for value in values if isinstance(value, int | float) and -9999 < value < 1e-3]
    return replace(reply, logprobs=tuple(known)) if known and known == values else reply


def first_token(answer: str, tokens: Sequence[bytes]) -> int:
    """Where the answer starts among tokens that include the thinking; past the end if nowhere."""
    before = b"".join(tokens).rfind(answer.encode())
    for index, token in enumerate(tokens if before >= 0 else ()):
        before -= len(token)
        if before < 0:
            return index
    return len(tokens)


def may_be_thinking(reply: Reply) -> bool:
    """Cut before its closing tag, a model's thinking looks like any other cut reply."""
    return reply.finish_reason == "length" and not reply.after_thought


def without_cut_thought(reply: Reply) -> Reply:
    """For a model that is known to think aloud."""
    return Reply(None, "length") if may_be_thinking(reply) else reply


def read_usage(completion: Any) -> Usage:
    usage = part(completion, "usage")
    return Usage(part(usage, "prompt_tokens", int), part(usage, "completion_tokens", int), 1)


def content(message: Any) -> str:
    """A message's text, which some providers send as a list of blocks."""
    blocks = part(message, "content", list)
    texts = [part(block, "text", str) for block in blocks if part(block, "type", str) == "text"]
    return "".join(texts) or part(message, "content", str)


def part(value: Any, key: str, kind: type = dict) -> Any:
    """`value[key]` where that is a `kind`, or else an empty one: servers send any shape."""
    found = value.get(key) if isinstance(value, Mapping) else None
    return found if isinstance(found, kind) else kind()


def _bytes(token: Any) -> bytes:
    try:
        return bytes(part(token, "bytes", list)) or part(token, "token", str).encode()
    except (TypeError, ValueError):
        return b""
