"""What FastAPI needs to make the OpenAPI document.

These models only describe. Rows are checked by `parse_row`, as they are everywhere else, and the
proxy's requests by the upstream.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Body, Depends, Query
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from semuq import __version__
from semuq._codes import Flag, Reason
from semuq._replies import Usage
from semuq._results import Result


def _one_of(codes: Iterable[Reason | Flag]) -> Any:
    return Field(description="\n".join(f"- `{code}`: {code.meaning}" for code in codes))


class InputRow(BaseModel):
    """One question's evidence. Other fields are ignored."""

    id: str | float | None = Field(None, description="Sent back with the result.")
    question: str | None = Field(None, examples=["Capital of Peru?"])
    context: str | list[Any] | None = Field(None, description="Passages, or earlier messages.")
    answer: str | None = Field(None, description="The reply that the user will see.")
    samples: list[str | None] = Field([], examples=[["Lima", "Lima", "Cusco"]])
    answer_logprobs: list[float] | None = Field(None, description="One for each token.")
    sample_logprobs: list[list[float] | None] | None = None
    vectors: list[list[float] | None] | None = Field(None, description="The samples' embeddings.")


class InputRows(BaseModel):
    rows: list[InputRow]


@dataclass(frozen=True, kw_only=True)
class OutputRow(Result):
    """Higher is less certain. Positions in an explanation count Unicode code points."""

    reason: Annotated[str | None, _one_of(Reason)] = None
    flags: Annotated[tuple[str, ...], _one_of(Flag)] = ()
    semuq_format: int
    id: str | float | bool | None = None


class OutputRows(BaseModel):
    rows: list[OutputRow]


@dataclass(frozen=True, kw_only=True)
class Verdict(OutputRow):
    """What the proxy adds to a reply. `usage` is what the samples cost."""

    withheld: bool
    usage: Usage
    record_id: str | None = None
    answer: str | None = None
    samples: list[str | None] | None = None


class ChatRequest(BaseModel, extra="allow"):
    """An OpenAI chat request. It goes upstream with all its fields."""

    messages: list[dict[str, Any]]


class ScoredReply(BaseModel, extra="allow"):
    """The upstream's reply, whole. In a stream, the last chunk has the added field."""

    semuq: Verdict


class Health(BaseModel):
    status: str
    proxy: bool = Field(description="Whether the server has an upstream.")


class ErrorReply(BaseModel):
    """The server's own errors have the shape of OpenAI's."""

    error: dict[str, str | None] = Field(description="`message`, `type` and a stable `code`.")


def _takes(body: Any) -> list[Any]:
    def inputs(
        body: Annotated[body, Body()],
        explain: Annotated[bool, Query(description="Add why the score is what it is.")] = False,
    ) -> None: ...

    return [*_KEYED, Depends(inputs)]


_KEYED = [Depends(HTTPBearer(scheme_name="apiKey", description="If the server has an API key."))]
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorReply, "description": "The request is refused."},
    "5XX": {"model": ErrorReply, "description": "The scorer failed."},
}
_UPSTREAM_ERRORS = {
    statuses: {"description": "An error of this server's, or the upstream's own status and body."}
    for statuses in _ERRORS
}
_OPERATIONS: dict[str, dict[str, Any]] = {
    "score": {
        "summary": "Score one row or many; the reply has the shape that was sent.",
        "dependencies": _takes(InputRow | list[InputRow] | InputRows),
        "response_model": OutputRow | list[OutputRow] | OutputRows,
    },
    "chat": {
        "summary": "Ask the upstream, and score its answer.",
        "dependencies": _takes(ChatRequest),
        "response_model": ScoredReply,
        "responses": {200: {"content": {"text/event-stream": {}}}, **_UPSTREAM_ERRORS},
    },
    "models": {
        "summary": "List the upstream's models.",
        "dependencies": _KEYED,
        "responses": _UPSTREAM_ERRORS,
    },
    "health": {"summary": "Whether the server is ready.", "response_model": Health},
    "metrics": {
        "summary": "Metrics for Prometheus.",
        "dependencies": _KEYED,
        "response_class": PlainTextResponse,
    },
}


def document(routes: Iterable[Route]) -> dict[str, Any]:
    described = [
        APIRoute(
            route.path,
            lambda: None,
            methods=(route.methods or set()) - {"HEAD"},
            operation_id=route.name,
            **{"responses": _ERRORS} | _OPERATIONS[route.name],
        )
        for route in routes
    ]
    return get_openapi(title="semuq", version=__version__, routes=described)
