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
    port = free_port()
    command = ["llama-server", "-m", _model_file(shared / "tools" / "to_gguf.py"), "--alias", NAME]
    command += f"--host 127.0.0.1 --port {port} -np 4 -c 4096 --threads 1 --log-disable".split()
    with running(command, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, health_url, **options):
    """A server of the test's own, from when it first answers until the block ends."""
    with subprocess.Popen(command, **options) as server:
        try:
            deadline = time.monotonic() + 180
            while not _answers(health_url):
                assert server.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.1)
            yield
        finally:
            server.kill()


def _answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=5):
        return True
    return False
