"""Every set: how it is made, what it should hold, where it comes from and on what terms."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from fetching import grounded, judgements, nli, pairs, questions, samples, spans
from fetching.rows import Rows


class DataSet(NamedTuple):
    key: str  # FOLDER/NAME
    convert: Callable[[Any], Rows]  # from the repository's `Files`, or from DATA if it has none
    rows: int
    digest: str | None  # of the rows that the manual's figures were measured on
    repository: str | None  # OWNER/REPOSITORY/COMMIT
    licence: str

    @property
    def folder(self) -> str:
        return self.key.partition("/")[0]

    @property
    def name(self) -> str:
        return self.key.partition("/")[2]

    @property
    def spellings(self) -> tuple[str, ...]:
        """What selects it. A bare name means the samples, not their slow NLI probabilities."""
        return (
            (self.key, self.folder) if self.folder == "nli" else (self.key, self.folder, self.name)
        )


def _nli(name: str, rows: int) -> DataSet:
    """With no digest, since the last decimal depends on the processor."""
    convert = partial(nli.probabilities, name, rows)
    return DataSet(f"nli/{name}", convert, rows, None, None, f"that of samples/{name}")


SETS = [
    DataSet("samples/nq-llama2-7b-chat", samples.nq_llama2, 3521, "5c03f67fc6d1",
            "shuoli90/Rank-Calibration/eb2b51943a48", "MIT; questions CC BY-SA 3.0"),
    DataSet("samples/triviaqa-llama2-7b-chat", samples.triviaqa_llama2, 2831, "b3451a476b72",
            "shuoli90/Rank-Calibration/a9c1a4c58b2b", "MIT"),
    DataSet("samples/triviaqa-llama1-13b", samples.triviaqa_llama1, 500, "9c498c1b18a6",
            "zlin7/UQ-NLG/ecaea91741a6", "MIT"),
    DataSet("samples/nq-gpt35", partial(samples.gpt35, "nq_open"), 250, "77cb2548ab70",
            "intuit/sac3/f6bc03128216", "Apache-2.0; questions CC BY-SA 3.0"),
    DataSet("samples/hotpotqa-gpt35", partial(samples.gpt35, "hotpotQA"), 250, "97d67d351706",
            "intuit/sac3/f6bc03128216", "Apache-2.0; questions share-alike"),
    DataSet("samples/jaqket-ja-rinna-3.6b", samples.jaqket, 199, "4aaa08f0e0f4",
            "ryoryon66/variable_prompt_selfcheckgpt/6a5f361194f1", "MIT; questions share-alike"),
    DataSet("samples/date-gpt35-longcot", samples.dates, 369, "4bb4cb17d449",
            "lz1oceani/verify_cot/b458aa02880d", "CC BY 4.0"),
    DataSet("samples/gsm8k-vicuna-33b", partial(samples.gsm8k, "33b"), 200, "99a921649029",
            "wangxinyufighting/selfcheckgpt/50f7517e5d0c", "MIT"),
    DataSet("samples/gsm8k-vicuna-13b", partial(samples.gsm8k, "13b"), 199, "a6aa0c12a432",
            "wangxinyufighting/selfcheckgpt/50f7517e5d0c", "MIT"),
    DataSet("samples/wikibio-gpt3", samples.wikibio, 238, "882d64fb367a",
            "DIYANAPV/SelfCheckAgent/8d9d3ee6ede2", "CC BY-SA 3.0"),
    DataSet("samples/truthfulqa-gpt4o-mini", samples.truthfulqa, 421, "0ee27e59c67e",
            "fathom-lab/styxx/d41591955175", "MIT; questions Apache-2.0"),
    DataSet("samples/cruxeval-output-gpt4", samples.cruxeval, 600, "bda81418ce9e",
            "crux-eval/crux-eval.github.io/bbca81503203", "MIT"),
    DataSet("judgements/evouna-nq", partial(judgements.evouna, "nq"), 15098, "d6faa54b0f6d",
            "wangcunxiang/QA-Eval/90007d39d4ef", "Apache-2.0; questions CC BY-SA 3.0"),
    DataSet("judgements/evouna-tq", partial(judgements.evouna, "tq"), 9690, "904a9926ba00",
            "wangcunxiang/QA-Eval/90007d39d4ef", "Apache-2.0"),
    DataSet("judgements/nq301", judgements.nq301, 1490, "034c73b80f90",
            "ehsk/OpenQA-eval/8b9317d0f0c9", "MIT; questions CC BY-SA 3.0"),
    DataSet("grounded/ragtruth-train", partial(grounded.ragtruth, "train"), 391, "6e520f4c3e82",
            "ParticleMedia/RAGTruth/f767afd0b3c2", "MIT; passages restricted"),
    DataSet("grounded/ragtruth-dev", partial(grounded.ragtruth, "dev"), 778, "1232f3e2058d",
            "ParticleMedia/RAGTruth/f767afd0b3c2", "MIT; passages restricted"),
    DataSet("grounded/expertqa", grounded.expertqa, 1688, "bf6afb6ed0ff",
            "chaitanyamalaviya/ExpertQA/1aa7ba81bd4c", "MIT; passages restricted"),
    DataSet("grounded/begin-wow", grounded.begin, 4031, "5d2703121c8d",
            "google/BEGIN-dataset/6e65f0d5a1ed", "CC BY 4.0; passages CC BY-SA"),
    DataSet("grounded/summedits", grounded.summedits, 1599, "b2703d7419e6",
            "salesforce/factualNLG/0da1dfa62c78", "Apache-2.0"),
    DataSet("pairs/evouna-pairs", pairs.evouna, 25797, "870a2a173cb3",
            "wangcunxiang/QA-Eval/90007d39d4ef", "Apache-2.0; NQ questions CC BY-SA 3.0"),
    DataSet("pairs/snli", pairs.snli, 19666, "2ccd5594eb35",
            "chenxingphh/rmib/80bf2b2ac7b6", "CC BY-SA 4.0"),
    DataSet("pairs/snli-counterfactual", pairs.counterfactual, 9064, "1825dfbae8f7",
            "acmi-lab/counterfactually-augmented-data/6f232a1d2a11",
            "Apache-2.0; SNLI text CC BY-SA 4.0"),
    DataSet("pairs/breaking-nli", pairs.breaking, 8193, "9051ea4b845d",
            "BIU-NLP/Breaking_NLI/8a7658c1ce6b", "CC BY-SA 4.0"),
    DataSet("pairs/paws-wiki", pairs.paws, 16000, "dfb3b860cc96",
            "mizt07/paraphrase-generation/cafd8a31128a",
            "any use, with credit to Google LLC; text CC BY-SA"),
    DataSet("pairs/fever-symmetric", pairs.fever, 1420, "e5ae28bdb0d7",
            "TalSchuster/FeverSymmetric/fa25d17e73ea", "MIT; FEVER text CC BY-SA 3.0"),
    DataSet("pairs/fool-me-twice", pairs.fool_me_twice, 2549, "844ccfef1641",
            "google-research/fool-me-twice/d9db753e5acf", "Apache-2.0; evidence CC BY-SA"),
    DataSet("spans/xquad", spans.xquad, 14280, "0f7be388eee8",
            "google-deepmind/xquad/7d30520c7175", "CC BY-SA 4.0"),
    DataSet("spans/nq-qed", spans.qed, 1122, "43dbc0bc84bd",
            "google-research-datasets/QED/249292033712", "CC BY-SA 3.0"),
    DataSet("spans/circa", spans.circa, 21327, "efad98e3d3d5",
            "NakuraMino/IndirectAnswers/112a34f3c629",
            "CC BY 4.0 or CC BY-SA 4.0: assume the second"),
    DataSet("spans/boolq", spans.boolq, 3270, "823133a11b65",
            "NakuraMino/IndirectAnswers/112a34f3c629", "CC BY-SA 3.0"),
    DataSet("questions/nq-open-dev", questions.nq_open, 3610, "b164101133af",
            "ehsk/OpenQA-eval/8b9317d0f0c9", "MIT; questions CC BY-SA 3.0"),
    DataSet("questions/triviaqa", questions.triviaqa, 1000, "d8293c951bdc",
            "shuoli90/Rank-Calibration/a9c1a4c58b2b", "MIT"),
    DataSet("questions/math500", questions.math500, 500, "8a8073b0322a",
            "MobileLLM/BudgetThinker/f0466b9d3759", "MIT"),
    _nli("triviaqa-llama2-7b-chat", 400),
    _nli("triviaqa-llama1-13b", 300),
    _nli("nq-gpt35", 250),
    _nli("hotpotqa-gpt35", 250),
]  # fmt: skip

LEFT_OUT = {
    "pii-json-gpt4o-mini": "Its documents are in a pickled pandas table, which runs code when it "
    "is read: data/ner.pkl in stephenleo/llm-structured-output-benchmarks at 8090959b6219.",
}
