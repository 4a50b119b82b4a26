"""Find a model's files: in a folder, in the Hugging Face cache, or last of all on the hub."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from semuq._errors import ModelError

# The default models' commits, so that an upload to the hub cannot change a released method.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SETTINGS = ["*.json", "*.jinja", "README.md", "vocab.txt", "merges.txt", "*.model"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "runs/*"]
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "pytorch_model*.bin")


def model_folder(name: str, *, needs: str = "config.json") -> Path:
    """A folder with the model's settings, tokenizer and weights. Code is never fetched.

    A model on disk is used as it is, with no request. `needs` names a file that tells a whole
    copy from the part of it that another library fetched.
    """
    if name and (folder := Path(name).expanduser()).is_dir():
        if not any(folder.glob("*.json")):
            raise ModelError(f"the folder {name} holds no model: it has no config.json")
        return folder
    if not _HUB_ID.fullmatch(name):
        raise ModelError(f"the model {name!r} is neither a folder nor a hub id (owner/name)")
    if commit := REVISIONS.get(name):
        with suppress(ModelError):  # offline, or a mirror that has only the main branch
            return _cached(name, commit, needs) or _download(name, commit, needs)
    return _cached(name, "main", needs) or _download(name, "main", needs)


def read_json(file: Path) -> Any:
    """A model's settings file, or an empty mapping where the model has none."""
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ModelError(f"{file} is not valid JSON: {error}") from error


def cache_folder() -> Path:
    """Where semuq keeps what it builds from a model. Anything in it can be deleted."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SEMUQ_CACHE") or home / "semuq")


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def _cached(name: str, revision: str, needs: str) -> Path | None:
    # The cache's documented layout is read directly: importing the hub's client for this would
    # be a large share of the time to a first score.
    from huggingface_hub.constants import HF_HUB_CACHE

    repo = Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    branch = repo / "refs" / revision
    commit = branch.read_text().strip() if branch.is_file() else revision
    folder = repo / "snapshots" / commit
    known = (folder / needs).exists() or (repo / ".no_exist" / commit / needs).exists()
    return folder if known and _has_weights(folder) else None


def _download(name: str, revision: str, needs: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, snapshot_download

    def fetch(patterns: list[str]) -> Path:
        only: dict[str, Any] = {"allow_patterns": patterns, "ignore_patterns": _OTHER_RUNTIMES}
        return Path(snapshot_download(name, revision=revision, **only))

    try:
        folder = fetch(_SETTINGS)
        if not (folder / needs).exists():
            # Asking for it by name records its absence, so that the next load needs no network.
            with suppress(errors.RemoteEntryNotFoundError):
                hf_hub_download(name, needs, revision=revision)
        # Weights come last, so a copy that has them is whole.
        if any(_has_weights(fetch([pattern])) for pattern in _WEIGHTS):
            return folder
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"the model {name!r} is not on disk and could not be downloaded: {cause}"
        ) from error
    raise ModelError(f"the model {name!r} has no weights in safetensors or PyTorch form")
