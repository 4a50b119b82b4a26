"""A real llama-server with a very small model. Keep replies short: it runs on the CPU."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from filelock import FileLock

from support.needs import absent, need

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "smollm2"


@pytest.fixture(scope="session")
def llama_server(shared):
    """The base URL of a server that has four slots and lists one model, "smollm2"."""
    for program in ("llama-server", "llama-quantize"):
        if not shutil.which(program):
            absent(f"{program} is not on PATH")
    with serving(_model_file(shared / "tools" / "to_gguf.py")) as url:
        yield url


def _model_file(converter):
    target = Path.home() / ".cache" / "semuq-tests" / f"{NAME}-q8.gguf"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as folder:
        if not target.exists():
            need("gguf", "ml_dtypes")
            full, small = Path(folder, "full.gguf"), Path(folder, "small.gguf")
            subprocess.run([sys.executable, converter, MODEL, full], check=True)
            subprocess.run(["llama-quantize", full, small, "Q8_0"], check=True)
            small.replace(target)
    return target


@contextmanager
def serving(model_file):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", "-m", model_file, "--alias", NAME, "--host", "127.0.0.1"]
    command += ["--port", str(port), "-np", "4", "-c", "4096", "--threads", "1", "--log-disable"]
    with subprocess.Popen(command) as server:
        try:
            _wait_until_ready(server, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _wait_until_ready(server, url):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return
        time.sleep(0.1)
    raise RuntimeError("llama-server did not start")
