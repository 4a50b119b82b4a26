"""From a question to a prompt, and from what was drawn to a row."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from semuq._codes import Flag
from semuq._errors import InputError
from semuq._replies import is_blank, message_text
from semuq._replies.text import is_history
from semuq._rows import parse_row, settled
from semuq._sampling.base import Draw, Prompt, Sampler, Sampling, as_messages
from semuq._transport.tasks import together


def make_prompt(question: Any, context: Any = None, system: str | None = None) -> Prompt:
    """A question or chat history, after its `context` (passages or earlier turns) if it has one."""
    prompt: Prompt
    if isinstance(question, list | tuple):
        question = plain_messages(question)
    if is_history(question):
        prompt = [dict(message) for message in question]
    elif isinstance(question, str | None):
        prompt = question or ""
    else:
        raise InputError(
            "the question must be text or a list of messages, each with a 'role', "
            f"not {type(question).__name__}"
        )
    parsed = parse_row({"question": prompt, "context": context})
    if isinstance(prompt, str) and parsed.question is None:
        raise InputError("the question is empty")
    if is_history(context):
        prompt = [*context, *as_messages(prompt)]
    elif parsed.context and isinstance(prompt, str):
        prompt = f"{parsed.context}\n\n{prompt}"
    elif parsed.context:
        prompt = [{"role": "system", "content": parsed.context}, *as_messages(prompt)]
    if is_blank(system):
        return prompt
    return [{"role": "system", "content": system}, *as_messages(prompt)]


def plain_messages(messages: Iterable[Any]) -> list[Any]:
    """A history often holds the OpenAI client's own message objects."""
    return [item.to_dict() if hasattr(item, "to_dict") else item for item in messages]


def asked(prompt: Prompt, context: Any = None, whole: bool = False) -> dict[str, Any]:
    """A row's `question`, which is the user's last turn, and `context`, which is the rest.

    For a method that checks the answer against it, the `whole` context is a list: the given
    passages and the other messages, or with no passages all of a chat, its last turn too.
    """
    messages = plain_messages(as_messages(prompt))
    turns = [i for i, message in enumerate(messages) if message.get("role") == "user"]
    question = message_text(messages[turns[-1]]) if turns else ""
    others = [message for i, message in enumerate(messages) if i not in turns[-1:]]
    given = parse_row({"context": context})
    if whole:
        chat = others if given.passages or isinstance(prompt, str) else messages
        context = [*given.passages, *filter(None, parse_row({"context": chat}).passages)]
    else:
        context = "\n".join(filter(None, [given.context, *map(message_text, others)]))
    return {"question": question, "context": context} if context else {"question": question}


def greedy(sampling: Sampling) -> Sampling:
    """The settings of the answer. Its seed is no sample's, in case temperature 0 is ignored."""
    return replace(sampling, temperature=0.0, drawn=-1)


async def draw_row(sampler: Sampler, prompt: Prompt, n: int, sampling: Sampling) -> dict[str, Any]:
    """The greedy answer and `n` samples, drawn at the same time."""
    answer, samples = await together(
        sampler.draw(prompt, 1, greedy(sampling)), sampler.draw(prompt, n, sampling)
    )
    return {**asked(prompt), **drawn_fields(answer, samples, sampling.logprobs)}


def drawn_fields(answer: Draw, samples: Draw, logprobs: bool) -> dict[str, Any]:
    """`sampling.error` is there only when a call failed; drawing again may then mend the row."""
    (first, *rest), flags = settled(answer.replies + samples.replies)
    row: dict[str, Any] = {"answer": first.stored() or "", "samples": [r.stored() for r in rest]}
    if logprobs:
        row["answer_logprobs"] = first.logprobs and list(first.logprobs)
        row["sample_logprobs"] = [reply.logprobs and list(reply.logprobs) for reply in rest]
        if first.tokens:
            row["answer_tokens"] = [
                {"token": t.text, "logprob": t.logprob, "top": list(t.top)} for t in first.tokens
            ]
    record = _record(answer, replace(samples, replies=tuple(rest), flags=samples.flags + flags))
    return {**row, "sampling": record, "usage": asdict(answer.usage + samples.usage)}


def _record(answer: Draw, samples: Draw) -> dict[str, Any]:
    whole = samples + answer
    record = dict(samples.used or {"model": answer.used.get("model")})
    if "temperature" in answer.used:
        record["answer_temperature"] = answer.used["temperature"]
    # A limit below the default was set to cut replies short; at or above it, they should end.
    roomy = (record.get("max_tokens") or 0) >= Sampling().max_tokens
    cut = [reply.may_be_thinking for reply in samples.replies]
    # The samples that finish are the easy ones, and their agreement says nothing of the rest.
    most_ran_out = 2 * sum(reply.ran_out for reply in samples.replies) > len(cut)
    unfinished = most_ran_out or (roomy and bool(cut) and all(cut))
    record["flags"] = [str(flag) for flag in (*whole.flags, *[Flag.UNFINISHED] * unfinished)]
    return {**record, "error": whole.error} if whole.error else record
