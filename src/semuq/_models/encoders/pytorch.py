"""Any other embedder, through sentence-transformers."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from semuq._errors import ModelError
from semuq._models.encoders.base import Seen
from semuq._models.encoders.custom import CustomEncoder
from semuq._support import extra


def load_model(name: str, folder: Path, device: str | None) -> Any:
    with extra("local", f"the embedder {name}, which runs on PyTorch,"):
        from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(str(folder), device=device, trust_remote_code=False)
    except Exception as error:  # torch and transformers raise many kinds
        raise ModelError(f"the embedder {name} could not be loaded: {error}") from error


class TorchEncoder(CustomEncoder):
    """Float32 on a CPU; mixed precision on a CUDA GPU, unless float32 is asked for."""

    def __init__(self, name: str, model: Any, prefix: str, float32: bool) -> None:
        super().__init__(name, self._run, prefix)
        self._model = model
        self.precision = "mixed" if model.device.type == "cuda" and not float32 else "float32"
        self._lock = threading.Lock()  # its tokenizer changes its own settings on each call

    def see(self, texts: Sequence[str]) -> list[Seen]:
        tokenizer, limit = self._model.tokenizer, self._model.max_seq_length
        if not callable(tokenizer):  # a static model, which has no limit
            return super().see(texts)
        with self._lock:
            encoded = tokenizer([self._prefix + text for text in texts], verbose=False)
        return [
            Seen(text, limit is not None and len(ids) > limit, tokenizer.unk_token_id in ids)
            for text, ids in zip(texts, encoded["input_ids"], strict=True)
        ]

    def _run(self, texts: list[str]) -> NDArray[Any]:
        import torch

        with self._lock, torch.autocast("cuda", enabled=self.precision == "mixed"):
            vectors = self._model.encode(
                texts, prompt="", convert_to_tensor=True, show_progress_bar=False
            )
        return vectors.float().cpu().numpy()  # type: ignore[no-any-return]
