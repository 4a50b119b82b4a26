import json

import numpy as np
import pytest

import semuq
from semuq._models.encoders import load_encoder
from support.needs import need

need("sentence_transformers")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = "The Café's old ferry, built in 1887, doesn't cross to Ōsaka on Sundays or 祝日".split()
TEXTS = [" ".join(np.resize(np.roll(WORDS, count), count)) for count in (3, 9, 40, 90, 200)]


def peer(name):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(name), device="cpu")


def our_vectors(name, precision):
    encoder = load_encoder(str(name), prefix=None, precision=precision, device=None, threads=None)
    assert type(encoder).__name__ == "TunedEncoder"
    [vectors] = encoder.embed([[seen.key for seen in encoder.see(TEXTS)]])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def check_both_precisions(name, prefix=""):
    expected = peer(name).encode([prefix + text for text in TEXTS], normalize_embeddings=True)
    assert np.abs(our_vectors(name, "float32") - expected).max() < 1e-5
    assert (our_vectors(name, "int8") * expected).sum(axis=1).min() > 0.999


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        (MINILM, ""),
        pytest.param("intfloat/e5-small-v2", "query: ", marks=pytest.mark.slow),
        pytest.param(
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_real_models_give_the_same_vectors(name, prefix):
    check_both_precisions(name, prefix)


@pytest.fixture
def tiny_bge(tmp_path, monkeypatch):
    """A random BERT laid out like BGE: CLS pooling and lower case, with a limit of 64 tokens."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    monkeypatch.setenv("SEMUQ_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "model"
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 100, "num_attention_heads": 4}
    model = BertModel(BertConfig(num_hidden_layers=2, **sizes))
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(MINILM).save_pretrained(folder)
    (folder / "1_Pooling").mkdir()
    files = {
        "modules.json": [
            {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for i, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
        ],
        "1_Pooling/config.json": {
            "word_embedding_dimension": 48,
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "sentence_bert_config.json": {"max_seq_length": 64, "do_lower_case": True},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def test_cls_pooling_and_the_limit_come_from_the_files(tiny_bge):
    check_both_precisions(tiny_bge)


def test_a_model_saved_today_with_a_default_prompt(tiny_bge, tmp_path):
    model = peer(tiny_bge)
    model.prompts, model.default_prompt_name = {"query": "compare: "}, "query"
    model.save(str(tmp_path / "saved"), create_model_card=False)
    check_both_precisions(tmp_path / "saved")


def test_a_bare_bert_gets_mean_pooling(tiny_bge):
    (tiny_bge / "modules.json").unlink()
    (tiny_bge / "sentence_bert_config.json").unlink()
    check_both_precisions(tiny_bge)


def test_what_the_graph_cannot_reproduce_runs_on_torch(tiny_bge):
    pooling = {"word_embedding_dimension": 48, "pooling_mode": "max"}
    (tiny_bge / "1_Pooling/config.json").write_text(json.dumps(pooling))
    scorer = semuq.Scorer("seu", tiny_bge)
    result = scorer.score(TEXTS)
    expected = semuq.score(vectors=peer(tiny_bge).encode(TEXTS)).uncertainty
    assert result.uncertainty == pytest.approx(expected, abs=1e-6)
    assert "truncated" in result.flags
    assert scorer.settings["precision"] == "float32"
    with pytest.raises(semuq.InputError, match="cannot be set to int8"):
        semuq.Scorer("seu", tiny_bge, precision="int8").score(TEXTS)


def test_a_model_never_runs_its_own_code(tiny_bge, tmp_path):
    config = json.loads((tiny_bge / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tiny_bge / "config.json").write_text(json.dumps(config))
    (tiny_bge / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(semuq.ModelError, match="could not be loaded"):
        semuq.Scorer("seu", tiny_bge).score(TEXTS)
    assert not (tmp_path / "ran").exists()


def test_a_calibration_notices_new_weights_under_the_same_name(tiny_bge):
    from safetensors.numpy import load_file, save_file

    rows = [{"question": f"Q{i}?", "samples": ["Lima", "Lima"], "correct": True} for i in range(40)]
    calibration = semuq.calibrate(rows, scorer=semuq.Scorer("seu", tiny_bge))
    assert semuq.Scorer(calibration=calibration).score(["Oslo", "Oslo"]).accept
    weights = load_file(tiny_bge / "model.safetensors")
    louder = {name: value * (8 if "value.weight" in name else 1) for name, value in weights.items()}
    save_file(louder, tiny_bge / "model.safetensors")
    with pytest.raises(semuq.CalibrationError, match="model has changed"):
        semuq.Scorer(calibration=calibration)


def test_a_sentence_transformer_object_and_the_st_prefix():
    expected = semuq.Scorer("seu", precision="float32").score(TEXTS)
    for embedder in (peer(MINILM), f"st:{MINILM}"):
        result = semuq.Scorer("seu", embedder).score(TEXTS)
        assert result.uncertainty == pytest.approx(expected.uncertainty, abs=1e-5)
        assert result.flags == expected.flags


@pytest.mark.slow
def test_mpnet():
    name = "sentence-transformers/all-mpnet-base-v2"
    expected = semuq.score(vectors=peer(name).encode(TEXTS[:3])).uncertainty
    assert semuq.Scorer("seu", name).score(TEXTS[:3]).uncertainty == pytest.approx(
        expected, abs=1e-5
    )
