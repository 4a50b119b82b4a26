"""The paper's data sets, as the Hugging Face hub holds them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from semuq._errors import InputError
from semuq._support import extra

Question = dict[str, Any]  # `question` and `gold`; perhaps `id` and `context`


@dataclass(frozen=True)
class Entry:
    """`convert` gives None for a row that is not one of the set's questions."""

    title: str
    source: str
    config: str | None
    split: str
    convert: Callable[[Mapping[str, Any]], Question | None]
    is_math: bool = False

    def load(self, source: str, split: str) -> list[Question]:
        with extra("experiment", "A data set by name"):
            from datasets import load_dataset

        try:
            rows = load_dataset(source, self.config, split=split, streaming=True)
            return [question for row in rows if (question := self.convert(row))]
        except KeyError as error:
            raise InputError(f"{source} lacks the field {error} of {self.title}") from None
        except Exception as error:  # `datasets` lets the errors of its readers and clients through
            raise InputError(f"{self.title} could not be loaded from {source}: {error}") from error


def _triviaqa(row: Mapping[str, Any]) -> Question | None:
    answer = row["answer"]
    if answer["value"] == "<unk>":  # a split whose answers are withheld
        return None
    gold = list(dict.fromkeys([answer["value"], *answer["aliases"]]))
    return {"id": row["question_id"], "question": row["question"], "gold": gold}


def _nq_open(row: Mapping[str, Any]) -> Question:
    return {"question": f"{row['question'].rstrip('?')}?", "gold": list(row["answer"])}


def _flan(row: Mapping[str, Any]) -> Question | None:
    if not row["task"].startswith("natural_questions"):
        return None
    return {"question": row["inputs"], "gold": [row["targets"]]}


def _math500(row: Mapping[str, Any]) -> Question:
    return {"id": row["unique_id"], "question": row["problem"], "gold": [row["answer"]]}


CATALOGUE = {
    "triviaqa": Entry("TriviaQA", "mandarjoshi/trivia_qa", "rc.nocontext", "validation", _triviaqa),
    "nq-open": Entry("NQ Open", "google-research-datasets/nq_open", None, "validation", _nq_open),
    "flan-nq": Entry("FLAN", "Muennighoff/flan", None, "train", _flan),
    "math500": Entry("MATH-500", "HuggingFaceH4/MATH-500", None, "test", _math500, is_math=True),
}
