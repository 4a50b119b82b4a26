"""Sample an LLM and score its answer, in rounds where a calibration says so."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any

from semuq._errors import InputError, SamplingError
from semuq._results import Result
from semuq._sampling.base import (
    DEFAULT_CONCURRENCY,
    DEFAULT_TIMEOUT,
    FAILED,
    Draw,
    Prompt,
    Reply,
    Sampler,
    Sampling,
    Usage,
    checked_sampling,
)
from semuq._sampling.connect import connect, has_endpoint, is_client
from semuq._sampling.rows import asked, drawn_fields, greedy, make_prompt
from semuq._sampling.tasks import blocking, together
from semuq._scorer import Scorer, method_of, shared_scorer

DEFAULT_LOCAL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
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

    def to_dict(self) -> dict[str, Any]:
        """A row that `score` and, once it is labelled, `calibrate` can read."""
        optional = ("question", "context", "answer", "answer_logprobs", "sample_logprobs")
        row = {name: value for name in optional if (value := getattr(self, name)) is not None}
        row.update(samples=list(self.samples), sampling=self.sampling, usage=asdict(self.usage))
        return row | Result.to_dict(self)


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

    def answer(self) -> Answer:
        scored = {field.name: getattr(self.result, field.name) for field in fields(Result)}
        drawn = dict(self.row)
        drawn.update(samples=tuple(drawn["samples"]), usage=Usage(**drawn["usage"]))
        return Answer(**scored, **drawn)


async def aask(
    question: Prompt,
    llm: Any = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    context: Any = None,
    system: str | None = None,
    n: int | None = None,
    temperature: float | None = None,
    top_p: float | None = None,
    max_tokens: int | None = None,
    seed: int | None = None,
    logprobs: bool = False,
    extra_body: Mapping[str, Any] | None = None,
    scorer: Scorer | None = None,
    explain: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,  # noqa: ASYNC109 (it bounds each call, not the whole)
    device: str | None = None,
) -> Answer:
    """Draw a greedy answer and `n` samples at the same time, and score the answer.

    `question` is text or a chat history. The LLM is `model` at an OpenAI-compatible `base_url`,
    a local `model="hf:ID"`, or `llm`: an OpenAI client, a LangChain chat model, or a function
    from the question to text. Samples default to 10, at temperature 1 and top-p 0.95, of at most
    600 tokens; where `scorer` has a calibration, they follow it.

    Raises `SamplingError` when no answer can be had.
    """
    scorer = scorer or shared_scorer()
    prompt = make_prompt(question, context, system)
    settings = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens, "seed": seed}
    plan = make_plan(scorer, n, model=model, logprobs=logprobs, **settings)
    if llm is None or is_client(llm):  # any other LLM is what it is, whatever was calibrated
        model = plan.model
    if llm is None and model is None and not has_endpoint(base_url, api_key):
        model = DEFAULT_LOCAL_MODEL
        logging.getLogger("semuq").warning(
            "No endpoint is set, so the small local model %s answers. It is often wrong.", model
        )
    sampler = connect(
        llm,
        base_url=base_url,
        model=model,
        api_key=api_key,
        concurrency=concurrency,
        timeout=timeout,
        extra_body=extra_body,
        device=device,
    )
    async with aclosing(sampler):
        if scorer.calibration:  # a chat model brings a model of its own
            scorer.calibration.check_sampling(model=await sampler.model())
        answer = _own_answer(sampler, prompt, plan.sampling)
        draw = partial(sampler.draw, prompt)
        return (
            await _in_rounds(scorer, draw, answer, asked(question, context), plan, explain)
        ).answer()


ask = blocking(aask, "ask")


def make_plan(
    scorer: Scorer,
    n: int | None = None,
    *,
    model: str | None = None,
    logprobs: bool = False,
    **settings: Any,
) -> Plan:
    """Fill what is None from the calibration or the defaults, and refuse what breaks it."""
    if not isinstance(scorer, Scorer):
        raise InputError(f"scorer must be a semuq.Scorer, not {type(scorer).__name__}")
    settings["logprobs"] = logprobs or method_of(scorer).uses_logprobs
    count, sampling = checked_sampling(n, **settings)
    if not (calibration := scorer.calibration):
        reads_samples = method_of(scorer).min_samples > 0 or n is not None
        return Plan((count if reads_samples else 0,), sampling, model)
    calibration.check_sampling(n, model=model, **{name: settings.get(name) for name in _CALIBRATED})
    known = calibration.sampling
    sampling = replace(sampling, **{name: known[name] for name in _CALIBRATED if known.get(name)})
    return Plan(tuple(calibration.rounds), sampling, model or known.get("model"))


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


async def _own_answer(sampler: Sampler, prompt: Prompt, sampling: Sampling) -> Draw:
    draw = await sampler.draw(prompt, 1, greedy(sampling))
    if draw.error:
        raise SamplingError(f"the LLM gave no answer: {draw.error}")
    return draw


async def _in_rounds(
    scorer: Scorer,
    draw: Callable[[int, Sampling], Awaitable[Draw]],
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
        more = min(target - result.n_samples, left)
        samples += await draw(more, replace(plan.sampling, drawn=drawn))


def _score(scorer: Scorer, row: dict[str, Any], explain: bool) -> Result:
    calibration = scorer.calibration
    scored = {**row, "answer": None} if calibration and not calibration.uses_answer else row
    return scorer.score_many([scored], explain=explain)[0]
