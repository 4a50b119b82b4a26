import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq
from semuq._models.encoders.graph import quantise
from semuq._models.hub import model_folder
from support.cli import run
from support.endpoint import Endpoint

SAMPLES = ["Lima", "Lima", "Cusco"]


def score_in_a_process(method="seu", **variables):
    script = f"import semuq; print(semuq.score({SAMPLES}, method={method!r}).uncertainty)"
    return subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | variables, stdout=subprocess.PIPE
    )


def score():
    return semuq.Scorer("seu").score(SAMPLES).uncertainty


@pytest.mark.parametrize("method", ["seu", "match"])
@pytest.mark.parametrize("offline", ["0", "1"])
def test_a_model_on_disk_needs_no_network(method, offline):
    expected = semuq.score(SAMPLES, method=method).uncertainty
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        address = f"http://127.0.0.1:{silent_hub.getsockname()[1]}"
        with score_in_a_process(method, HF_ENDPOINT=address, HF_HUB_OFFLINE=offline) as process:
            try:
                assert float(process.communicate(timeout=60)[0]) == expected
            finally:
                process.kill()
        silent_hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent_hub.accept()


def test_processes_can_build_the_cache_at_once_and_damage_is_mended(tmp_path, monkeypatch):
    expected = score()
    monkeypatch.setenv("SEMUQ_CACHE", str(tmp_path))
    processes = [score_in_a_process() for _ in range(2)]
    assert [float(process.communicate()[0]) for process in processes] == [expected] * 2
    files = sorted(tmp_path.glob("*/*"))
    assert [file.name for file in files] == ["graph.onnx", "words.npy"]

    built = files[0].stat().st_mtime_ns
    assert score() == expected
    assert files[0].stat().st_mtime_ns == built
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(whole[:1000])
        assert score() == expected
        assert file.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_no_obstacle(tmp_path, monkeypatch):
    expected = score()
    (tmp_path / "file").touch()
    monkeypatch.setenv("SEMUQ_CACHE", str(tmp_path / "file"))
    assert score() == expected


@pytest.mark.parametrize("broken", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_model_file_is_named(tmp_path, broken):
    for file in model_folder("sentence-transformers/all-MiniLM-L6-v2").iterdir():
        if file.name != broken:
            (tmp_path / file.name).symlink_to(file)
    (tmp_path / broken).write_text("{half")
    with pytest.raises(semuq.ModelError, match=broken):
        semuq.Scorer("seu", tmp_path).score(SAMPLES)


@pytest.mark.parametrize(("name", "cause"), [("./absent", "neither a folder"), ("", "neither")])
def test_a_name_that_is_no_model(name, cause):
    with pytest.raises(semuq.ModelError, match=cause):
        semuq.Scorer("seu", name).score(SAMPLES)


def test_a_folder_that_holds_no_model(tmp_path):
    with pytest.raises(semuq.ModelError, match="holds no model"):
        semuq.Scorer("seu", tmp_path).score(SAMPLES)


def test_a_model_that_the_hub_lacks(tmp_path):
    with Endpoint() as hub:
        variables = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path)}
        done = run(
            *("score", "-", "--method", "seu", "--embedder", "nobody/nothing"),
            input='{"samples": ["a", "b"]}',
            env=os.environ | variables,
        )
    assert done.returncode == 1
    assert "'nobody/nothing' is not on disk and could not be downloaded" in done.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(semuq.MissingExtraError, match=r"semuq\[local\]"):
        semuq.Scorer("seu", "st:sentence-transformers/all-MiniLM-L6-v2").score(SAMPLES)


@given(st.integers(0, 2**32), st.integers(1, 20))
def test_int8_weights_cannot_saturate_sixteen_bits(seed, inputs):
    matrix = np.random.default_rng(seed).standard_t(2, (inputs, 8)).astype(np.float32)
    integers, scale = quantise(matrix)
    assert (np.abs(integers * scale - matrix) <= 0.501 * scale).all()
    for sign in (1, -1):
        worst = np.add.reduceat(
            255 * np.maximum(sign * integers.astype(int), 0), range(0, inputs, 2)
        )
        assert worst.max() < 2**15
