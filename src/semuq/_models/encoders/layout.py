"""How a sentence embedder is put together, read from its own files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semuq._models.hub import read_json

_LEGACY_POOLING = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}
_E5_NAME = re.compile(r"\be5-(small|base|large)\b(?!-instruct)", re.IGNORECASE)
_E5_CARD = 'should start with "query: "'


@dataclass(frozen=True, slots=True)
class BertLayout:
    folder: Path
    config: dict[str, Any]
    pooling: str
    max_tokens: int
    lower_case: bool
    prefix: str


def read_prefix(name: str, folder: Path) -> str:
    """What goes before every text: the model's default prompt, if it has one.

    E5 was trained with "query: " but says so only in its model card.
    """
    settings = read_json(folder / "config_sentence_transformers.json")
    if declared := (settings.get("prompts") or {}).get(settings.get("default_prompt_name")):
        return str(declared)
    card = folder / "README.md"
    in_card = card.exists() and _E5_CARD.encode() in card.read_bytes()
    return "query: " if in_card or _E5_NAME.search(name) else ""


def read_bert_layout(folder: Path, prefix: str) -> BertLayout | None:
    """The layout of a model that the packed graph reproduces exactly; None for any other."""
    config = read_json(folder / "config.json")
    modules = {
        module["type"].rpartition(".")[2]: folder / module["path"]
        for module in read_json(folder / "modules.json")
    }
    pooling = read_json(modules["Pooling"] / "config.json") if "Pooling" in modules else {}
    mode = _pooling_mode(pooling)
    if not (
        config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and "auto_map" not in config
        and set(modules) <= {"Transformer", "Pooling", "Normalize"}
        and mode in ("mean", "cls")
        and (pooling.get("include_prompt", True) or not prefix)
        and not read_json(folder / "config_sentence_transformers.json").get("truncate_dim")
        and (folder / "model.safetensors").exists()
        and (folder / "tokenizer.json").exists()
    ):
        return None

    settings = read_json(folder / "sentence_bert_config.json")
    positions = config["max_position_embeddings"]
    limit = settings.get("max_seq_length") or read_json(folder / "tokenizer_config.json").get(
        "model_max_length", positions
    )
    lower_case = bool(settings.get("do_lower_case"))
    return BertLayout(folder, config, mode, int(min(limit, positions)), lower_case, prefix)


def _pooling_mode(settings: dict[str, Any]) -> str:
    if "pooling_mode" in settings:
        return str(settings["pooling_mode"])
    chosen = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    return "+".join(_LEGACY_POOLING.get(key, key) for key in chosen) or "mean"
