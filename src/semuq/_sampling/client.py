"""Make an OpenAI client from an address, a key and the usual `OPENAI_*` variables."""

import os
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from semuq._errors import InputError

_OPENAI = "https://api.openai.com/v1"


def new_client(base_url: str | None, api_key: str | None) -> openai.AsyncOpenAI:
    """Neither the address nor the key is quoted in an error, since either may be a secret."""
    address = (base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).strip()
    key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("the API key holds a line break or a character outside ASCII")
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and httpx2.URL(address).host and parts.port != 0
    except (ValueError, httpx2.InvalidURL):
        valid = False
    if not valid:
        raise InputError("the base URL must look like http://localhost:8080/v1 or https://HOST/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return openai.AsyncOpenAI(
        base_url=parts._replace(path=path, query="", fragment="").geturl(),
        default_query=dict(parse_qsl(parts.query)),
        api_key=key or "none",  # the client insists on one; a local server ignores it
    )
