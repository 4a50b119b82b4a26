"""Sample an LLM and score its answer, in rounds where a calibration says so."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from semuq._errors import InputError, SamplingError
from semuq._limits import MAX_SAMPLES
from semuq._records import Result
from semuq._sampling.base import (
    DEFAULT_SAMPLES,
    FAILED,
    Draw,
    Prompt,
    Reply,
    Sampler,
    Sampling,
    check_count,
)
from semuq._sampling.rows import asked, drawn_fields
from semuq._sampling.tasks import together
from semuq._scorer import Scorer, unscored

_NEED_LOGPROBS = ("se", "gnll")
_CALIBRATED = ("temperature", "top_p", "max_tokens")


@dataclass(frozen=True, slots=True)
class Plan:
    """How to sample. `rounds` are cumulative counts; `model` is the calibration's by default."""

    rounds: tuple[int, ...]
    sampling: Sampling
    model: str | None = None


@dataclass(frozen=True, slots=True)
class Assessment:
    """A result, and the sampled row that it was computed from."""

    result: Result
    row: dict[str, Any]


def make_plan(
    scorer: Scorer,
    n: int | None = None,
    *,
    model: str | None = None,
    logprobs: bool = False,
    **settings: Any,
) -> Plan:
    """Fill what is None from the calibration or the defaults, and refuse what breaks it."""
    given = {name: value for name, value in settings.items() if value is not None}
    rounds: tuple[int, ...] = (DEFAULT_SAMPLES if n is None else n,)
    check_count("the number of samples", rounds[0], 2, MAX_SAMPLES)
    if calibration := scorer.calibration:
        calibration.check_sampling(
            n, model=model, **{name: given.get(name) for name in _CALIBRATED}
        )
        known = {name: value for name, value in calibration.sampling.items() if value is not None}
        given = {name: known[name] for name in _CALIBRATED if name in known} | given
        rounds, model = tuple(calibration.rounds), model or known.get("model")
    sampling = Sampling(**given, logprobs=logprobs or scorer.method in _NEED_LOGPROBS)
    if sampling.temperature == 0:
        raise InputError("samples need a temperature above 0: at 0 they agree, right or wrong")
    return Plan(rounds, sampling, model)


def plan_like(scorer: Scorer, request: Mapping[str, Any], n: int | None, **settings: Any) -> Plan:
    """The plan for a caller's chat request, whose token limit stands in for the default one."""
    limit = request.get("max_completion_tokens") or request.get("max_tokens")
    calibrated = scorer.calibration and scorer.calibration.sampling.get("max_tokens")
    if isinstance(limit, int) and limit > 0 and not (calibrated or settings.get("max_tokens")):
        settings["max_tokens"] = limit
    return make_plan(scorer, n, model=request.get("model"), **settings)


async def assess(
    scorer: Scorer,
    sampler: Sampler,
    prompt: Prompt,
    answer: Awaitable[Reply],
    plan: Plan,
    *,
    explain: bool = False,
) -> Assessment:
    """Score an answer that someone else is producing, and sample while they do.

    Failed sampling gives the reason `sampling_failed`. If `answer` raises, or this is cancelled,
    the samples are cancelled.
    """

    async def given() -> Draw:
        return Draw((await answer,))

    async def draw(n: int, sampling: Sampling) -> Draw:
        try:
            return await sampler.draw(prompt, n, sampling)
        except (SamplingError, InputError) as error:
            return Draw((FAILED,) * n, error=str(error))

    return await _in_rounds(scorer, draw, given(), asked(prompt), plan, explain)


async def _in_rounds(
    scorer: Scorer,
    draw: Any,
    answer: Awaitable[Draw],
    question: Mapping[str, Any],
    plan: Plan,
    explain: bool,
) -> Assessment:
    answered, samples = await together(answer, draw(plan.rounds[0], plan.sampling))
    while True:
        row = {**question, **drawn_fields(answered, samples, plan.sampling.logprobs)}
        result = await asyncio.to_thread(_score, scorer, row, explain)
        drawn = len(samples.replies)
        left = plan.rounds[-1] - drawn
        if "needs_more_samples" not in result.flags or samples.error or not left:
            return Assessment(result, row)
        # Rounds count usable samples, and the maximum counts all, as when stored rows are replayed.
        target = next(count for count in plan.rounds if count > result.n_samples)
        samples += await draw(
            min(target - result.n_samples, left), replace(plan.sampling, drawn=drawn)
        )


def _score(scorer: Scorer, row: dict[str, Any], explain: bool) -> Result:
    calibration = scorer.calibration
    fields = {**row, "answer": None} if calibration and not calibration.uses_answer else row
    result = scorer.score_many([fields], explain=explain)[0]
    record = row["sampling"]
    if result.uncertainty is None and "error" in record:
        result = unscored(scorer, "sampling_failed", record["error"])
    return replace(result, flags=tuple(dict.fromkeys((*result.flags, *record["flags"]))))
