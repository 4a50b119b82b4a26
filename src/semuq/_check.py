"""The one check of a live reply: sample beside it in rounds, score it, and decide."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, get_args

from semuq._answer import Answer, answer_from
from semuq._best import Which, best_sample
from semuq._codes import Flag, Reason
from semuq._errors import CalibrationError, InputError, SamplingError, SemuqError
from semuq._replies import FAILED, Reply, Request, Usage
from semuq._results import Result
from semuq._sampling.answering import answering
from semuq._sampling.base import Draw, Prompt, Sampler, Sampling, checked_sampling
from semuq._sampling.connect import sample_model, with_samples_from
from semuq._sampling.rows import asked, drawn_fields
from semuq._scorer import Scorer, method_of, unscored
from semuq._transport.tasks import DaemonThreads, call_in

Skip = tuple[Reason, str]
_CALIBRATED = ("temperature", "top_p", "max_tokens")


@dataclass(frozen=True, slots=True)
class Choices:
    """How live replies are checked. What is None comes from the calibration, or is the default."""

    scorer: Scorer
    n: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    logprobs: bool = False
    explain: bool = False
    reply: Which | None = None
    sample_llm: Any = None  # a second model, or its name at the same endpoint
    provider_tools: bool = False  # draw samples even where the provider's tools may act
    all_rounds: bool = False  # rows that stopped early could not make the next calibration
    scores_blank: bool = True  # or else a refusal or a blank reply has nothing to check
    timeout: float | None = None  # how long a finished reply waits for its score
    score: Callable[[dict[str, Any], bool], Awaitable[Result]] | None = None  # else in a thread

    def __post_init__(self) -> None:
        if self.reply not in (None, *get_args(Which)):
            raise InputError(f"reply must be 'first' or 'best', not {self.reply!r}")
        self.plan(Request(None, []))  # refuses bad settings now, not at the first reply

    @property
    def best(self) -> bool:
        """Whether a better reply may take the first one's place, so that a stream must wait."""
        return (self.reply or self._calibrated("reply")) == "best"

    @property
    def wants_logprobs(self) -> bool:
        return self.logprobs or method_of(self.scorer).uses_logprobs

    @property
    def second_model(self) -> Any:
        return self.sample_llm or self._calibrated("sample_model")

    def plan(self, request: Request) -> tuple[tuple[int, ...], Sampling]:
        """The cumulative sample counts, and their settings. Refuses what breaks a calibration."""
        calibration = self.scorer.calibration
        given = {name: getattr(self, name) for name in _CALIBRATED}
        settings = {name: self._calibrated(name) or value for name, value in given.items()}
        if settings["max_tokens"] is None:
            settings["max_tokens"] = request.max_tokens
        count, sampling = checked_sampling(
            self.n, seed=self.seed, logprobs=self.wants_logprobs, **settings
        )
        if calibration is None:
            draws = method_of(self.scorer).reads_samples() or self.n or self.best
            return (count if draws else 0,), sampling
        if self.reply:
            given["reply"] = self.reply
        if isinstance(self.sample_llm, str):
            given["sample_model"] = self.sample_llm
        calibration.check_sampling(self.n, model=request.model, **given)
        if self.best:  # the best of fewer replies would be another reply than was calibrated
            return (calibration.n_samples or count,), sampling
        return calibration.rounds[-1:] if self.all_rounds else calibration.rounds, sampling

    def _calibrated(self, name: str) -> Any:
        return self.scorer.calibration and self.scorer.calibration.sampling.get(name)


class Made(NamedTuple):
    """A prompt, and what it was made from."""

    prompt: Prompt
    question: Prompt
    context: Any = None


class _NoScore(Exception):
    """Ends a check with a reason and a message, and so cancels its samples."""


