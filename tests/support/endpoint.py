"""A scripted LLM server on loopback, which speaks Chat Completions, Responses and Messages.

    with Endpoint(lambda request: completion(["Lima"] * request.n)) as server:
        use(server.url)
        assert server.requests[0].body["temperature"] == 1

The script runs on the connection's own thread, so it may sleep. It returns a `Response`, or
one text for every choice that was asked for. A request with `stream` gets its reply as events.
A `completion` is sent in the format of the route that was asked, so one script serves all three.
"""

import json
import threading
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from support import apis


@dataclass
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict
    number: int  # in order of arrival, from 0

    @property
    def n(self):
        return self.body.get("n") or 1

    @property
    def prompt(self):
        given = self.body.get("messages") or self.body["input"]
        return given if isinstance(given, str) else given[-1]["content"]

    @property
    def api(self):
        route = self.path.partition("?")[0].rpartition("/")[2]
        return route if route in ("responses", "messages") else "chat"


@dataclass
class Response:
    """`body` is JSON or bytes. `events` are sent as they come: a chunk, or a raw line as text."""

    body: Any = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    events: Iterable | None = None


DROP = Response()  # close the connection without a reply
HANG = Response()  # say nothing until the server stops


def choice(text, finish_reason="stop", tokens=None, **message):
    """`tokens` are pairs of a token and its log-probability."""
    logprobs = tokens and {"content": [{"token": t, "logprob": p} for t, p in tokens]}
    message = {"role": "assistant", "content": text, **message}
    return {"message": message, "finish_reason": finish_reason, "logprobs": logprobs}


def call(name, preamble=None, **arguments):
    """A choice that calls a tool."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    made = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
    return choice(preamble, "tool_calls", tool_calls=[made])


def completion(choices, headers=None, **fields):
    """Each of `choices` is a text or a `choice`. A prompt costs 7 tokens, and a choice 3."""
    choices = [item if isinstance(item, dict) else choice(item) for item in choices]
    tokens = 3 * len(choices)
    body = {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": index, **item} for index, item in enumerate(choices)],
        "usage": {"prompt_tokens": 7, "completion_tokens": tokens, "total_tokens": 7 + tokens},
    }
    return Response(body | fields, headers=headers or {})


def error(status, message="failed", headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def chunks(body, usage=False):
    """A completion as a stream's chunks, a word at a time."""
    head = {key: body[key] for key in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"
    for item in body["choices"]:
        words = (item["message"]["content"] or "").split(" ")
        deltas = [{**item["message"], "content": words[0]}]
        deltas += [{"content": f" {word}"} for word in words[1:]]
        if calls := deltas[0].get("tool_calls"):
            deltas[0]["tool_calls"] = [{"index": at, **one} for at, one in enumerate(calls)]
        for delta in [*deltas, {}]:
            reason = None if delta else item["finish_reason"]
            piece = {"index": item["index"], "delta": delta, "finish_reason": reason}
            if delta is deltas[0] and item.get("logprobs"):
                piece["logprobs"] = item["logprobs"]
            yield {**head, "choices": [piece]}
    if usage:
        yield {**head, "choices": [], "usage": body["usage"]}


class Endpoint(ThreadingHTTPServer):
    """`requests` lists the chat requests, and `most_at_once` is how many ran together."""

    request_queue_size = 512

    def __init__(self, script=lambda request: "Lima", models=("scripted",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.models = script, models
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.most_at_once = self._at_once = 0
        self.stopping = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def answer(self, path, headers, body):
        with self._lock:
            request = Request(path, headers, body, len(self.requests))
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            response = self.script(request)
        finally:
            with self._lock:
                self._at_once -= 1
        if not isinstance(response, Response):
            response = completion([response] * request.n)
        return _in_format(request, response)


def _in_format(request, response):
    body = response.body if isinstance(response.body, dict) else {}
    if body.get("choices") and request.api != "chat":
        body = (apis.as_response if request.api == "responses" else apis.as_message)(body)
        response = Response(body, response.status, response.headers)
    if not request.body.get("stream"):
        return response
    if "choices" in body:
        events = chunks(body, (request.body.get("stream_options") or {}).get("include_usage"))
    elif request.api == "responses" and body.get("object") == "response":
        events = apis.response_events(body)
    elif request.api == "messages" and body.get("type") == "message":
        events = apis.message_events(body)
    else:
        return response
    return Response(headers=response.headers, events=events)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients that leave are part of the tests
            super().handle()

    def log_message(self, *details):
        pass

    def do_GET(self):
        models = [{"id": name, "object": "model"} for name in self.server.models]
        found = self.path.partition("?")[0].endswith("/v1/models")
        self._send(Response({"object": "list", "data": models}) if found else error(404))

    def do_POST(self):
        length = int(self.headers["content-length"])
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionError
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.answer(self.path, headers, json.loads(data))
        if response is HANG:
            self.server.stopping.wait()
        if response is DROP or response is HANG:
            self.close_connection = True
        elif response.events is None:
            self._send(response)
        else:
            self._stream(response)

    def _begin(self, response, headers):
        self.send_response(response.status)
        for name, value in (headers | {k.lower(): v for k, v in response.headers.items()}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, response):
        body = response.body
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._begin(response, {"content-type": "application/json", "content-length": len(data)})
        self.wfile.write(data)

    def _stream(self, response):
        self._begin(response, {"content-type": "text/event-stream", "connection": "close"})
        named = Request(self.path, {}, {}, 0).api != "chat"
        for event in response.events:
            if event is DROP:
                return
            line = event if isinstance(event, str) else f"data: {json.dumps(event)}"
            if named and isinstance(event, dict) and "type" in event:
                line = f"event: {event['type']}\n{line}"
            self.wfile.write(f"{line}\n\n".encode())
        if not named:
            self.wfile.write(b"data: [DONE]\n\n")
