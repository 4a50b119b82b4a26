"""The OpenAPI description of the routes.

These models only describe. Rows are checked by `parse_row`, as they are everywhere else, and chat
requests by the upstream.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import models_json_schema

from semuq._results import Explanation

_LOGPROBS = "One log-probability for each token"
_EXAMPLE: dict[str, Any] = {
    "question": "Capital of Peru?",
    "answer": "Lima",
    "samples": ["Lima", "Lima", "Cusco"],
}


class InputRow(BaseModel):
    """One question's samples. Other fields are ignored."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    id: str | float | None = Field(None, description="Sent back with the result.")
    samples: list[str | None] = Field([], description="The model's answers to one prompt.")
    question: str | None = Field(None, description="The prompt.")
    context: str | list[str | dict[str, Any]] | None = Field(
        None, description="Retrieved passages, or the chat's earlier messages."
    )
    answer: str | None = Field(None, description="The reply that the user will see.")
    answer_logprobs: list[float] | None = Field(None, description=f"{_LOGPROBS} of the answer.")
    sample_logprobs: list[list[float] | None] | None = Field(
        None, description=f"{_LOGPROBS} of each sample."
    )
    vectors: list[list[float] | None] | None = Field(
        None, description="An embedding for each sample, for the method seu."
    )


class InputRows(BaseModel):
    """Many rows."""

    rows: list[InputRow]


class Score(BaseModel):
    uncertainty: float | None = Field(description="Higher is less certain. Null without a score.")
    reason: str | None = Field(description="A stable code for why there is no score.")
    message: str | None = Field(description="The reason in words.")
    flags: list[str] = Field(description="Stable codes, such as truncated and refused.")
    n_samples: int = Field(description="How many samples were used.")
    method: str
    method_version: int
    semuq_format: int = Field(description="The version of this format.")
    p_correct: float | None = Field(None, description="With a calibration: the chance it is right.")
    accept: bool | None = Field(None, description="With a calibration: the decision.")
    explanation: Explanation | None = Field(
        None, description="With explain=true. Positions count Unicode code points."
    )


class OutputRow(Score):
    """One row's result."""

    id: str | float | bool | None = Field(None, description="The input row's id, if it had one.")


class OutputRows(BaseModel):
    """Results in the order of the rows."""

    rows: list[OutputRow]


class Verdict(Score):
    """What the proxy adds to a reply."""

    withheld: bool = Field(description="Whether the fallback text took the answer's place.")
    usage: dict[str, int] = Field(
        description="What the samples cost: prompt_tokens, completion_tokens and requests."
    )
    record_id: str | None = Field(None, description="With --record: the id of the row kept.")
    answer: str | None = Field(None, description="With explain=true: the text that was scored.")
    samples: list[str | None] | None = Field(None, description="With explain=true.")


class ChatRequest(BaseModel):
    """An OpenAI chat request. It goes upstream unchanged, with all its other fields."""

    model: str | None = None
    messages: list[dict[str, Any]]
    stream: bool | None = None


class ChatCompletion(BaseModel):
    """The upstream's reply, whole. In a stream, the last chunk has the added field."""

    semuq: Verdict


class Health(BaseModel):
    """The model is loaded and the server takes requests."""

    status: Literal["ok"]
    proxy: bool = Field(description="Whether the server has an upstream.")


class Error(BaseModel):
    """Why a request was refused."""

    message: str
    type: str
    code: str = Field(description="A stable code.")


class ErrorReply(BaseModel):
    """The server's own errors have the shape of OpenAI's."""

    error: Error


def document(version: str, proxy: bool) -> dict[str, Any]:
    models: list[type[BaseModel]] = [InputRows, OutputRows, Health, ErrorReply]
    paths = {"/v1/score": {"post": _SCORE}}
    if proxy:
        models += [ChatRequest, ChatCompletion]
        paths |= {"/v1/chat/completions": {"post": _CHAT}, "/v1/models": {"get": _MODELS}}
    _, described = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "semuq", "version": version},
        "paths": {**paths, "/healthz": {"get": _HEALTH}, "/metrics": {"get": _METRICS}},
        "components": {
            "schemas": described["$defs"],
            "securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}},
        },
    }


def _ref(model: type[BaseModel]) -> dict[str, Any]:
    return {"$ref": f"#/components/schemas/{model.__name__}"}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _one_or_many(row: type[BaseModel], rows: type[BaseModel]) -> dict[str, Any]:
    return _json({"anyOf": [_ref(row), {"type": "array", "items": _ref(row)}, _ref(rows)]})


def _errors(*statuses: int) -> dict[str, Any]:
    content = _json(_ref(ErrorReply))
    return {
        str(status): {"description": _ERRORS[status], "content": content} for status in statuses
    }


_ERRORS = {
    400: "The body is not JSON.",
    401: "The API key is missing or wrong.",
    403: "The request came from another origin's page, or names an unknown host.",
    408: "The body came too slowly.",
    413: "The body is too large.",
    415: "The content type is not application/json.",
    422: "The request has the wrong shape, or too many rows or samples.",
    429: "Too many requests are in flight.",
    502: "The upstream cannot be reached, or broke off.",
    503: "The scoring model failed.",
    504: "The upstream did not answer in time.",
}
_KEYED: dict[str, Any] = {"security": [{"apiKey": []}, {}]}
_EXPLAIN = {
    "name": "explain",
    "in": "query",
    "description": "Add the groups of agreeing samples, and the doubtful words and sentences.",
    "schema": {"type": "boolean", "default": False},
}
_FROM_UPSTREAM = {"default": {"description": "The upstream's own status and body."}}

_HEALTH = {
    "operationId": "health",
    "summary": "Whether the server is ready.",
    "responses": {"200": {"description": "Ready.", "content": _json(_ref(Health))}},
}
_METRICS = {
    "operationId": "metrics",
    "summary": "Metrics for Prometheus.",
    **_KEYED,
    "responses": {
        "200": {"description": "Prometheus's text format.", "content": {"text/plain": {}}},
        **_errors(401, 403),
    },
}
_SCORE = {
    "operationId": "score",
    "summary": "Score one row of samples, or many.",
    **_KEYED,
    "parameters": [_EXPLAIN],
    "requestBody": {"required": True, "content": _one_or_many(InputRow, InputRows)},
    "responses": {
        "200": {
            "description": "Results, in the shape that was sent.",
            "content": _one_or_many(OutputRow, OutputRows),
        },
        **_errors(400, 401, 403, 408, 413, 422, 429, 503),
    },
}
_CHAT = {
    "operationId": "chat",
    "summary": "Ask the upstream, and score its answer.",
    **_KEYED,
    "parameters": [_EXPLAIN],
    "requestBody": {"required": True, "content": _json(_ref(ChatRequest))},
    "responses": {
        "200": {
            "description": "The upstream's reply with its score.",
            "content": {**_json(_ref(ChatCompletion)), "text/event-stream": {}},
        },
        **_errors(400, 401, 403, 408, 413, 415, 422, 429, 502, 504),
        **_FROM_UPSTREAM,
    },
}
_MODELS = {
    "operationId": "models",
    "summary": "List the upstream's models.",
    **_KEYED,
    "responses": {
        "200": {"description": "The upstream's reply.", "content": _json({})},
        **_errors(401, 403, 429, 502, 504),
        **_FROM_UPSTREAM,
    },
}
