"""Can I trust this LLM answer? Score how far a model's samples disagree in meaning."""

from semuq._errors import (
    CalibrationError,
    InputError,
    MissingExtraError,
    ModelError,
    SamplingError,
    SemuqError,
)
from semuq._records import Explanation, Group, Result, Sentence, Span
from semuq._scorer import Scorer, score

__all__ = [
    "CalibrationError",
    "Explanation",
    "Group",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "Result",
    "SamplingError",
    "Scorer",
    "SemuqError",
    "Sentence",
    "Span",
    "score",
]
