"""The errors that semuq raises on purpose. The command line shows them without a traceback."""


class SemuqError(Exception):
    """The base of every error below."""


class InputError(SemuqError, ValueError):
    """An argument, row or file is not what was expected."""


class ModelError(SemuqError):
    """An embedder, NLI model or local LLM could not be found, loaded or run."""


class SamplingError(SemuqError):
    """The LLM cannot give answers: a wrong address or key, no credit, or repeated failures."""


class CalibrationError(SemuqError):
    """A calibration cannot be made, read, or used with these settings."""


class MissingExtraError(SemuqError, ImportError):
    """A feature needs an optional dependency."""
