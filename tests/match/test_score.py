import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

import semuq
from semuq._models.hub import model_folder
from semuq._models.reader.quick import TABLE

PIECES = """
    Lima Peru A a the is was by of not no Yes No never only and or than to beat lost safe unsafe
    's n't one two half third hundred million minus $ % ° 5 -5 0 1/2 3:30 pm km 1887 07/04/1776
    99/99/9999 1e99 = . , ( ) ** \\boxed{ } \\frac{1}{0} answer: so 東 京 三 万 ない 👍
    ² ½ \u0301 on off
""".split()
words = st.lists(st.sampled_from([*PIECES, "\n", "I don't know"]), min_size=1, max_size=12)
texts = st.one_of(words.map(" ".join), words.map("".join), st.text(min_size=1, max_size=20))
texts = texts.map(lambda text: text if semuq.score([text] * 2).reason is None else "blank")
rows = st.fixed_dictionaries(
    {
        "samples": st.lists(texts, min_size=2, max_size=6),
        "question": st.none() | texts,
        "answer": st.none() | texts,
    }
)


@given(rows, st.randoms(use_true_random=False))
def test_the_score_is_bounded_and_ignores_order_and_explaining(row, rng):
    result = semuq.score(**row, explain=True)
    assert 0 <= result.uncertainty <= 1
    shuffled = {**row, "samples": rng.sample(row["samples"], len(row["samples"]))}
    assert semuq.score(**shuffled).uncertainty == result.uncertainty
    why = result.explanation
    assert sorted(i for g in why.groups for i in g.members) == list(range(len(row["samples"])))
    spans = why.unsupported + why.sentences + why.focus
    assert all(row["answer"][s.start : s.end] == s.text for s in spans)
    assert all(0 <= sentence.uncertainty <= 1 for sentence in why.sentences)


@given(texts, texts)
def test_two_texts_agree_equally_in_both_directions(one, other):
    first, second = (semuq.score(pair) for pair in ([one, other], [other, one]))
    assert first == second


def test_a_score_does_not_depend_on_other_rows_or_threads():
    rng = random.Random(0)
    many = [{"samples": [" ".join(rng.choices(PIECES, k=8)) for _ in range(4)]} for _ in range(40)]
    shared = semuq.Scorer("match")
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda row: shared.score(**row), many))
    assert threaded == semuq.Scorer("match").score_many(many[::-1])[::-1]


def test_an_answer_against_unanimous_samples_scores_high():
    assert semuq.score(["Lima"] * 5, answer="Lima").uncertainty == 0
    assert semuq.score(["Lima"] * 5, answer="Cusco").uncertainty > 0.9
    assert semuq.score(["Lima"] * 5, answer=" ").uncertainty == 1


def test_many_distinct_samples_give_nearly_the_exact_score():
    samples = [" " * (i // 20) + f"{1887 + i % 2}" + " " * (i % 20) for i in range(300)]
    exact = semuq.score([sample.strip() for sample in samples]).uncertainty
    result = semuq.score(samples, explain=True)
    assert result.uncertainty == pytest.approx(exact, abs=0.08)
    assert [group.share for group in result.explanation.groups] == [0.5, 0.5]


def test_the_embedder_chooses_the_table(tmp_path):
    vocabulary = ["[UNK]", "the", "wug", "blick", "dax", "paris", "various"]
    tokenizer = Tokenizer(models.WordLevel({w: i for i, w in enumerate(vocabulary)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    table = np.eye(64, dtype=np.float16)[[0, 1, 2, 2, 4, 5, 6]]
    save_file({"embeddings": table}, tmp_path / "model.safetensors")
    scorer = semuq.Scorer("match", tmp_path, options={"reader": "fast"})
    alike, unlike = (
        scorer.score(["It is the wug.", f"A {word}, I think."]).uncertainty
        for word in ("blick", "dax")
    )
    assert alike < unlike - 0.05
    assert scorer.settings["embedder"] == str(tmp_path)


def test_the_fast_reader_never_loads_a_transformer(monkeypatch):
    monkeypatch.setattr("semuq._models.reader.deep.DeepReader.__init__", None)
    scorer = semuq.Scorer(options={"reader": "fast"})
    assert (
        scorer.score(["It does.", "Yes."], "Does it float?", "No.", explain=True).uncertainty > 0.5
    )
    assert scorer.settings["options"]["reader"] == "fast"


def test_an_unknown_reader_is_refused_with_the_choices():
    with pytest.raises(semuq.InputError, match="fast"):
        semuq.Scorer(options={"reader": "slow"})


def test_a_model_without_a_table_is_named(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(semuq.ModelError, match=r"tokenizer\.json"):
        semuq.Scorer("match", str(tmp_path)).score(["a", "b"])


@pytest.mark.parametrize("embedder", [len, "openai:text-embedding-3-small"])
def test_an_embedder_that_has_no_table_points_to_seu(embedder):
    with pytest.raises(semuq.InputError, match="seu"):
        semuq.Scorer("match", embedder)


def test_a_copy_of_the_default_table_needs_no_hub_until_a_row_needs_the_deep_reader(monkeypatch):
    row = {
        "samples": ["It opened in 1911.", "In 1913, I believe."],
        "question": "When did it open?",
    }
    expected, folder = semuq.score(**row), model_folder(TABLE)

    def unreachable(name, *_):
        raise semuq.ModelError(f"{name} could not be downloaded")

    monkeypatch.setattr("semuq._models.hub._cached", lambda *_: None)
    monkeypatch.setattr("semuq._models.hub._download", unreachable)
    scorer = semuq.Scorer(embedder=folder)
    assert scorer.score(**row) == expected
    with pytest.raises(semuq.ModelError, match="reader=fast"):
        scorer.score(["Guests use our garage.", "Try the town."], "Can I park at the hotel?")
