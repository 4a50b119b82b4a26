"""The one list of reasons and flags. The manual's tables and the OpenAPI document follow it."""

from enum import StrEnum
from typing import Self


class _Code(StrEnum):
    meaning: str

    def __new__(cls, code: str, meaning: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.meaning = code, meaning
        return member


class Reason(_Code):
    """Why a result has no score. A member equals its text: `result.reason == Reason.NO_TEXT`."""

    TOO_FEW_SAMPLES = "too_few_samples", "Too few samples are usable."
    TOO_MANY_SAMPLES = "too_many_samples", "More distinct samples than an NLI method takes."
    SAMPLING_FAILED = "sampling_failed", "Failed or late calls left too few samples."
    UNFINISHED = "unfinished", "Most samples reached the token limit before they answered."
    INVALID_ROW = "invalid_row", "The row cannot be read, or is past a limit."
    CALIBRATION_MISMATCH = "calibration_mismatch", "The calibration does not cover this row."
    NO_TEXT = "no_text", "There are only vectors, or the reply is blank, audio or all thinking."
    EMPTY_ANSWER = "empty_answer", "The method scores the answer alone, and it is blank."
    NO_LOGPROBS = "no_logprobs", "The method lacks its log-probabilities."
    NO_CONTEXT = "no_context", "The method checks the answer against passages, and there are none."
    TOO_LARGE = "too_large", "The row is past one of the method's stated limits."
    UNREADABLE_VERDICT = "unreadable_verdict", "The judge's reply holds no verdict."
    JUDGE_FAILED = "judge_failed", "The call to the judge failed."
    EMBEDDING_FAILED = "embedding_failed", "The embedder gave no usable vector for a sample."
    NOT_FINITE = "not_finite", "The score overflowed."
    TOOL_CALL = "tool_call", "The reply calls a tool, and the method does not score calls."
    REFUSAL = "refusal", "The provider refused or filtered the reply."
    NO_ANSWER = "no_answer", "There is no answer to score, or a hook's reply broke off."
    INCOMPLETE_ANSWER = "incomplete_answer", "The proxy's upstream broke off its reply."
    UNREADABLE_REPLY = "unreadable_reply", "The reply has a shape that semuq cannot read."
    PROVIDER_TOOLS = "provider_tools", "Samples could make the provider's own tools act again."
    HELD_CONVERSATION = "held_conversation", "Samples would be added to a stored conversation."
    SEVERAL_CHOICES = "several_choices", "The caller asked the proxy for more than one choice."
    NOT_SAMPLED = "not_sampled", "The request is outside the share of traffic that is scored."
    SCORER_UNAVAILABLE = "scorer_unavailable", "The scorer failed while checking a live reply."


class Flag(_Code):
    """What you should know about a score. A member equals its text."""

    MISSING_SAMPLES = "missing_samples", "Some samples were empty or failed, and are left out."
    NEEDS_MORE_SAMPLES = "needs_more_samples", "The calibration needs more samples to decide."
    EMPTY_ANSWER = "empty_answer", "The answer is blank."
    REFUSED = "refused", "The model declined to answer."
    NO_CLAIM = "no_claim", "The answer asserts nothing: small talk, or a clarifying question."
    MALFORMED = "malformed", "The answer is JSON or code that is cut off or does not parse."
    VERDICT_ONLY = "verdict_only", "The judge gave no log-probabilities, so its score is 0 or 1."
    CUT_OFF = "cut_off", "Some replies reached the token limit."
    UNFINISHED = "unfinished", "Most samples reached the token limit before they answered."
    FILTERED = "filtered", "The provider withheld some replies."
    CACHED_SAMPLES = "cached_samples", "A cache repeated a reply, and the copies are left out."
    SETTINGS_REFUSED = "settings_refused", "The provider used its own temperature or top-p."
    ANSWER_NOT_GREEDY = "answer_not_greedy", "Temperature 0 was refused: the answer is a sample."
    TRUNCATED = "truncated", "A text is longer than the model reads; not all of it was compared."
    UNKNOWN_TOKENS = "unknown_tokens", "The encoder's vocabulary lacks some of the characters."
    INDISTINCT = "indistinct", "The encoder cannot tell some different samples apart."
