"""Ask an LLM a question, and check its answer."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from semuq._check import Answer, Check, Choices
from semuq._errors import SamplingError
from semuq._replies import Request
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, Prompt, as_messages
from semuq._sampling.connect import connect, has_endpoint, is_client
from semuq._sampling.rows import asked, greedy, make_prompt
from semuq._scorer import CalibrationSource, Scorer, chosen_scorer
from semuq._transport.tasks import blocking

DEFAULT_LOCAL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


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
    method: str | None = None,
    calibration: CalibrationSource = None,
    explain: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = DEFAULT_TIMEOUT,  # noqa: ASYNC109 (it bounds each call, not the whole)
    device: str | None = None,
) -> Answer:
    """Draw a greedy answer and `n` samples at the same time, and score the answer.

    `question` is text or a chat history. The LLM is `model` at an OpenAI-compatible `base_url`,
    a local `model="hf:ID"`, or `llm`: an `LLM`, a client, a LangChain chat model, or a function
    from the question to text. Samples default to 10, at temperature 1 and top-p 0.95, of at most
    600 tokens; with a calibration, they follow it. Give `scorer`, or `method` and `calibration`.

    Raises `SamplingError` when no answer can be had.
    """
    scorer = chosen_scorer(scorer, method, calibration)
    prompt = make_prompt(question, context, system)
    choices = Choices(scorer, n, temperature, top_p, max_tokens, seed, logprobs, explain)
    if scorer.calibration and (llm is None or is_client(llm)):  # any other LLM is what it is
        model = model or scorer.calibration.sampling.get("model")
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
        request = Request(
            await sampler.model() if scorer.calibration else None, as_messages(prompt)
        )
        _, sampling = choices.plan(request)
        check = Check(choices, sampler, request)
        check.prompt, check.asked = prompt, asked(question, context)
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
