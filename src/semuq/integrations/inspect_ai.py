"""An Inspect AI epoch reducer that treats a sample's epochs as samples of its answer."""

from semuq._scorer import shared_scorer
from semuq._support import extra

with extra("inspect", "The Inspect AI hook"):
    from inspect_ai.scorer import Score, ScoreReducer, score_reducer

__all__ = ["uncertainty"]


@score_reducer(name="uncertainty")
def uncertainty(method: str | None = None, embedder: str | None = None) -> ScoreReducer:
    """How far the epochs' `Score.answer` texts disagree: `Epochs(10, ["mean", uncertainty()])`.

    With fewer than two answers the sample is unscored, and Inspect leaves it out of the metrics.
    """
    scorer = shared_scorer(method, embedder)

    def reduce(scores: list[Score]) -> Score:
        result = scorer.score_many([{"samples": [score.answer for score in scores]}])[0]
        details = {"semuq": result.to_dict()}
        if result.uncertainty is None:
            return Score.unscored(
                reason=result.reason, explanation=result.message, metadata=details
            )
        return Score(value=result.uncertainty, metadata=details)

    return reduce
