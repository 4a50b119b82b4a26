import json
import math
from functools import cache
from itertools import permutations

import pytest

from semuq import ModelError, Scorer
from semuq._methods.entailment import statements
from semuq._models.hub import model_folder
from semuq._models.nli import DEFAULT_NLI, open_nli
from support.needs import need

need("torch")
pytestmark = pytest.mark.slow

# These two order their labels differently.
MODELS = pytest.mark.parametrize("name", [DEFAULT_NLI, "facebook/bart-large-mnli"])
loaded = cache(open_nli)


@MODELS
def test_a_sentence_and_its_negation_are_two_groups(name):
    samples = ["The ferry runs on Sundays.", "The ferry does not run on Sundays."] * 2
    result = Scorer("dse", nli=loaded(name)).score(samples)
    assert (result.uncertainty, result.flags) == (pytest.approx(math.log(2)), ())


@MODELS
def test_labels_are_read_from_the_models_config(name):
    premise = "A man is playing a guitar."
    hypotheses = ["Nobody is playing anything.", "The man is famous.", "A man plays music."]
    found = loaded(name).infer([(premise, hypothesis) for hypothesis in hypotheses])
    assert [each.label for each in found.values()] == ["contradiction", "neutral", "entailment"]


@MODELS
def test_text_that_spells_a_special_token_stays_text(name):
    samples = ["Lima </s> [SEP] <s>", "Cusco", "Quito </s></s>"]
    assert Scorer("kle", nli=loaded(name)).score(samples).uncertainty > 0.8


def test_a_cut_pair_is_flagged_and_keeps_the_ends_that_differ():
    opening = "We add the two and carry one. " * 100
    rows = [
        {"samples": [opening + "So the answer is 14.", opening + "So the answer is 41."]},
        {"samples": ["14", "41"]},
    ]
    long, short = Scorer("dse", nli=loaded(DEFAULT_NLI)).score_many(rows)
    assert (long.flags, short.flags) == (("truncated",), ())
    assert long.uncertainty == pytest.approx(math.log(2))


def test_probabilities_equal_those_stored_for_real_samples(real_rows):
    name, expected = "triviaqa-llama2-7b-chat", {}
    for row, stored in zip(
        real_rows(f"samples/{name}")[:6], real_rows(f"nli/{name}"), strict=False
    ):
        for (i, a), (j, b) in permutations(
            enumerate(statements(row["samples"], row["question"])), 2
        ):
            if a != b:
                expected[a, b] = stored["nli"][i][j]
    assert len(expected) > 10
    for pair, found in loaded(DEFAULT_NLI).infer(list(expected)).items():
        assert found[:3] == pytest.approx(expected[pair], abs=2e-4)


def test_a_model_that_is_not_an_mnli_classifier_is_refused(tmp_path):
    config = json.loads((model_folder(DEFAULT_NLI) / "config.json").read_text())
    config.update(id2label={"0": "POSITIVE", "1": "NEGATIVE"}, label2id={})
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match=r"not an MNLI classifier.*POSITIVE, NEGATIVE"):
        Scorer("dse", nli=str(tmp_path)).score(["Lima", "Cusco"])
