"""Run a Hugging Face MNLI classifier with torch."""

import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from semuq._errors import ModelError
from semuq._models.hub import model_folder

_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
# Far more than any real token's length. Text beyond it is dropped before the tokenizer sees it,
# whose work on an overlong pair grows with the product of the two lengths.
_CHARS_A_TOKEN = 16


class MnliClassifier:
    """Batches pairs of like length. An overlong pair keeps its ends, where the answers are."""

    def __init__(
        self, name: str, labels: Sequence[str], device: str | None, threads: int | None
    ) -> None:
        folder = model_folder(name)
        if not sys.stderr.isatty():
            logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self._order = _label_order(config.id2label or {}, labels, name)
            self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
            self._tokenizer: Any = AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, truncation_side="left"
            )
            # The weights are halved too: over float32 ones, DeBERTa v1's attention mask overflows.
            self._half = self._device.type == "cuda"
            self._model = AutoModelForSequenceClassification.from_pretrained(
                folder,
                trust_remote_code=False,
                dtype=torch.float16 if self._half else torch.float32,
            ).to(self._device)
        except ModelError:
            raise
        except Exception as error:  # transformers and torch share no error type
            raise ModelError(f"the NLI model {name!r} could not be loaded: {error}") from error
        stated = self._tokenizer.model_max_length
        positions = getattr(config, "max_position_embeddings", 512)
        # Some tokenizers state no limit, and RoBERTa's family reserves two positions.
        self._limit = stated if stated <= positions else positions - 2
        self._special: list[str] = self._tokenizer.all_special_tokens
        self._lock = threading.Lock()
        if threads:
            torch.set_num_threads(threads)
        # The first pass is several times slower than the rest, and belongs to loading.
        self([("a", "b")])

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[list[Any]]:
        """For each pair, the labels' probabilities and whether it was cut."""
        kept = self._limit * _CHARS_A_TOKEN
        premises, hypotheses = ([self._as_text(pair[i][-kept:]) for pair in pairs] for i in (0, 1))
        found: dict[int, list[Any]] = {}
        with self._lock:
            encoded = self._tokenizer(premises, hypotheses, truncation=True, max_length=self._limit)
            for batch in self._batches([len(ids) for ids in encoded["input_ids"]]):
                inputs = {key: [values[i] for i in batch] for key, values in encoded.items()}
                for i, row in zip(batch, self._probabilities(inputs), strict=True):
                    cut = bool(encoded[i].overflowing) or max(map(len, pairs[i])) > kept
                    found[i] = [*row, cut]
        return [found[i] for i in range(len(pairs))]

    def _as_text(self, text: str) -> str:
        """Break up what spells a special token, such as "</s>", which would end the premise."""
        for token in self._special:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        budget = _BATCH_TOKENS.get(self._device.type, _BATCH_TOKENS["cpu"])
        waiting = sorted(range(len(lengths)), key=lambda i: -lengths[i])
        start = 0
        while start < len(waiting):
            size = max(1, budget // lengths[waiting[start]])
            yield waiting[start : start + size]
            start += size

    def _probabilities(self, inputs: dict[str, Any]) -> list[list[float]]:
        padded = self._tokenizer.pad(inputs, return_tensors="pt").to(self._device)
        mixed = torch.autocast("cuda", torch.float16, enabled=self._half)
        with torch.inference_mode(), mixed:
            logits = self._model(**padded).logits
        if not logits.isfinite().all():
            raise ModelError("the NLI model gave NaN; on a GPU, try it with device='cpu'")
        probabilities: list[list[float]] = logits.float().softmax(-1)[:, self._order].tolist()
        return probabilities


def _label_order(id2label: dict[Any, str], labels: Sequence[str], name: str) -> list[int]:
    """Where the model puts each of `labels`; models differ."""
    found = {label.lower(): int(index) for index, label in id2label.items()}
    if set(found) != set(labels):
        raise ModelError(
            f"{name!r} is not an MNLI classifier: its config.json has the labels "
            f"{', '.join(id2label.values())}, not {', '.join(labels)}"
        )
    return [found[label] for label in labels]
