"""The one check of a live reply: sample beside it in rounds, score it, and decide."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from semuq._codes import Flag, Reason
from semuq._errors import CalibrationError, InputError, SamplingError, SemuqError
from semuq._replies import FAILED, Reply, Request, Usage
from semuq._results import Result
from semuq._sampling.base import Draw, Prompt, Sampler, Sampling, checked_sampling
from semuq._sampling.rows import asked, drawn_fields
from semuq._scorer import Scorer, method_of, unscored

Skip = tuple[Reason, str]
_CALIBRATED = ("temperature", "top_p", "max_tokens")


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer(Result):
    """An LLM's answer with its score. A sample that was empty, withheld or failed is None.

    `sampling` holds the model and the settings that were really used.
    """

    question: str
    answer: str
    samples: tuple[str | None, ...]
    sampling: Mapping[str, Any]
    usage: Usage
    context: str | None = None
    answer_logprobs: list[float] | None = None
    sample_logprobs: list[list[float] | None] | None = None

    def row(self) -> dict[str, Any]:
        """What was asked and drawn, without the score."""
        optional = ("question", "context", "answer", "answer_logprobs", "sample_logprobs")
        row = {name: value for name in optional if (value := getattr(self, name)) is not None}
        row.update(samples=list(self.samples), sampling=self.sampling, usage=asdict(self.usage))
        return row

    def to_dict(self) -> dict[str, Any]:
        """A row that `score` and, once it is labelled, `calibrate` can read."""
        return self.row() | Result.to_dict(self)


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
    all_rounds: bool = False  # rows that stopped early could not make the next calibration
    scores_blank: bool = True  # or else a refusal or a blank reply has nothing to check
    timeout: float | None = None  # how long a finished reply waits for its score
    score: Callable[[dict[str, Any], bool], Awaitable[Result]] | None = None  # else in a thread

    def __post_init__(self) -> None:
        self.plan(Request(None, []))  # refuses bad settings now, not at the first reply

    def plan(self, request: Request) -> tuple[tuple[int, ...], Sampling]:
        """The cumulative sample counts, and their settings. Refuses what breaks a calibration."""
        method, calibration = method_of(self.scorer), self.scorer.calibration
        settings = {name: getattr(self, name) for name in _CALIBRATED}
        rounds = None
        if calibration:
            calibration.check_sampling(self.n, model=request.model, **settings)
            settings = {name: calibration.sampling.get(name) or settings[name] for name in settings}
            rounds = calibration.rounds[-1:] if self.all_rounds else calibration.rounds
        if settings["max_tokens"] is None:
            settings["max_tokens"] = request.max_tokens
        logprobs = self.logprobs or method.uses_logprobs
        count, sampling = checked_sampling(self.n, seed=self.seed, logprobs=logprobs, **settings)
        return rounds or (count if method.min_samples or self.n else 0,), sampling


class _NoScore(Exception):
    """Ends a check with a reason and a message, and so cancels its samples."""


class Check:
    """`start` it once the caller's request has left, `finish` it with the reply, then `cancel`.

    It never raises: the reply was paid for, so a failure gives an `Answer` with a reason.
    `skip` is a reason not to sample. `paid` is told the cost of each call, also of cancelled draws.
    `spawn` begins a coroutine, and gives its task or future.
    """

    def __init__(
        self,
        choices: Choices,
        sampler: Sampler,
        request: Request,
        *,
        skip: Skip | None = None,
        paid: Callable[[Usage], object] = id,
        spawn: Callable[[Any], Any] = asyncio.ensure_future,
    ) -> None:
        self._choices, self._sampler, self._request = choices, sampler, request
        self._skip, self._paid, self._spawn = skip, paid, spawn
        self.prompt: Prompt = request.messages
        self.asked = asked(request.messages)
        self.usage = Usage()
        self._given: Future[Draw] = Future()
        self._samples = Draw()
        self._logprobs = False
        self._pending: Any = None

    def start(self) -> Any:
        """Returns what `spawn` gave, whose result is the `Answer`."""
        self._pending = self._pending or self._spawn(self._run())
        return self._pending

    def finish(self, replies: Sequence[Reply] | Draw) -> Any:
        """Give the reply's choices. Returns what `start` does."""
        self._given.set_result(replies if isinstance(replies, Draw) else Draw(tuple(replies)))
        return self.start()

    def cancel(self) -> None:
        if self._pending:
            self._pending.cancel()

    async def _run(self) -> Answer:
        ready: asyncio.Future[Draw] = asyncio.Future()
        work = asyncio.ensure_future(self._in_rounds(ready))
        try:
            given = await asyncio.wrap_future(self._given)
            answer = replace(given, replies=given.replies[:1] or (FAILED,))
            result = await self._result(given.replies, answer, ready, work)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        row = self._row(answer)
        row.update(samples=tuple(row["samples"]), usage=answer.usage + self.usage)
        flags = tuple(dict.fromkeys((*result.flags, *row["sampling"]["flags"])))
        scored = {field.name: getattr(result, field.name) for field in fields(Result)}
        return Answer(**scored | {"flags": flags}, **row)

    async def _result(
        self, replies: Sequence[Reply], answer: Draw, ready: asyncio.Future[Draw], work: Any
    ) -> Result:
        scorer, seconds = self._choices.scorer, self._choices.timeout
        try:
            _require_answer(replies, self._choices.scores_blank)
            ready.set_result(answer)
            return await asyncio.wait_for(work, seconds)
        except _NoScore as why:
            return unscored(scorer, *why.args)
        except TimeoutError:
            message = f"the samples were not there {seconds:g} s after the answer"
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

    async def _in_rounds(self, ready: asyncio.Future[Draw]) -> Result:
        if self._skip:
            raise _NoScore(*self._skip)
        if not self._request.messages:
            raise _NoScore(Reason.INVALID_ROW, "'messages' is not a list of messages with roles")
        rounds, sampling = self._choices.plan(self._request)
        self._logprobs = sampling.logprobs
        if self._request.forces_call:
            await asyncio.shield(ready)  # a tool call ends the check; some servers make none
        more = rounds[0]
        while True:
            await self._draw(more, sampling)
            result = await self._score(self._row(await asyncio.shield(ready)))
            left = rounds[-1] - len(self._samples.replies)
            if Flag.NEEDS_MORE_SAMPLES not in result.flags or self._samples.error or not left:
                return result
            # Rounds count usable samples and the maximum counts all, as when rows are replayed.
            target = next(count for count in rounds if count > result.n_samples)
            more = min(target - result.n_samples, left)

    async def _draw(self, n: int, sampling: Sampling) -> None:
        def count(call: Draw) -> None:
            self.usage += call.usage
            self._paid(call.usage)

        sampling = replace(sampling, drawn=len(self._samples.replies))
        try:
            self._samples += await self._sampler.draw(self.prompt, n, sampling, count)
        except (SamplingError, InputError) as error:
            self._samples += Draw((FAILED,) * n, error=str(error))

    def _row(self, answer: Draw) -> dict[str, Any]:
        return self.asked | drawn_fields(answer, self._samples, self._logprobs)

    async def _score(self, row: dict[str, Any]) -> Result:
        scorer, explain = self._choices.scorer, self._choices.explain
        if scorer.calibration and not scorer.calibration.uses_answer:
            row = {**row, "answer": None}
        if self._choices.score:
            return await self._choices.score(row, explain)
        return (await asyncio.to_thread(scorer.score_many, [row], explain=explain))[0]


def _require_answer(replies: Sequence[Reply], scores_blank: bool) -> None:
    endings = [reply.finish_reason for reply in replies]
    if any(reply.text for reply in replies):
        return
    if not replies or "error" in endings:
        raise _NoScore(Reason.INCOMPLETE_ANSWER, "the reply broke off")
    if endings[0] == "tool_calls":
        raise _NoScore(Reason.TOOL_CALL, "the reply is a tool call")
    if not scores_blank and endings[0] in ("refusal", "content_filter"):
        raise _NoScore(Reason.REFUSAL, "the upstream refused or filtered the reply")
    if not scores_blank:
        raise _NoScore(Reason.NO_TEXT, "the reply holds no text")
