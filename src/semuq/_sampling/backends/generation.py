"""Generate a batch of replies to one prompt.

The loop is ours, not `generate`'s: it reads the prompt once for the whole batch, drops replies
as they end, keeps one number a token in place of all logits, and gives each reply its own seed.
Temperature and top-p are all that shapes a sample; the model's generation defaults do not.
"""

import inspect
import sys
import threading
from dataclasses import dataclass, field
from typing import Any

import jinja2
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from semuq._errors import ModelError
from semuq._models.hub import model_folder
from semuq._replies import FAILED, Reply, Usage, message_text
from semuq._replies.format import TOP_LOGPROBS
from semuq._replies.text import read_text, storable
from semuq._replies.thinking import opens_thought
from semuq._replies.tokens import with_tokens
from semuq._sampling.base import Draw, Prompt, Sampling, as_messages


@dataclass
class _Growing:
    random: torch.Generator
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    top: list[Any] = field(default_factory=list)


class Generator:
    def __init__(self, name: str, device: str | None) -> None:
        folder = model_folder(name, needs="tokenizer_config.json")
        if not sys.stderr.isatty():
            logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model: Any = AutoModelForCausalLM.from_pretrained(
                folder,
                trust_remote_code=False,
                # Most processors have no fast half-precision arithmetic.
                dtype=torch.float32 if self._device.type == "cpu" else "auto",
            )
            self._model = model.to(self._device)
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(f"cannot load {name} as a causal language model: {cause}") from error
        ends = model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._lead = self._tokenizer("a", add_special_tokens=False)["input_ids"]
        self._window = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        trims = "logits_to_keep" in inspect.signature(model.forward).parameters
        self._options = {"use_cache": True, "logits_to_keep": 1} if trims else {"use_cache": True}

    def draw(
        self, prompt: Prompt, positions: range, sampling: Sampling, abandoned: threading.Event
    ) -> Draw:
        try:
            text, ids = self._encode(prompt)
        except (ValueError, jinja2.TemplateError) as error:
            return Draw((FAILED,) * len(positions), error=str(error))
        batch = [_Growing(self._random(sampling.settings(at).get("seed"))) for at in positions]
        steps = min(sampling.max_tokens, self._window - len(ids) if self._window else 2**31)
        self._grow(ids, batch, steps, sampling, abandoned)
        thinking = opens_thought(text.rstrip())
        return Draw(
            tuple(sampling.trimmed(self._reply(item, thinking)) for item in batch),
            Usage(len(ids), sum(len(item.tokens) for item in batch), 1),
        )

    def _encode(self, prompt: Prompt) -> tuple[str, list[int]]:
        messages = [
            {**message, "content": message_text(message)} for message in as_messages(prompt)
        ]
        chat = bool(self._tokenizer.chat_template)
        if chat:
            text = self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True
            )
        else:
            text = "\n\n".join(message["content"] for message in messages)
        ids = self._tokenizer(storable(text), add_special_tokens=not chat, verbose=False)[
            "input_ids"
        ]
        if not ids or len(ids) >= (self._window or 2**31):
            raise ValueError(f"the prompt has {len(ids):,} tokens; the model takes {self._window}")
        return text, ids

    def _random(self, seed: int | None) -> torch.Generator:
        random = torch.Generator(self._device)
        return random.manual_seed(random.seed() if seed is None else seed)

    @torch.inference_mode()
    def _grow(
        self,
        ids: list[int],
        batch: list[_Growing],
        steps: int,
        sampling: Sampling,
        abandoned: threading.Event,
    ) -> None:
        inputs, cache = [ids], None
        rows = [0] * len(batch)  # each reply's row of `inputs`
        for _ in range(steps):
            tensor = torch.tensor(inputs, device=self._device)
            output = self._model(tensor, cache=cache, **self._options)
            logprobs = output.logits[rows, -1].float().log_softmax(-1)
            for item, row in zip(batch, logprobs, strict=True):
                item.tokens.append(_pick(row, sampling, item.random))
                if sampling.logprobs:
                    item.logprobs.append(row[item.tokens[-1]].item())
                    item.top.append(row.topk(0 if sampling.temperature else TOP_LOGPROBS))
            going = [i for i, item in enumerate(batch) if item.tokens[-1] not in self._ends]
            if not going or abandoned.is_set():
                return
            if (cache := output.cache) is None:
                raise ModelError("this model is an encoder, and cannot generate text")
            if len(inputs) != len(going):
                cache.reorder_cache(torch.tensor([rows[i] for i in going], device=self._device))
            batch = [batch[i] for i in going]
            inputs, rows = [item.tokens[-1:] for item in batch], list(range(len(batch)))

    def _reply(self, item: _Growing, thinking: bool) -> Reply:
        ended = item.tokens[-1] in self._ends
        text = self._tokenizer.decode(
            item.tokens[: -1 if ended else None], skip_special_tokens=True
        )
        reply = read_text(text, "stop" if ended else "length")
        if thinking:
            reply = reply.without_cut_thought()
        return with_tokens(reply, list(map(self._listed, item.tokens, item.logprobs, item.top)))

    def _listed(self, token: int, logprob: float, top: Any) -> dict[str, Any]:
        """A token as an endpoint would list it."""
        rivals = [
            {"token": self._piece(rival), "logprob": value}
            for rival, value in zip(top.indices.tolist(), top.values.tolist(), strict=True)
        ]
        return {"token": self._piece(token), "logprob": logprob, "top_logprobs": rivals}

    def _piece(self, token: int) -> str:
        # Alone, a token would lose its leading space in some tokenizers.
        after = self._tokenizer.decode([*self._lead, token], skip_special_tokens=True)
        return str(after).removeprefix(self._tokenizer.decode(self._lead))


def _pick(logprobs: torch.Tensor, sampling: Sampling, random: torch.Generator) -> int:
    """A token from the smallest set of likeliest ones that holds `top_p` of the probability."""
    if sampling.temperature == 0:
        return int(logprobs.argmax())
    chances = ((logprobs - logprobs.max()) / sampling.temperature).softmax(-1)
    # Drawing again when a token falls outside that set is exact, and avoids sorting them all.
    totals = chances.double().cumsum(-1)
    while True:
        point = torch.rand((), generator=random, device=totals.device, dtype=totals.dtype)
        token = int(torch.searchsorted(totals, point * totals[-1]))
        if not chances[chances > chances[token]].sum() >= sampling.top_p:
            return token
