"""The operator's policy around the check: which replies get one, and what follows from it."""

from dataclasses import asdict, replace
from functools import partial
from random import random
from typing import Any

from semuq._answer import Answer, row_of
from semuq._check import Check, Choices
from semuq._codes import Flag, Reason
from semuq._errors import InputError
from semuq._replies import Format, Reply
from semuq._results import Result
from semuq._sampling.base import Sampler
from semuq._scorer import Scorer, method_of
from semuq._server.metrics import Metrics
from semuq._server.pool import ScoringPool
from semuq._server.recording import Recorder
from semuq._server.settings import ProxySettings

Json = dict[str, Any]

# With these there was nothing to check. Any other lack of a score is a failure of the check.
_NOTHING_TO_CHECK = (Reason.TOOL_CALL, Reason.REFUSAL, Reason.NO_TEXT, Reason.NOT_SAMPLED)


class Policy:
    """What all checks share. Settings that break the calibration are refused here, at the start."""

    def __init__(
        self, scorer: Scorer, settings: ProxySettings, pool: ScoringPool, metrics: Metrics
    ) -> None:
        if settings.on_doubt == "withhold" and scorer.calibration is None:
            raise InputError("--on-doubt withhold needs --calibration, which sets the threshold")
        if settings.withhold_tool_calls and not method_of(scorer).takes_calls:
            raise InputError("--withhold-tool-calls needs a method that scores them, as match@2")

        async def score(row: Json, explain: bool) -> Result:
            return (await pool.score([row], explain))[0]

        self.settings, self.metrics = settings, metrics
        self.choices = Choices(
            scorer,
            n=settings.n,
            temperature=settings.temperature,
            top_p=settings.top_p,
            max_tokens=settings.max_tokens,
            sample_llm=settings.sample_model,
            reply=settings.reply,
            provider_tools=settings.provider_tools,
            all_rounds=settings.record is not None,
            scores_blank=False,
            timeout=settings.sample_timeout,
            score=score,
        )
        self.recorder = Recorder(settings.record) if settings.record else None

    def withholds(self, result: Result, replies: list[Reply]) -> bool:
        settings = self.settings
        if replies and all(reply.calls for reply in replies) and not settings.withhold_tool_calls:
            return False
        if result.uncertainty is None:
            # A reply that is refused or cut by a filter can still show its first words.
            says_something = any(reply.text or reply.preamble or reply.calls for reply in replies)
            failed = says_something or result.reason not in _NOTHING_TO_CHECK
            return failed and settings.withholds_failures
        if Flag.NO_CLAIM in result.flags and not settings.withhold_small_talk:
            return False
        return settings.on_doubt == "withhold" and not result.accept


class PendingVerdict:
    """One request's check, and the `semuq` field that it leads to."""

    def __init__(
        self, policy: Policy, api: Format, body: Json, sampler: Sampler, explain: bool
    ) -> None:
        self._policy, self._api, self._explain = policy, api, explain
        self._request = api.request(body)
        skip = None
        if not (chosen := random() < policy.settings.share):
            skip = Reason.NOT_SAMPLED, "the request is outside the share of traffic that is scored"
        elif self._request.choices != 1:
            skip = Reason.SEVERAL_CHOICES, "a reply is scored only when n is 1"
        self.may_withhold = chosen and policy.settings.withholds
        self.may_replace = self.may_withhold or (not skip and policy.choices.best)
        self.wants_logprobs = not skip and policy.choices.wants_logprobs
        choices = replace(policy.choices, explain=True) if explain else policy.choices
        paid = partial(policy.metrics.count_tokens, "samples")
        self.check = Check(choices, sampler, self._request, skip=skip, paid=paid)

    async def on(self, body: Json) -> tuple[Json, Json | None]:
        """The verdict, and the body that takes the place of this one, if any does."""
        policy, api = self._policy, self._api
        policy.metrics.count_tokens("answer", api.usage(body))
        replies = api.read(body) or [Reply(None, "unreadable" if any(body.values()) else "error")]
        answer = await self.check.finish(replies)
        better = self.check.better
        withheld = self.may_withhold and policy.withholds(answer, [better] if better else replies)
        policy.metrics.count_result(answer)
        policy.metrics.withheld.inc(withheld)
        verdict = await self._verdict(answer, withheld)
        if withheld:
            fallback = policy.settings.fallback
            return verdict, api.replaced(body, fallback, refusal=self._request.structured)
        return verdict, api.replaced(body, better) if better else None

    async def _verdict(self, answer: Answer, withheld: bool) -> Json:
        # An explanation quotes the answer and its samples, so it is withheld with them.
        verdict = Result.to_dict(replace(answer, explanation=None) if withheld else answer)
        verdict.update(withheld=withheld, usage=asdict(self.check.usage))
        if self._explain and not withheld:
            row = row_of(answer)
            verdict.update(answer=row["answer"], samples=row["samples"])
        if self._policy.recorder and answer.reason not in _NOTHING_TO_CHECK:
            row = replace(answer, explanation=None).to_dict()
            verdict["record_id"] = await self._policy.recorder.keep({**row, "withheld": withheld})
        return verdict