class Check:
    """`start` it once the caller's request has left, `finish` it with the reply, then `cancel`.

    It never raises: the reply was paid for, so a failure gives an `Answer` with a reason.
    `skip` is a reason not to sample. `paid` is told the cost of each call, also of cancelled draws.
    `spawn` begins a coroutine, and gives its task or future. At the end, `better` is the sample
    that the `Answer` is about, where that is to be sent in place of the first reply.
    """

    def __init__(
        self,
        choices: Choices,
        sampler: Sampler,
        request: Request,
        *,
        made: Made | None = None,
        skip: Skip | None = None,
        paid: Callable[[Usage], object] = id,
        spawn: Callable[[Any], Any] = asyncio.ensure_future,
    ) -> None:
        self._choices, self._sampler, self._request = choices, sampler, request
        self._method = method_of(choices.scorer)
        self._skip, self._paid, self._spawn = skip, paid, spawn
        self._prompt, question, context = made or Made(request.messages, request.messages)
        try:
            self._asked = asked(question, context, whole=self._method.reads_context())
        except InputError as error:
            self._asked, self._skip = {"question": ""}, skip or (Reason.INVALID_ROW, str(error))
        self.better: Reply | None = None
        self.usage = Usage()
        self._given: Future[Draw] = Future()
        self._answer, self._samples = Draw((FAILED,)), Draw()
        self._pending: Any = None

    def start(self) -> Any:
        """Returns what `spawn` gave, whose result is the `Answer`."""
        self._pending = self._pending or self._spawn(self._run())
        return self._pending

    def finish(self, replies: Sequence[Reply] | Draw) -> Any:
        """Give the reply's choices. Returns what `start` does."""
        if not self._given.cancelled():
            self._given.set_result(replies if isinstance(replies, Draw) else Draw(tuple(replies)))
        return self.start()

    def cancel(self) -> None:
        if self._pending:
            self._pending.cancel()

    async def _run(self) -> Answer:
        answered = asyncio.Event()
        work = asyncio.ensure_future(self._in_rounds(answered))
        try:
            result = await self._result(await asyncio.wrap_future(self._given), answered, work)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        return answer_from(result, self._row(), self._answer.usage + self.usage)

    async def _result(
        self, given: Draw, answered: asyncio.Event, work: Awaitable[Result]
    ) -> Result:
        scorer, seconds = self._choices.scorer, self._choices.timeout
        self._answer = replace(given, replies=given.replies[:1] or (FAILED,))
        try:
            _require_answer(given.replies, self._method.takes_calls, self._choices.scores_blank)
            answered.set()
            return await asyncio.wait_for(work, seconds)
        except _NoScore as why:
            return unscored(scorer, *why.args)
        except TimeoutError:
            message = (
                f"the samples and the score were not there {seconds or 0:g} s after the answer"
            )
            return unscored(scorer, Reason.SAMPLING_FAILED, message)
        except CalibrationError as error:
            return unscored(scorer, Reason.CALIBRATION_MISMATCH, str(error))
        except SemuqError as error:
            return unscored(scorer, Reason.SCORER_UNAVAILABLE, str(error))
        except Exception as error:  # its message could quote the prompt, so it is not logged
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("semuq").error("%s in a check:\n%s", type(error).__name__, place)
            message = f"the check failed with {type(error).__name__}; see the log"
            return unscored(scorer, Reason.SCORER_UNAVAILABLE, message)

    async def _in_rounds(self, answered: asyncio.Event) -> Result:
        if self._skip:
            raise _NoScore(*self._skip)
        if not self._request.messages:
            raise _NoScore(Reason.INVALID_ROW, "'messages' is not a list of messages with roles")
        rounds, sampling = self._choices.plan(self._request)
        if self._request.forces_call and not self._method.takes_calls:
            await answered.wait()  # a tool call ends the check; some servers make none
        more = rounds[0]
        while True:
            await self._draw(more, sampling)
            await answered.wait()
            if self._choices.best:
                await self._choose()
            result = await self._score()
            left = rounds[-1] - len(self._samples.replies)
            if Flag.NEEDS_MORE_SAMPLES not in result.flags or self._samples.error or not left:
                return result
            # Rounds count usable samples and the maximum counts all, as when rows are replayed.
            target = next((count for count in rounds if count > result.n_samples), rounds[-1])
            more = min(target - result.n_samples, left)

    async def _draw(self, n: int, sampling: Sampling) -> None:
        if n and (unsafe := self._unsafe()):
            if self._method.min_samples or self._choices.scorer.calibration:
                raise _NoScore(*unsafe)
            return
        sampling = replace(sampling, drawn=len(self._samples.replies))
        try:
            sampler = self._sampler
            if not await sample_model(sampler):
                sampler = with_samples_from(sampler, self._choices.second_model)
            self._samples += await sampler.draw(self._prompt, n, sampling, self._count)
        except (SamplingError, InputError) as error:
            self._samples += Draw((FAILED,) * n, error=str(error))

    def _unsafe(self) -> Skip | None:
        """Why samples must not be drawn: they could change something."""
        if self._request.stateful:
            why = "samples could see this conversation only by being added to it"
            return Reason.HELD_CONVERSATION, why
        if self._request.acts and not self._choices.provider_tools:
            why = "the provider runs some of this request's tools, and they could act once a sample"
            return Reason.PROVIDER_TOOLS, f"{why}; if that is harmless, allow provider tools"
        return None

    def _count(self, call: Draw) -> None:
        self.usage += call.usage
        self._paid(call.usage)

    async def _choose(self) -> None:
        """The best reply and the first swap places."""
        samples = list(self._samples.replies)
        unfit = {
            position
            for position, reply in enumerate(samples)
            # Only the calls of plain functions can be put into a reply again.
            if reply.finish_reason == "length"
            or any(call.name not in self._request.tools for call in reply.calls)
        }
        position = await asyncio.to_thread(best_sample, self._choices.scorer, self._row(), unfit)
        if position is not None:
            self.better, samples[position] = samples[position], self._answer.replies[0]
            self._answer = replace(self._answer, replies=(self.better,))
            self._samples = replace(self._samples, replies=tuple(samples))

    def _row(self) -> dict[str, Any]:
        row = self._asked | drawn_fields(self._answer, self._samples, self._choices.wants_logprobs)
        if self._choices.best:
            row["sampling"]["reply"] = "best"
        about = {"schema": self._request.schema, "tools": self._request.tools}
        return row | {name: value for name, value in about.items() if value}

    async def _score(self) -> Result:
        scorer, explain, row = self._choices.scorer, self._choices.explain, self._row()
        if scorer.calibration and not scorer.calibration.uses_answer:
            row["answer"] = None
        if self._choices.score and not self._method.borrows_llm:
            return await self._choices.score(row, explain)
        # A judge blocks its thread on a call that needs the loop's own few threads.
        run = partial(call_in, DaemonThreads()) if self._method.borrows_llm else asyncio.to_thread
        with answering(self._sampler, self._count):
            results: list[Result] = await run(scorer.score_many, [row], explain=explain)
        return results[0]


def _require_answer(replies: Sequence[Reply], takes_calls: bool, scores_blank: bool) -> None:
    endings = [reply.finish_reason for reply in replies]
    if "unreadable" in endings:
        raise _NoScore(Reason.UNREADABLE_REPLY, "the reply has a shape that semuq cannot read")
    if any(reply.text or (takes_calls and reply.calls) for reply in replies):
        return
    if not replies or "error" in endings:
        raise _NoScore(Reason.INCOMPLETE_ANSWER, "the reply broke off")
    if endings[0] == "tool_calls":
        raise _NoScore(Reason.TOOL_CALL, "the reply is a tool call")
    if not scores_blank and endings[0] in ("refusal", "content_filter"):
        raise _NoScore(Reason.REFUSAL, "the upstream refused or filtered the reply")
    if not scores_blank:
        raise _NoScore(Reason.NO_TEXT, "the reply holds no text")
