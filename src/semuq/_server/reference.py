"""What FastAPI needs to make the OpenAPI document.

These models only describe. Rows are checked by `parse_row`, as they are everywhere else, and the
proxy's requests by the upstream.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from fastapi import Body, Depends, Query
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from fastapi.security import APIKeyHeader, HTTPBearer
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from semuq._codes import Flag, Reason
from semuq._replies import CHAT, MESSAGES, RESPONSES, Format, Usage
from semuq._results import Result
from semuq._support import __version__


def _one_of(codes: Iterable[Reason | Flag]) -> Any:
    return Field(description="\n".join(f"- `{code}`: {code.meaning}" for code in codes))


_ROW: Any = {"question": "Capital of Peru?", "answer": "Lima", "samples": ["Lima", "Lima", "Cusco"]}
_ASKED = [{"role": "user", "content": _ROW["question"]}]
_SCORED = Result(uncertainty=0.33, n_samples=3, method="match", method_version=2).to_dict()
_VERDICT = _SCORED | {"withheld": False, "usage": asdict(Usage(12, 9, 1))}

Reply = str | dict[str, Any] | None
Logprobs = list[float | dict[str, Any]] | None


class InputRow(BaseModel):
    """One question's evidence. A reply is text, or an assistant message with `tool_calls`."""

    id: str | float | None = Field(None, description="Sent back with the result.")
    question: str | None = Field(None, description="The prompt.")
    context: str | list[Any] | None = Field(None, description="Passages, records or messages.")
    answer: Reply = Field(None, description="The reply that the user will see.")
    samples: list[Reply] = Field([], description="The model's other replies to the same prompt.")
    json_schema: dict[str, Any] | None = Field(None, alias="schema", description="Of JSON replies.")
    tools: list[Any] | dict[str, Any] | None = Field(None, description="The request's tools.")
    answer_logprobs: Logprobs = Field(None, description="A number, or OpenAI's object, a token.")
    sample_logprobs: list[Logprobs] | None = Field(None, description="The same for each sample.")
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
    answer: Reply = None
    samples: list[Reply] | None = None


class ChatRequest(BaseModel, extra="allow"):
    """A request of Chat Completions or of Messages. It goes upstream with all its fields."""

    model: str | None = None
    messages: list[dict[str, Any]]
    stream: bool | None = None


class ResponsesRequest(BaseModel, extra="allow"):
    """A request of the Responses API. It goes upstream with all its fields."""

    model: str | None = None
    input: str | list[dict[str, Any]]
    stream: bool | None = None


class ScoredReply(BaseModel, extra="allow"):
    """The upstream's reply, whole. In a stream, the last event has the added field."""

    semuq: Verdict


class Health(BaseModel):
    status: Literal["ok", "stuck"]
    proxy: bool = Field(description="Whether the server has an upstream.")


class ErrorReply(BaseModel, extra="allow"):
    """The server's own errors have the shape of OpenAI's, or for its clients of Anthropic's."""

    error: dict[str, str | None] = Field(description="`message`, `type` and a stable `code`.")


_KEY = "The server's API key, if it has one; or else the caller's own key for the upstream."
_KEYED = [
    Depends(HTTPBearer(scheme_name="apiKey", description=_KEY)),
    Depends(APIKeyHeader(name="x-api-key", scheme_name="anthropicKey", description=_KEY)),
]
_ERRORS = {
    "4XX": {"model": ErrorReply, "description": "The request is refused."},
    "5XX": {"model": ErrorReply, "description": "The scorer failed, or passed its deadline."},
}
_UPSTREAM_ERRORS = {
    statuses: {
        "description": "An error of this server's, or the upstream's own status and body. The "
        "upstream's have the header `x-semuq-upstream-key`: operator, caller or none."
    }
    for statuses in _ERRORS
}


def _takes(body: Any, example: Any) -> list[Any]:
    def inputs(
        body: Annotated[body, Body(openapi_examples={"example": {"value": example}})],
        explain: Annotated[bool, Query(description="Add why the score is what it is.")] = False,
    ) -> None: ...

    return [*_KEYED, Depends(inputs)]


def _checked(api: Format, title: str, request: Any, example: dict[str, Any]) -> dict[str, Any]:
    reply = api.replaced({}, _ROW["answer"]) | {"semuq": _VERDICT}
    content = {"application/json": {"example": reply}, "text/event-stream": {}}
    return {
        "summary": f"Ask the upstream through {title}, and score its answer.",
        "dependencies": _takes(request, {"model": "MODEL", **example}),
        "response_model": ScoredReply,
        "responses": {200: {"content": content}, **_UPSTREAM_ERRORS},
    }


def _passed(what: str, inputs: Any = None) -> dict[str, Any]:
    return {
        "summary": f"{what} Passed straight on to the upstream.",
        "dependencies": [*_KEYED, *([Depends(inputs)] if inputs else [])],
        "responses": _UPSTREAM_ERRORS,
    }


def _any_object(body: dict[str, Any]) -> None: ...
def _model_id(model: str) -> None: ...


_OPERATIONS: dict[str, dict[str, Any]] = {
    "score": {
        "summary": "Score one row or many; the reply has the shape that was sent.",
        "dependencies": _takes(InputRow | list[InputRow] | InputRows, _ROW),
        "response_model": OutputRow | list[OutputRow] | OutputRows,
        "responses": {200: {"content": {"application/json": {"example": _SCORED}}}, **_ERRORS},
    },
    "chat": _checked(CHAT, "Chat Completions", ChatRequest, {"messages": _ASKED}),
    "responses": _checked(RESPONSES, "Responses", ResponsesRequest, {"input": _ROW["question"]}),
    "messages": _checked(MESSAGES, "Messages", ChatRequest, {"messages": _ASKED, "max_tokens": 99}),
    "models": _passed("List the models."),
    "model": _passed("Describe a model.", _model_id),
    "embeddings": _passed("Embed texts.", _any_object),
    "moderations": _passed("Moderate texts.", _any_object),
    "input_tokens": _passed("Count the tokens of a request to Responses.", _any_object),
    "count_tokens": _passed("Count the tokens of a request to Messages.", _any_object),
    "settings": {
        "summary": "The method and its traits, the calibration's guarantee, and the limits.",
        "dependencies": _KEYED,
        "responses": {"4XX": _ERRORS["4XX"]},
    },
    "health": {
        "summary": "Whether the server can score.",
        "response_model": Health,
        "responses": {503: {"model": Health, "description": "Every worker is stuck."}},
    },
    "metrics": {
        "summary": "Metrics for Prometheus.",
        "dependencies": _KEYED,
        "responses": {"4XX": _ERRORS["4XX"]},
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
            **_OPERATIONS[route.name],
        )
        for route in routes
    ]
    return get_openapi(title="semuq", version=__version__, routes=described)
