"""Can I trust this LLM answer? Score how far a model's samples disagree in meaning.

The names here and in `semuq.integrations` are the public interface; the rest may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semuq._calibration.calibration import Calibration
from semuq._codes import Flag, Reason
from semuq._errors import (
    CalibrationError,
    InputError,
    MissingExtraError,
    ModelError,
    SamplingError,
    SemuqError,
)
from semuq._methods import list_methods
from semuq._models import Embedder, NliModel
from semuq._results import Alternative, Explanation, Field, Group, Result, Sentence, Source, Span
from semuq._scorer import Scorer, score
from semuq._support import __version__ as __version__

if TYPE_CHECKING:
    from semuq._answer import Answer
    from semuq._ask import aask, ask
    from semuq._batch.batches import BatchScorer
    from semuq._batch.sample import SampleSummary, sample
    from semuq._batch.score_file import score_file
    from semuq._batch.score_job import ScoreSummary
    from semuq._evaluation.auditing import audit
    from semuq._evaluation.calibrating import calibrate
    from semuq._evaluation.stored import evaluate
    from semuq._files.public import read_rows
    from semuq._models.encoders.endpoint import OpenAIEmbedder
    from semuq._replies import Usage
    from semuq._sampling.base import LLMFunction
    from semuq._sampling.connect import LLM
    from semuq._server.public import create_app
    from semuq.integrations.openai import wrap

# Imported on first use, to keep the time to a first score short.
_LAZY = {
    "Answer": "_answer",
    "BatchScorer": "_batch.batches",
    "OpenAIEmbedder": "_models.encoders.endpoint",
    "Usage": "_replies",
    "LLM": "_sampling.connect",
    "LLMFunction": "_sampling.base",
    "create_app": "_server.public",
    "aask": "_ask",
    "ask": "_ask",
    "audit": "_evaluation.auditing",
    "calibrate": "_evaluation.calibrating",
    "evaluate": "_evaluation.stored",
    "sample": "_batch.sample",
    "SampleSummary": "_batch.sample",
    "score_file": "_batch.score_file",
    "ScoreSummary": "_batch.score_job",
    "read_rows": "_files.public",
    "wrap": "integrations.openai",
}

__all__ = [
    "LLM",
    "Alternative",
    "Answer",
    "BatchScorer",
    "Calibration",
    "CalibrationError",
    "Embedder",
    "Explanation",
    "Field",
    "Flag",
    "Group",
    "InputError",
    "LLMFunction",
    "MissingExtraError",
    "ModelError",
    "NliModel",
    "OpenAIEmbedder",
    "Reason",
    "Result",
    "SampleSummary",
    "SamplingError",
    "ScoreSummary",
    "Scorer",
    "SemuqError",
    "Sentence",
    "Source",
    "Span",
    "Usage",
    "aask",
    "ask",
    "audit",
    "calibrate",
    "create_app",
    "evaluate",
    "list_methods",
    "read_rows",
    "sample",
    "score",
    "score_file",
    "wrap",
]

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'semuq' has no attribute {name!r}")
        return getattr(import_module(f"semuq.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
