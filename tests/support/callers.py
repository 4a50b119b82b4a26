"""How an application asks each of the three APIs, through its own client, and what it reads."""

import json
from itertools import cycle
from typing import NamedTuple

import pytest

from support.endpoint import Response, call, completion
from support.serving import QUESTION, is_sample


class Call(NamedTuple):
    name: str
    arguments: dict


class Said(NamedTuple):
    text: str
    calls: list
    semuq: dict


class Chat:
    path, asking = "/v1/chat/completions", {"messages": QUESTION}

    def route(self, client):
        return client.llm.chat.completions

    def ask(self, client, stream, **fields):
        completions, fields = self.route(client), {"model": "m", **self.asking, **fields}
        if stream:
            with completions.stream(**fields) as events:
                *_, last = (event.chunk for event in events if event.type == "chunk")
                reply = events.get_final_completion()
        else:
            last = reply = completions.create(**fields)
        message = reply.choices[0].message
        functions = [made.function for made in message.tool_calls or ()]
        calls = [Call(function.name, json.loads(function.arguments)) for function in functions]
        return Said(message.content or "", calls, last.semuq)


class Responses:
    path, asking = "/v1/responses", {"input": QUESTION[0]["content"]}

    def route(self, client):
        return client.llm.responses

    def ask(self, client, stream, **fields):
        responses, fields = self.route(client), {"model": "m", **self.asking, **fields}
        if stream:
            with responses.stream(**fields) as events:
                reply = events.get_final_response()
        else:
            reply = responses.create(**fields)
        items = [item for item in reply.output if item.type == "function_call"]
        calls = [Call(item.name, json.loads(item.arguments)) for item in items]
        return Said(reply.output_text, calls, reply.semuq)


class Messages:
    path, asking = "/v1/messages", {"messages": QUESTION, "max_tokens": 50}

    def route(self, client):
        return client.claude.messages

    def ask(self, client, stream, **fields):
        messages, fields = self.route(client), {"model": "m", **self.asking, **fields}
        if stream:
            with messages.stream(**fields) as events:
                [last] = (event for event in events if event.type == "message_delta")
                reply = events.get_final_message()
        else:
            last = reply = messages.create(**fields)
        text = "".join(block.text for block in reply.content if block.type == "text")
        calls = [Call(b.name, b.input) for b in reply.content if b.type == "tool_use"]
        return Said(text, calls, last.semuq)


APIS = CHAT, RESPONSES, MESSAGES = Chat(), Responses(), Messages()
each_api = pytest.mark.parametrize("api", APIS, ids=lambda api: type(api).__name__)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def in_turn(answer, samples):
    """A script that gives `answer` to the caller, and `samples` one a call, round and round.

    Each is a text, a `Call` or a `Response`.
    """
    samples = cycle(samples)

    def script(request):
        said = next(samples) if is_sample(request) else answer
        if isinstance(said, Response):
            return said
        return completion([call(said.name, **said.arguments) if isinstance(said, Call) else said])

    return script


def stream_of(events, kind="text/event-stream"):
    """Each of `events` is the data of one: JSON, or text as it is."""
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    data = "".join(f"data: {line}\n\n" for line in lines).encode()
    return Response(data, headers={"content-type": kind})
