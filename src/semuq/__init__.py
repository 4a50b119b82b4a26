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

if TYPE_CHECKING:
    from semuq._ask import Answer, aask, ask
    from semuq._batch.batches import BatchScorer
    from semuq._evaluation.calibrating.public import calibrate
    from semuq._evaluation.stored import evaluate
    from semuq._files.public import read_rows
    from semuq._models.encoders.endpoint import OpenAIEmbedder
    from semuq._sampling.base import Usage
    from semuq.integrations.openai import wrap

__version__ = "0.2.0"

# Imported on first use, to keep the time to a first score short.
_LAZY = {
    "Answer": "_ask",
    "BatchScorer": "_batch.batches",
    "OpenAIEmbedder": "_models.encoders.endpoint",
    "Usage": "_sampling.base",
    "aask": "_ask",
    "ask": "_ask",
    "calibrate": "_evaluation.calibrating.public",
    "evaluate": "_evaluation.stored",
    "read_rows": "_files.public",
    "wrap": "integrations.openai",
}

__all__ = [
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
    "MissingExtraError",
    "ModelError",
    "NliModel",
    "OpenAIEmbedder",
    "Reason",
    "Result",
    "SamplingError",
    "Scorer",
    "SemuqError",
    "Sentence",
    "Source",
    "Span",
    "Usage",
    "aask",
    "ask",
    "calibrate",
    "evaluate",
    "list_methods",
    "read_rows",
    "score",
    "wrap",
]

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'semuq' has no attribute {name!r}")
        return getattr(import_module(f"semuq.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
