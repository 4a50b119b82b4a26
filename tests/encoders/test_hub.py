"""Downloads, with the hub's real client against a hub on loopback."""

import json

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

import semuq
from semuq._models.hub import REVISIONS, model_folder
from support.hub import Hub

NAME = "sentence-transformers/all-MiniLM-L6-v2"
PINNED, NEWER = REVISIONS[NAME], "f" * 40
FILES = ["model.safetensors", "tokenizer.json", "config.json", "modules.json", "vocab.txt"]


@pytest.fixture
def serve(tmp_path, monkeypatch):
    model = tmp_path / "model"
    (model / "2_Dense").mkdir(parents=True)
    for folder in (model, model / "2_Dense"):
        save_file({folder.name: np.ones((40, 40), np.float32)}, folder / "model.safetensors")
        (folder / "config.json").write_text(json.dumps({"padding": "x" * 2000}))
    (model / "tokenizer.json").write_text(json.dumps(list(range(1000))))
    (model / "vocab.txt").write_text("word\n" * 1000)
    modules = [{"path": "", "type": "Transformer"}, {"path": "2_Dense", "type": "models.Dense"}]
    (model / "modules.json").write_text(json.dumps(modules, indent=300))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))

    def serve(**branches):
        hub = Hub(model, branches)
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        return hub

    return serve


def test_a_default_model_stays_at_its_commit(serve):
    with serve(main=NEWER, **{PINNED: PINNED, NEWER: NEWER}) as hub:
        assert model_folder(NAME).name == PINNED
        assert model_folder("someone/else").name == NEWER
        hub.asked.clear()
        assert model_folder(NAME).name == PINNED
        assert not hub.asked


def test_a_mirror_without_that_commit_and_then_no_network(serve, monkeypatch):
    with serve(main=NEWER, **{NEWER: NEWER}):
        assert model_folder(NAME).name == NEWER
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        assert model_folder(NAME).name == NEWER


@pytest.mark.parametrize("name", [*FILES, "2_Dense/model.safetensors"])
def test_a_damaged_file_is_named_offline_and_fetched_again_online(serve, monkeypatch, name):
    with serve(main=PINNED, **{PINNED: PINNED}):
        file = model_folder(NAME) / name
        whole = file.read_bytes()
        file.write_bytes(whole[:1024])
        with monkeypatch.context() as offline:
            offline.setattr(constants, "HF_HUB_OFFLINE", True)
            with pytest.raises(semuq.ModelError, match=f"{name} is damaged.*hub in reach"):
                model_folder(NAME)
        assert (model_folder(NAME) / name).read_bytes() == whole


def test_a_modules_weights_are_fetched_where_an_earlier_download_left_them_out(serve):
    with serve(main=NEWER, **{NEWER: NEWER}):
        weights = model_folder("someone/else") / "2_Dense/model.safetensors"
        weights.unlink()
        model_folder("someone/else")
        assert weights.exists()
