"""Sentence encoders, and the choice between them."""

import os
import sys
from typing import Any

from semuq._errors import InputError
from semuq._models.encoders.base import Encoder
from semuq._models.encoders.custom import CustomEncoder
from semuq._models.encoders.endpoint import OpenAIEmbedder
from semuq._models.encoders.layout import read_bert_layout, read_prefix
from semuq._models.encoders.pytorch import TorchEncoder, load_model
from semuq._models.hub import model_folder


def load_encoder(
    embedder: Any,
    *,
    prefix: str | None,
    precision: str | None,
    device: str | None,
    threads: int | None,
) -> Encoder:
    """The tuned encoder where the model allows it, and otherwise what the model needs."""
    if not isinstance(embedder, str | os.PathLike):
        encoder = _from_object(embedder, prefix, precision)
    elif (name := str(embedder)).startswith("openai:"):
        encoder = _from_object(OpenAIEmbedder(name.removeprefix("openai:")), prefix, precision)
    else:
        model = name.removeprefix("st:")
        folder = model_folder(model, needs="modules.json")
        prefix = read_prefix(model, folder) if prefix is None else prefix
        if model == name and device in (None, "cpu") and (bert := read_bert_layout(folder, prefix)):
            from semuq._models.encoders.tuned import TunedEncoder

            return TunedEncoder(name, bert, precision or "int8", threads)
        encoder = TorchEncoder(
            name, load_model(name, folder, device), prefix, precision == "float32"
        )
    if precision not in (None, encoder.precision):
        raise InputError(
            f"the embedder {encoder.name} cannot be set to {precision} here; leave precision out"
        )
    return encoder


def _from_object(embedder: Any, prefix: str | None, precision: str | None) -> Encoder:
    name = getattr(embedder, "name", None)
    library = sys.modules.get("sentence_transformers")
    if library and isinstance(embedder, library.SentenceTransformer):
        name = name or f"st:{getattr(embedder.tokenizer, 'name_or_path', '')}"
        if prefix is None:
            prefix = embedder.prompts.get(embedder.default_prompt_name) or ""
        return TorchEncoder(name, embedder, prefix, precision == "float32")
    encode = getattr(embedder, "encode", embedder)
    if not callable(encode):
        raise InputError(
            "an embedder is a hub id, a folder, a function or an object with encode(texts), "
            f"not {type(embedder).__name__}"
        )
    if not isinstance(embedder, OpenAIEmbedder):
        name = f"object:{name or getattr(embedder, '__qualname__', type(embedder).__qualname__)}"
    return CustomEncoder(str(name), encode, prefix or "")
