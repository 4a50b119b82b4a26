"""The rules behind derived labels and ids. Any change to them changes the sets."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

Row = dict[str, Any]
Rows = Iterator[Row]


def words(text: str) -> list[str]:
    """In lower case, without punctuation, thousands commas or articles."""
    joined = re.sub(r"['’]|(?<=\d),(?=\d{3})", "", text.lower())
    return [word for word in re.findall(r"[^\W_]+", joined) if word not in ("a", "an", "the")]


def holds_gold(answer: str, gold: list[str]) -> bool:
    """Not semuq's string judge, which may improve, while these labels must stay."""
    said = f" {' '.join(words(answer))} "
    return any(f" {' '.join(wanted)} " in said for wanted in map(words, gold) if wanted)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
