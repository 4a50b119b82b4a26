"""Build a model's graph once, and keep it on disk."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semuq._errors import ModelError
from semuq._models.hub import cache_folder
from semuq._support import replacing

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library loads
import onnxruntime

Build = Callable[[], tuple[bytes, NDArray[np.float32]]]
_GRAPH_VERSION = 1


def open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    """A session that runs the graph as it is written."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # The optimiser would fuse Add and LayerNormalization into a kernel eight times as slow.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it is planned for each shape, and shapes rarely repeat
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class BuiltModel:
    """The word table, and a session that spreads one run over `threads` threads.

    `build` makes the graph and the table from the file `weights`. `facts` is all else that they
    depend on, as JSON values.
    """

    def __init__(self, weights: Path, facts: list[Any], build: Build, threads: int) -> None:
        folder = cache_folder() / f"graph-{_fingerprint(weights, facts)}"
        self.words: NDArray[np.float32]
        try:
            self._load(folder, threads)
        except Exception:  # absent or damaged; ONNX Runtime's errors share no narrower base
            self._build(weights, build, folder)
            self.session = self.open(threads)

    def open(self, threads: int) -> onnxruntime.InferenceSession:
        return open_session(self._graph, threads)

    def _load(self, folder: Path, threads: int) -> None:
        self.words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._graph = (folder / "graph.onnx").read_bytes()
        self.session = self.open(threads)

    def _build(self, weights: Path, build: Build, folder: Path) -> None:
        from safetensors import SafetensorError

        try:
            self._graph, self.words = build()
        except (SafetensorError, KeyError) as error:
            raise ModelError(f"{weights} is damaged or incomplete: {error}") from error
        # Each file appears whole, and processes that race write the same bytes, so there is no
        # lock. Where the cache cannot be written, the graph is built on every start.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / "words.npy") as path, path.open("wb") as file:
                np.save(file, self.words)
            with replacing(folder / "graph.onnx") as path:
                path.write_bytes(self._graph)


def _fingerprint(weights: Path, facts: list[Any]) -> str:
    weights = weights.resolve()
    status = weights.stat()
    facts = [_GRAPH_VERSION, *facts, str(weights), status.st_size, status.st_mtime_ns]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]
