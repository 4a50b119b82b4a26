"""`semuq.create_app`."""

import os
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from semuq._errors import InputError
from semuq._scorer import Scorer, shared_scorer
from semuq._server.settings import KEY_VARIABLES, Access, ProxySettings
from semuq._support import extra

if TYPE_CHECKING:
    from fastapi import FastAPI


def create_app(scorer: Scorer | None = None, *, workers: int = 0, **settings: Any) -> "FastAPI":
    """The application of `semuq serve`, to run in any ASGI server or to mount in your own.

    Args:
        scorer: What scores the rows and replies. By default, `Scorer()`.
        workers: Processes that score. With 0, a thread of this process does.
        **settings: The command's flags for the proxy, access and limits, with underscores:
            `upstream`, `on_doubt`, `api_key` and so on. The keys default to the same variables.

    Raises `InputError` for a setting that is unknown or wrong.
    """
    with extra("server", "semuq.create_app"):
        from semuq._server.app import build_app

    given = {name: os.getenv(source) or None for name, source in KEY_VARIABLES.items()} | settings
    if unknown := given.keys() - {field.name for field in fields(Access) + fields(ProxySettings)}:
        raise InputError(f"create_app has no setting {min(unknown)!r}")
    try:
        access, proxy = TypeAdapter(tuple[Access, ProxySettings]).validate_python((given, given))
    except ValidationError as error:
        first = error.errors()[0]
        problem = first.get("ctx", {}).get("error") or f"{first['loc'][1]}: {first['msg']}"
        raise InputError(str(problem)) from None
    return build_app(scorer or shared_scorer(), workers, access, proxy)
