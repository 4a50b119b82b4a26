"""The operator's policy around the check: which replies get one, and what follows from it."""

from dataclasses import asdict, replace
from functools import partial
from random import random
from typing import Any

from semuq._check import Check, Choices
from semuq._codes import Reason
from semuq._errors import InputError
from semuq._replies import CHAT
from semuq._results import Result
from semuq._sampling.base import Sampler
from semuq._scorer import Scorer
from semuq._server.metrics import Metrics
from semuq._server.recording import Recorder
from semuq._server.settings import ProxySettings

# Replies that there is no call to check. Any other lack of a score is a failure of the check.
_ALWAYS_PASS = (Reason.TOOL_CALL, Reason.REFUSAL, Reason.NO_TEXT, Reason.NOT_SAMPLED)


class Policy:
    """What all checks share. Settings that break the calibration are refused here, at the start."""

    def __init__(self, scorer: Scorer, settings: ProxySettings, metrics: Metrics) -> None:
        if settings.on_doubt == "withhold" and scorer.calibration is None:
            raise InputError("--on-doubt withhold needs --calibration, which sets the threshold")
        self.settings = settings
        self.metrics = metrics
        self.choices = Choices(
            scorer,
            **{
                name: getattr(settings, name)
                for name in ("n", "temperature", "top_p", "max_tokens")
            },
            all_rounds=settings.record is not None,
            scores_blank=False,
            timeout=settings.sample_timeout,
        )
        self.recorder = Recorder(settings.record) if settings.record else None

    def withholds(self, result: Result) -> bool:
        if result.uncertainty is None:
            return self.settings.withholds_failures and result.reason not in _ALWAYS_PASS
        return self.settings.on_doubt == "withhold" and not result.accept


class PendingVerdict:
    """One request's check, and the `semuq` field that it leads to."""

    def __init__(self, policy: Policy, body: Any, sampler: Sampler, explain: bool) -> None:
        self._policy = policy
        self._explain = explain
        request = CHAT.request(body)
        skip = None
        if not (chosen := random() < policy.settings.share):
            skip = Reason.NOT_SAMPLED, "the request is outside the share of traffic that is scored"
        elif request.choices != 1:
            skip = Reason.SEVERAL_CHOICES, "a reply is scored only when n is 1"
        self.may_withhold = chosen and policy.settings.withholds
        choices = replace(policy.choices, explain=True) if explain else policy.choices
        paid = partial(policy.metrics.count_tokens, "samples")
        self.check = Check(choices, sampler, request, skip=skip, paid=paid)

    async def on(self, reply: dict[str, Any]) -> dict[str, Any]:
        policy = self._policy
        policy.metrics.count_tokens("answer", CHAT.usage(reply))
        answer = await self.check.finish(CHAT.read(reply))
        withheld = self.may_withhold and policy.withholds(answer)
        # An explanation quotes the answer and its samples, so it is withheld with them.
        verdict = Result.to_dict(replace(answer, explanation=None) if withheld else answer)
        verdict.update(withheld=withheld, usage=asdict(self.check.usage))
        if self._explain and not withheld:
            verdict.update(answer=answer.answer, samples=answer.samples)
        if policy.recorder and answer.uncertainty is not None:
            verdict["record_id"] = await policy.recorder.keep(answer.row())
        policy.metrics.count_result(answer)
        policy.metrics.withheld.inc(withheld)
        return verdict
