"""Keep keys out of errors, logs and stored replies."""

import json
import logging
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import AnyStr
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

_SECRET_NAME = re.compile(r"key|token|secret|sig|auth|password|code", re.IGNORECASE)
_SECRET_IN_PATH = re.compile(r"sk-[^/]+|[^/]{24,}")
# Local servers are given placeholders such as "anything", which an answer may well contain.
_PLAIN_WORD = re.compile(
    r"(?!sk[-_])([A-Z]?[a-z]{1,29}|[A-Z]{1,30})([-_'][A-Za-z][a-z]{0,11}){0,2}|.{0,7}"
)

HIDDEN = "[hidden]"
SHORTEST = 5  # hiding anything shorter would garble messages

_in_use: ContextVar[frozenset[str]] = ContextVar("secrets", default=frozenset())


def find_secrets(url: str, *named: Mapping[str, object]) -> frozenset[str]:
    """What could be a key in an address, and in headers or query parameters."""
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query) + [pair for values in named for pair in values.items()]
    found = [
        value.strip().rpartition(" ")[2]  # without its scheme, such as "Bearer"
        for name, value in pairs
        if isinstance(value, str) and _SECRET_NAME.search(name)
    ]
    found += _SECRET_IN_PATH.findall(parts.path)
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        found += [password or user, b64encode(f"{user}:{password}".encode()).decode()]
    spellings = (str, quote, quote_plus, lambda key: json.dumps(key)[1:-1].replace("/", "\\/"))
    return frozenset(spell(key) for key in found for spell in spellings)


def keys_in_environment() -> frozenset[str]:
    """The keys that someone else's code is likely to be using."""
    return frozenset(value for name, value in os.environ.items() if name.endswith("API_KEY"))


def real_keys(secrets: Iterable[str]) -> frozenset[str]:
    """Those to hide in a model's own words. In errors and logs, hide all."""
    return frozenset(secret for secret in secrets if not _PLAIN_WORD.fullmatch(secret))


def redact(text: AnyStr, secrets: Iterable[str]) -> AnyStr:
    for secret in sorted((s for s in secrets if len(s) >= SHORTEST), key=len, reverse=True):
        if isinstance(text, str):
            text = text.replace(secret, HIDDEN)
        else:
            text = text.replace(secret.encode(), HIDDEN.encode())
    return text


@contextmanager
def hidden_from_logs(secrets: frozenset[str]) -> Iterator[None]:
    """The HTTP library logs each address and reply header, with any key that they hold."""
    token = _in_use.set(secrets)
    try:
        yield
    finally:
        _in_use.reset(token)


def _redact_record(record: logging.LogRecord) -> bool:
    if secrets := _in_use.get():
        record.msg, record.args = redact(record.getMessage(), secrets), ()
    return True


for _name in ("httpx2", "httpcore2.http11", "httpcore2.http2"):
    logging.getLogger(_name).addFilter(_redact_record)
