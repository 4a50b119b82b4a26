"""What the hooks share: samples that are drawn while a caller's own reply arrives."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from semuq._ask import Answer, Assessment, assess, plan_like
from semuq._replies.chat import part, read_choice
from semuq._replies.streams import Gatherer
from semuq._sampling.base import FAILED, Draw, Reply, Sampler
from semuq._sampling.rows import asked, drawn_fields
from semuq._scorer import Scorer, unscored

_NO_ANSWER: Mapping[str | None, tuple[str, str]] = {
    "tool_calls": ("tool_call", "the reply is a tool call"),
    "error": ("no_answer", "the reply broke off"),
}


class _NoAnswerError(Exception):
    """Ends a check early, with a reason and a message, and so cancels its samples."""


@dataclass(frozen=True, slots=True)
class Choices:
    """What the user chose for a hook. `settings` are the samples'."""

    scorer: Scorer
    n: int | None
    settings: Mapping[str, Any]
    explain: bool = False


class Check:
    """The score of one reply. `start` begins a coroutine, and gives a future or a task."""

    def __init__(
        self,
        choices: Choices,
        sampler: Sampler,
        request: Mapping[str, Any],
        start: Callable[[Any], Any],
    ) -> None:
        self._choices = choices
        self._plan = plan_like(choices.scorer, request, choices.n, **choices.settings)
        self._reply: Future[Reply] = Future()
        self._pending = start(self._assess(sampler, request["messages"]))

    def finish(self, completion: Mapping[str, Any]) -> Any:
        """Give the reply. Returns the future or task of its `Answer`."""
        choices = part(completion, "choices", list)
        self._reply.set_result(read_choice(choices[0] if choices else None))
        return self._pending

    def cancel(self) -> None:
        self._pending.cancel()

    async def _assess(self, sampler: Sampler, messages: Any) -> Answer:
        scorer, explain = self._choices.scorer, self._choices.explain
        try:
            done = await assess(
                scorer, sampler, messages, self._answer(), self._plan, explain=explain
            )
        except _NoAnswerError as why:
            row = asked(messages) | drawn_fields(Draw((FAILED,)), Draw(), logprobs=False)
            done = Assessment(unscored(scorer, *why.args), row)
        return done.answer()

    async def _answer(self) -> Reply:
        reply = await asyncio.wrap_future(self._reply)
        if reply.finish_reason in _NO_ANSWER:
            raise _NoAnswerError(*_NO_ANSWER[reply.finish_reason])
        return reply


class Tail:
    """Passes a stream's chunks on at once, but for the closing ones, which get the score."""

    def __init__(self, check: Check, attach: Callable[[list[Any], Answer], None]) -> None:
        self._check = check
        self._attach = attach
        self._gatherer = Gatherer()
        self._held: list[Any] = []

    def follow(self, chunks: Iterable[Any]) -> Iterator[Any]:
        try:
            for chunk in chunks:
                yield from self._release(chunk)
            self._attach(self._held, self._check.finish(self._gatherer.completion()).result())
            yield from self._held
        finally:
            self._check.cancel()

    async def afollow(self, chunks: AsyncIterable[Any]) -> AsyncIterator[Any]:
        try:
            async for chunk in chunks:
                for ready in self._release(chunk):
                    yield ready
            self._attach(self._held, await self._check.finish(self._gatherer.completion()))
            for ready in self._held:
                yield ready
        finally:
            self._check.cancel()

    def _release(self, chunk: Any) -> list[Any]:
        self._gatherer.add(chunk.model_dump(warnings=False))
        choices = chunk.choices or ()
        finishes = any(choice.finish_reason for choice in choices)
        speaks = any(choice.delta and choice.delta.content for choice in choices)
        self._held.append(chunk)
        if finishes or (len(self._held) > 1 and not speaks):
            return []
        ready, self._held = self._held, []
        return ready
