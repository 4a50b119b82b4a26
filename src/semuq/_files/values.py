"""Values from any source, as text or as JSON."""

import base64
import datetime
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """A value with Python's own containers, and None for each way of marking an empty cell."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def as_text(value: Any) -> str:
    """What a cell shows: text as it is, and a list or mapping as JSON."""
    if not isinstance(value, str):
        is_json = isinstance(value, list | tuple | dict | bool)
        value = as_json(value) if is_json else _scalar_text(value)
    return valid_utf8(value)


def valid_utf8(text: str) -> str:
    """Half of a surrogate pair, as a reply cut inside an emoji leaves, becomes its JSON escape."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def _scalar_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_scalar_text)


def as_json(value: Any) -> str:
    """Strict JSON, in which NaN and infinity are null."""
    try:
        return _ENCODER.encode(value)
    except (ValueError, TypeError):
        return _ENCODER.encode(plain(value))
