"""The real loading code, on local copies that have the hub's layouts and fields."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from semuq import InputError
from semuq._experiment.config import DatasetSection
from semuq._experiment.questions import choose, load_questions
from support.needs import need

need("datasets")
pytestmark = pytest.mark.slow

TRIVIA_CARD = """---
configs:
- config_name: rc
  data_files: [{split: validation, path: rc/validation-*}]
- config_name: rc.nocontext
  data_files: [{split: validation, path: rc.nocontext/validation-*}]
---
"""
ANSWER = {"value": "Lima", "aliases": ["City of Kings", "Lima"], "normalized_aliases": ["lima"]}
TRIVIA = {"question": "Capital of Peru?", "question_id": "tc_1", "answer": ANSWER}
SUM = {"problem": "What is $1+1$?", "solution": "It is 2.", "answer": "2", "subject": "Algebra"}

COPIES = {
    "triviaqa": {
        "README.md": TRIVIA_CARD,
        "rc/validation-00000-of-00001.parquet": [{**TRIVIA, "question": "With documents?"}],
        "rc.nocontext/validation-00000-of-00001.parquet": [TRIVIA, TRIVIA],
    },
    "nq-open": {
        "nq_open/train-00000-of-00001.parquet": [{"question": "other", "answer": ["x"]}],
        "nq_open/validation-00000-of-00001.parquet": [{"question": "who", "answer": ["Al", "Bo"]}],
    },
    "flan-nq": {
        "train/anli_r1_10templates_train.jsonl": [
            {"inputs": "Does it follow?", "targets": "No", "task": "anli_r1_10templates"}
        ],
        "train/natural_questions_10templates_train.jsonl": [
            {"inputs": "Q: who?\nA:", "targets": "Al", "task": "natural_questions_10templates"}
        ],
    },
    "math500": {"test.jsonl": [{**SUM, "level": 1, "unique_id": "test/algebra/1.json"}]},
}


def load(name, folder, files=None):
    for path, content in (files or {}).items():
        file = folder / "copy" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(content), file)
        else:
            file.write_text(content if path == "README.md" else "\n".join(map(json.dumps, content)))
    return load_questions(DatasetSection(name=name, source="./copy"), folder, folder)


@pytest.mark.parametrize(
    ("name", "question", "gold"),
    [
        ("triviaqa", "Capital of Peru?", ["Lima", "City of Kings"]),
        ("nq-open", "who?", ["Al", "Bo"]),
        ("flan-nq", "Q: who?\nA:", ["Al"]),
        ("math500", "What is $1+1$?", ["2"]),
    ],
)
def test_each_set_gives_its_questions_once_and_is_then_kept(tmp_path, name, question, gold):
    (found,) = load(name, tmp_path, COPIES[name])
    assert (found["question"], found["gold"]) == (question, gold)
    shutil.rmtree(tmp_path / "copy")
    assert load(name, tmp_path) == [found]


def test_a_copy_with_other_fields_or_splits_is_explained(tmp_path):
    with pytest.raises(InputError, match="lacks the field 'unique_id'"):
        load("math500", tmp_path, {"test.jsonl": [SUM]})
    with pytest.raises(InputError, match=r"NQ Open could not be loaded.*validation"):
        load("nq-open", tmp_path)


def test_each_seed_has_its_own_questions_whatever_their_order_or_number():
    questions = [{"question": f"Question {number}?"} for number in range(50)]
    chosen = choose(questions, 10, seed=0)
    assert chosen == choose(questions[::-1], 20, seed=0)[:10]
    assert len(chosen) == 10
    assert chosen != choose(questions, 10, seed=1)
