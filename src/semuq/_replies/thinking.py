"""Find where a model's thinking ends and its answer begins."""

import re
from itertools import islice

_TAG = "(?:seed:)?(?:think|thinking|thought)"
_OPENER = (
    rf"<{_TAG}>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel>thought"
    r"|(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)"
)
# A reply that only begins to talk about the tag ("<think> tags hold...") is not thinking.
_OPENS = re.compile(rf"\s*(?:{_OPENER})(?! (?:tags?|is (?:an?|the)|marks|and </\S+)\s)", re.I)
_ANY_OPENER = re.compile(_OPENER, re.I)
_CLOSER = re.compile(
    rf"</{_TAG}>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"
    r"|<\|channel\|>final[^\n]{0,40}?<\|message\|>|assistantfinal",
    re.I,
)
_ANSWER_OPENS = re.compile(r"\s*(?:<answer>|<\|(?:begin_of_solution|start_response)\|>)?\s*", re.I)
_ANSWER_ENDS = ("</answer>", "<|end_of_solution|>", "<|END_RESPONSE|>", "<|return|>", "<|end|>")
_SENTENCE_GOES_ON = re.compile(r" +[a-z(]|[.,;:!?)'\"`]|</| *\Z")
_MOST_CLOSERS = 32  # each costs a look at the text before it


def may_hold_thinking(text: str) -> bool:
    """A quick look, made of every text that is scored. Searching for one character is fastest."""
    if "<" in text or "[" in text or "◁" in text or text.startswith(("analysis", "assistantfinal")):
        lower = text.lower()
        return "think" in lower or "thought" in lower or "channel" in lower or "tfinal" in lower
    return False


def answer_span(text: str) -> tuple[int, int] | None:
    """The answer's place, after any thinking; None where the thinking never ends.

    The opening marker is often in the prompt, not the reply, so a closing one is enough.
    """
    start = 0
    for closer in islice(_CLOSER.finditer(text), _MOST_CLOSERS):
        if not _is_mention(text, start, closer):
            start = closer.end()
    if _OPENS.match(text, start):
        return None
    if not start:
        return 0, len(text)
    start = (_ANSWER_OPENS.match(text, start) or closer).end()
    answer = text[start:].rstrip()
    for marker in _ANSWER_ENDS:
        answer = answer.removesuffix(marker).rstrip()
    return start, start + len(answer)


def opens_thought(prompt: str) -> bool:
    """Whether a prompt ends by opening the model's thinking, as some chat templates do."""
    return any(found.end() == len(prompt) for found in _ANY_OPENER.finditer(prompt))


def _is_mention(text: str, start: int, closer: re.Match[str]) -> bool:
    """Whether the marker is part of code, a quotation or a sentence about such markers."""
    before, end = text[start : closer.start()], closer.end()
    if before[-1:] in ("`", "'", '"') and text[end : end + 1] == before[-1]:
        return True
    if _OPENS.match(before):
        return False
    line, rest = before.rpartition("\n")[2], text[end:].partition("\n")[0]
    quoted = any(line.count(mark) % 2 and mark in rest for mark in '`"')
    fenced = before.count("```") % 2 and text.count("```", end) % 2
    if quoted or fenced or before.lstrip().startswith(('{"', "{\n", "<?", "<!")):
        return True
    if _ANY_OPENER.search(before):
        return before.lstrip()[:1] == "<" or bool(_SENTENCE_GOES_ON.match(text, end))
    in_sentence = before[-1:] == " " and (before[-2:-1].isalnum() or before[-2:-1] in (",", ":"))
    return in_sentence and bool(_SENTENCE_GOES_ON.match(text, end))
