"""The proxy's check of one answer: sample beside it, score it, and decide whether it passes."""

import asyncio
import logging
import traceback
from collections.abc import Mapping
from dataclasses import asdict, replace
from random import random
from typing import Any

from semuq._ask import Assessment, Plan, assess, plan_like
from semuq._errors import CalibrationError, InputError, SemuqError
from semuq._replies.chat import part, read_choice, read_usage
from semuq._sampling.base import Draw, Keep, Prompt, Reply, Sampler, Sampling, Usage
from semuq._sampling.rows import is_history
from semuq._scorer import Scorer, unscored
from semuq._server.metrics import Metrics
from semuq._server.recording import Recorder
from semuq._server.settings import ProxySettings

# Replies that there is no call to check. Any other lack of a score is a failure of the check.
_ALWAYS_PASS = {
    "tool_call": "the reply is a tool call",
    "refusal": "the upstream refused or filtered the reply",
    "no_text": "the reply holds no text",
    "not_sampled": "the request is outside the share of traffic that is scored",
}
_BY_FINISH_REASON = {
    "tool_calls": "tool_call",
    "function_call": "tool_call",
    "refusal": "refusal",
    "content_filter": "refusal",
}


class _NoScore(Exception):
    def __init__(self, reason: str, message: str | None = None) -> None:
        self.reason = reason
        self.message = message or _ALWAYS_PASS[reason]


class Checker:
    """What all checks share. Settings that break the calibration are refused here, at the start."""

    def __init__(self, scorer: Scorer, settings: ProxySettings, metrics: Metrics) -> None:
        if settings.on_doubt == "withhold" and scorer.calibration is None:
            raise InputError("--on-doubt withhold needs --calibration, which sets the threshold")
        self.scorer = scorer
        self.settings = settings
        self.metrics = metrics
        self.plan({})
        self.recorder = Recorder(settings.record) if settings.record else None

    def plan(self, chat: Mapping[str, Any]) -> Plan:
        settings = self.settings
        plan = plan_like(
            self.scorer,
            chat,
            settings.n,
            temperature=settings.temperature,
            top_p=settings.top_p,
            max_tokens=settings.max_tokens,
        )
        # Rows that stopped early could not make the next calibration, fixed or adaptive.
        return replace(plan, rounds=plan.rounds[-1:]) if settings.record else plan


class _Metered:
    """A sampler that counts each call as it is paid for, even if the draw is then cancelled."""

    def __init__(self, sampler: Sampler, metrics: Metrics) -> None:
        self.model, self.aclose = sampler.model, sampler.aclose
        self.usage = Usage()
        self._sampler = sampler
        self._metrics = metrics

    async def draw(
        self, prompt: Prompt, n: int, sampling: Sampling, keep: Keep | None = None
    ) -> Draw:
        return await self._sampler.draw(prompt, n, sampling, self._count)

    def _count(self, draw: Draw) -> None:
        self.usage += draw.usage
        self._metrics.count_tokens("samples", draw.usage)


class Check:
    """Call `start` when the caller's request has left, `finish` with its reply, then `cancel`."""

    def __init__(
        self, checker: Checker, chat: Mapping[str, Any], sampler: Sampler, explain: bool
    ) -> None:
        self._checker = checker
        self._settings = checker.settings
        self._chat = chat
        self._sampler = _Metered(sampler, checker.metrics)
        self._explain = explain
        self._chosen = random() < self._settings.share
        self._answer: asyncio.Future[Reply] = asyncio.Future()
        self._work: asyncio.Task[Assessment] | None = None

    @property
    def may_withhold(self) -> bool:
        return self._chosen and self._settings.withholds

    def start(self) -> None:
        self._work = self._work or asyncio.create_task(self._assess())

    def cancel(self) -> None:
        if self._work and not self._work.cancel() and not self._work.cancelled():
            self._work.exception()  # read, so that asyncio does not log it as lost

    async def finish(self, completion: Mapping[str, Any]) -> dict[str, Any]:
        """The reply's `semuq` field."""
        checker = self._checker
        checker.metrics.count_tokens("answer", read_usage(completion))
        try:
            assessment = await self._assessment(completion)
        except _NoScore as why:
            assessment = Assessment(unscored(checker.scorer, why.reason, why.message), {})
        self.cancel()
        result, row = assessment.result, assessment.row
        if result.uncertainty is None:
            failed = result.reason not in _ALWAYS_PASS
            withheld = failed and self.may_withhold and self._settings.withholds_failures
        else:
            withheld = self._settings.on_doubt == "withhold" and not result.accept

        # An explanation quotes the answer and its samples, so it is withheld with them.
        verdict = (replace(result, explanation=None) if withheld else result).to_dict()
        verdict.update(withheld=withheld, usage=asdict(self._sampler.usage))
        if self._explain and row and not withheld:
            verdict.update(answer=row["answer"], samples=row["samples"])
        if checker.recorder and result.uncertainty is not None:
            verdict["record_id"] = await checker.recorder.keep(row)
        checker.metrics.count_result(result)
        checker.metrics.withheld.inc(withheld)
        return verdict

    async def _assessment(self, completion: Mapping[str, Any]) -> Assessment:
        answer = _answer_in(completion)
        if not self._answer.cancelled():  # as it is when the sampling has crashed
            self._answer.set_result(answer)
        self.start()
        assert self._work
        seconds = self._settings.sample_timeout
        try:
            return await asyncio.wait_for(self._work, seconds)
        except TimeoutError:
            message = f"the samples were not there {seconds:g} s after the answer"
            raise _NoScore("sampling_failed", message) from None

    async def _assess(self) -> Assessment:
        chat, scorer = self._chat, self._checker.scorer
        if not self._chosen:
            raise _NoScore("not_sampled")
        if not is_history(chat.get("messages")):
            raise _NoScore("invalid_row", "'messages' is not a list of messages with roles")
        if chat.get("n") not in (None, 1):
            raise _NoScore("several_choices", "a reply is scored only when n is 1")
        if chat.get("tool_choice") == "required" or part(chat, "tool_choice").get("function"):
            await self._answer  # a tool call ends the check; some servers ignore the demand
        try:
            plan = self._checker.plan(chat)
            return await assess(
                scorer, self._sampler, chat["messages"], self._answer, plan, explain=self._explain
            )
        except CalibrationError as error:
            raise _NoScore("calibration_mismatch", str(error)) from None
        except SemuqError as error:
            raise _NoScore("scorer_unavailable", str(error)) from None
        except Exception as error:
            # A fault of ours must not cost the answer. Its message could quote the prompt.
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("semuq").error("%s in a check:\n%s", type(error).__name__, place)
            raise _NoScore("scorer_unavailable", "the check failed; see the server's log") from None


def _answer_in(completion: Mapping[str, Any]) -> Reply:
    """The first choice that has text; raises `_NoScore` where none has."""
    replies = [read_choice(choice) for choice in part(completion, "choices", list)]
    if answer := next((reply for reply in replies if reply.text), None):
        return answer
    if not replies or any(reply.finish_reason == "error" for reply in replies):
        raise _NoScore("incomplete_answer", "the upstream broke off its reply")
    raise _NoScore(_BY_FINISH_REASON.get(replies[0].finish_reason or "", "no_text"))
