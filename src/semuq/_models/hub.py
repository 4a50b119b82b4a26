"""Find a model's files: in a folder, in the Hugging Face cache, or last of all on the hub."""

import hashlib
import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from semuq._errors import ModelError

# The default models' commits, so that an upload to the hub cannot change a released method.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SETTINGS = ["*.json", "*.jinja", "README.md", "vocab.txt", "merges.txt", "*.model"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "runs/*"]
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "pytorch_model*.bin")
_WITHOUT_WEIGHTS = ("Pooling", "Normalize", "Dropout")


def model_folder(name: str, *, needs: str = "config.json") -> Path:
    """A folder with the model's settings, tokenizer and weights. Code is never fetched.

    A whole model on disk is used as it is, with no request. `needs` names a file that tells a
    whole copy from the part of it that another library fetched.
    """
    if name and (folder := Path(name).expanduser()).is_dir():
        if not any(folder.glob("*.json")):
            raise ModelError(f"the folder {name} holds no model: it has no config.json")
        return folder
    if not _HUB_ID.fullmatch(name):
        raise ModelError(f"the model {name!r} is neither a folder nor a hub id (owner/name)")
    found = None
    if commit := REVISIONS.get(name):
        with suppress(ModelError):  # offline, or a mirror that has only the main branch
            found = _cached(name, commit, needs) or _download(name, commit, needs)
    folder = found or _cached(name, "main", needs) or _download(name, "main", needs)
    _mend(name, folder)
    return folder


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
    shards = read_json(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    if shards:
        return all((folder / shard).exists() for shard in set(shards))
    return any(file.exists() for pattern in _WEIGHTS for file in folder.glob(pattern))


def _modules_with_weights(folder: Path) -> list[str]:
    """A sentence embedder keeps layers such as `2_Dense` in folders of their own."""
    return [
        module["path"]
        for module in read_json(folder / "modules.json")
        if module["path"] and not module["type"].endswith(_WITHOUT_WEIGHTS)
    ]


def _cached(name: str, revision: str, needs: str) -> Path | None:
    # The cache's documented layout is read directly: importing the hub's client for this would
    # be a large share of the time to a first score.
    from huggingface_hub.constants import HF_HUB_CACHE

    repo = Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    branch = repo / "refs" / revision
    commit = branch.read_text().strip() if branch.is_file() else revision
    folder = repo / "snapshots" / commit
    known = (folder / needs).exists() or (repo / ".no_exist" / commit / needs).exists()
    try:
        return folder if known and _has_weights(folder) else None
    except ModelError:  # a damaged list of the weights, which is mended next
        return folder


def _download(name: str, revision: str, needs: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    with _from_the_hub(f"the model {name!r} is not on disk and could not be downloaded"):
        folder = _fetch(name, revision, _SETTINGS)
        if not (folder / needs).exists():
            # Asking for it by name records its absence, so that the next load needs no network.
            with suppress(errors.RemoteEntryNotFoundError):
                hf_hub_download(name, needs, revision=revision)
        # Weights come last, so a copy that has them is whole.
        if any(_has_weights(_fetch(name, revision, [pattern])) for pattern in _WEIGHTS):
            return folder
    raise ModelError(f"the model {name!r} has no weights in safetensors or PyTorch form")


def _fetch(name: str, revision: str, patterns: list[str], again: bool = False) -> Path:
    from huggingface_hub import snapshot_download

    only: dict[str, Any] = {"allow_patterns": patterns, "ignore_patterns": _OTHER_RUNTIMES}
    return Path(snapshot_download(name, revision=revision, force_download=again, **only))


def _mend(name: str, folder: Path) -> None:
    """Fetch what an interrupted or earlier download left damaged or out."""
    for file in [*folder.glob("*"), *folder.glob("[0-9]*/*")]:
        if _is_damaged(file):
            with _from_the_hub(
                f"{file} is damaged. Run this again with the Hugging Face hub in reach, or "
                f"replace that file with a whole copy. It could not be fetched now"
            ):
                _fetch_into(name, folder, file.relative_to(folder).as_posix())
                if _is_damaged(file):
                    raise OSError("the hub gave no whole copy")
    for path in _modules_with_weights(folder):
        with _from_the_hub(f"the weights of {folder / path} are missing and could not be fetched"):
            for pattern in _WEIGHTS:
                if not _has_weights(folder / path):
                    _fetch_into(name, folder, f"{path}/{pattern}")


def _fetch_into(name: str, folder: Path, pattern: str) -> None:
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        raise OSError("HF_HUB_OFFLINE is set")
    try:
        _fetch(name, folder.name, [pattern], again=True)
    except Exception:  # a mirror may know the commit only as its main branch
        _fetch(name, "main", [pattern], again=True)


def _is_damaged(file: Path) -> bool:
    """It takes a few milliseconds for a model, since of the weights only the frame is read."""
    from safetensors import SafetensorError, safe_open

    if file.is_dir() or not any(map(file.match, (*_SETTINGS, *_WEIGHTS))):
        return False
    try:
        if file.suffix == ".safetensors":
            with safe_open(file, "numpy"):
                return False
        if file.suffix == ".bin":
            with file.open("rb") as weights:
                return weights.read(2) in (b"", b"PK") and not zipfile.is_zipfile(weights)
        content = file.read_bytes()
        # The cache names a file by its hash: git's for a small one, and SHA-256 for a large one.
        named = file.resolve().name
        hashes = {
            40: lambda: hashlib.sha1(b"blob %d\0%b" % (len(content), content)),
            64: lambda: hashlib.sha256(content),
        }
        if len(named) in hashes and hashes[len(named)]().hexdigest() == named:
            return False
        if file.suffix == ".json":  # one that a user has edited is still whole
            json.loads(content)
            return False
    except (OSError, ValueError, SafetensorError):
        return True
    return len(named) in hashes and file.name != "README.md"


@contextmanager
def _from_the_hub(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{failure}: {cause}") from error
