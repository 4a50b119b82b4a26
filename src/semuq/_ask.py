"""Ask an LLM a question, and check its answer."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from semuq._answer import Answer
from semuq._best import Which
from semuq._check import Check, Choices, Made
from semuq._errors import SamplingError
from semuq._replies import CHAT, FORMATS, MESSAGES, Request
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, Api, Prompt, as_messages
from semuq._sampling.connect import LLM, connect, is_client, sample_model
from semuq._sampling.rows import greedy, make_prompt
from semuq._scorer import CalibrationSource, Scorer, chosen_scorer
from semuq._transport.http import has_endpoint
from semuq._transport.tasks import blocking

DEFAULT_LOCAL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


async def aask(
    question: Prompt,
    llm: Any = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    api: Api | None = None,
    sample_llm: Any = None,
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
    method: str | None = None,
    calibration: CalibrationSource = None,
    reply: Which | None = None,
    provider_tools: bool = False,
    explain: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,  # noqa: ASYNC109 (it bounds each call, not the whole)
    device: str | None = None,
) -> Answer:
    """Draw a greedy answer and samples at the same time, and score the answer.

    With a calibration, the settings that are left out follow it. Raises `SamplingError` when no
    answer can be had; any later failure gives an `Answer` with a `reason`.

    Args:
        question: Text or a chat history.
        llm: An `LLM`, an OpenAI or Anthropic client, a LangChain chat model, or a function from
            the question to text.
        model, base_url, api_key, api, extra_body, sample_llm, concurrency, timeout, device:
            Name the LLM here instead, as for `LLM`.
        context: Passages to answer from, or earlier turns.
        system: A system prompt.
        n, temperature, top_p, max_tokens: The samples: by default 10, at temperature 1 and
            top-p 0.95, of at most 600 tokens.
        seed: Each sample gets its own seed from this.
        logprobs: Also get token log-probabilities. A method that needs them turns this on.
        scorer: The `Scorer` to use, or else give `method` and `calibration`.
        reply: "best" returns the best-supported reply in place of the "first".
        provider_tools: Draw samples even where tools that the provider runs itself may act.
        explain: Also fill `explanation`.
    """
    scorer = chosen_scorer(scorer, method, calibration)
    prompt = make_prompt(question, context, system)
    choices = Choices(
        scorer,
        n,
        temperature,
        top_p,
        max_tokens,
        seed,
        logprobs,
        explain,
        reply,
        provider_tools=provider_tools,
    )
    if scorer.calibration and (llm is None or is_client(llm)):  # any other LLM is what it is
        model = model or scorer.calibration.sampling.get("model")
    if llm is None and model is None and not has_endpoint(base_url, api_key, api):
        model = DEFAULT_LOCAL_MODEL
        logging.getLogger("semuq").warning(
            "No endpoint is set, so the small local model %s answers. It is often wrong.", model
        )
    sampler = connect(
        llm,
        base_url=base_url,
        model=model,
        api_key=api_key,
        api=api,
        sample_llm=sample_llm,
        concurrency=concurrency,
        timeout=timeout,
        extra_body=extra_body,
        device=device,
    )
    async with aclosing(sampler):
        request = _request(llm, api, extra_body)
        if scorer.calibration:
            request = replace(request, model=await sampler.model())
            if second := await sample_model(sampler):
                scorer.calibration.check_sampling(sample_model=second)
        _, sampling = choices.plan(request)
        request = replace(request, messages=as_messages(prompt))
        check = Check(choices, sampler, request, made=Made(prompt, question, context))
        running = check.start()
        try:
            answer = await sampler.draw(prompt, 1, greedy(sampling))
            if answer.error:
                raise SamplingError(f"the LLM gave no answer: {answer.error}")
            checked: Answer = await check.finish(answer)
            return checked
        finally:
            check.cancel()
            await asyncio.wait([running])


ask = blocking(aask, "ask")


def _request(llm: Any, api: str | None, extra_body: Mapping[str, Any] | None) -> Request:
    """What further request fields say of tools and of a response format."""
    if isinstance(llm, LLM):
        api, extra_body = llm.api, llm.extra_body
    format = FORMATS[api] if api else MESSAGES if hasattr(llm, "messages") else CHAT
    return format.request(extra_body or {})
