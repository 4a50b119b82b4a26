"""The one reading of a message and its ending. Every wire format hands its replies to it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from semuq._replies.base import Reply, ToolCall
from semuq._replies.text import part, read_text, storable
from semuq._replies.tokens import with_tokens

# Any other ending, such as "abort" or "pause_turn", is not known to leave a whole answer.
_ENDINGS = {
    word: ending
    for ending, words in {
        "stop": "stop end_turn end end_of_turn endturn eos eos_token eot stop_sequence stop_word "
        "stop_sequences stopped complete completed finish finished done normal success",
        "length": "length max_tokens max_output_tokens max_new_tokens max_length model_length "
        "limit token_limit context_length model_context_window_exceeded",
        "tool_calls": "tool_calls tool_call tool_use function_call",
        "refusal": "refusal",
        "content_filter": "content_filter content_filtered safety recitation blocklist spii "
        "prohibited_content image_safety sensitive guardrail_intervened",
        None: "unknown null none finish_reason_unspecified",
    }.items()
    for word in words.split()
}
_TEXT = ("text", "output_text", "")
_NOT_THE_ANSWER = re.compile(
    r"(redacted_)?(thinking|reasoning\w*)|(server|mcp)_tool_\w+|\w+_(result|call|output)"
    r"|image(_url)?|audio|reference|compaction|container_upload|fallback"
)


@dataclass(slots=True)
class Content:
    """What a message's content holds. Providers send a text, a part, or a list of either."""

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    refused: bool = False
    thinks: bool = False
    unreadable: bool = False

    def add(self, content: Any) -> "Content":
        texts = []
        for item in content if isinstance(content, list | tuple) else [content]:
            kind = part(item, "type", str)
            text = item.get("text") if kind in _TEXT and isinstance(item, Mapping) else item
            if isinstance(text, str):
                texts.append(text)
            elif kind in ("tool_use", "tool_call"):
                self.calls.append(read_call(item))
            elif kind == "refusal":
                self.refused = True
            elif _NOT_THE_ANSWER.fullmatch(kind):
                self.thinks = True
            elif item is not None:
                self.unreadable = True
        self.text += "".join(texts)
        return self


def read_choice(choice: Any) -> Reply:
    """A chat completion's choice: a `message` or a bare `text`, its ending and `logprobs`."""
    if not isinstance(choice, Mapping):
        return Reply(None, "unreadable")
    message = part(choice, "message") or {"content": choice.get("text")}
    content = Content().add(message.get("content"))
    calls = part(message, "tool_calls", list) or filter(None, [message.get("function_call")])
    content.calls = [read_call(call) for call in calls] or content.calls
    said = part(choice, "finish_reason" if "finish_reason" in choice else "stop_reason", str)
    ending = _ENDINGS.get(said.lower(), "error") if said else None
    if choice.get("error") or ending == "error":
        return Reply(None, "error", cause=storable(said[:40]) or None)
    if content.unreadable or _says_more(choice, content.text):
        return Reply(None, "unreadable")
    if content.refused or message.get("refusal") or ending in ("refusal", "content_filter"):
        ending = ending if ending == "content_filter" else "refusal"
        return Reply(None, ending, preamble=storable(content.text))
    if content.calls or ending == "tool_calls":
        preamble = read_text(content.text).text or ""
        return Reply(None, "tool_calls", calls=tuple(content.calls), preamble=preamble)
    thinks = content.thinks or bool(message.get("reasoning") or message.get("reasoning_content"))
    tokens = part(part(choice, "logprobs"), "content", list)
    return with_tokens(read_text(content.text, ending), tokens, thinks)


def read_call(call: Any) -> ToolCall:
    """Its arguments are text, or an object that some APIs and frameworks have parsed."""
    call = part(call, "function") or part(call, "custom") or call
    given = call if isinstance(call, Mapping) else {}
    names = ("arguments", "input", "args", "action", "actions", "operation")
    arguments = next((given[name] for name in names if given.get(name) is not None), "")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    name = part(call, "name", str) or part(call, "function", str) or part(call, "type", str)
    return ToolCall(storable(name), storable(arguments))


def _says_more(choice: Mapping[str, Any], text: str) -> bool:
    """Whether a client might show words from a place that was not read."""
    message = choice.get("message")
    if message is not None and not isinstance(message, Mapping):
        return True
    others = [choice.get("text"), choice.get("content"), part(choice, "delta").get("content")]
    others += [part(choice, "message").get(name) for name in ("text", "parts")]
    return any(other and other != text for other in others)
