"""Each wire format, against its SDK's own types and stream readers."""

import json

import anthropic
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response as OpenAIResponse
from openai.types.responses import ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from semuq._replies import (
    CHAT,
    FORMATS,
    GEMINI,
    MESSAGES,
    RESPONSES,
    EventParser,
    Reply,
    Tail,
    ToolCall,
    Usage,
    format_of,
    read_reply,
)
from support import apis
from support.endpoint import Endpoint, Response, call, choice, chunks, completion

BODIES = {"chat": dict, "responses": apis.as_response, "messages": apis.as_message}
STREAMS = {
    "chat": lambda body: list(chunks(body, usage=True)),
    "responses": apis.response_events,
    "messages": apis.message_events,
}
TYPES = {
    "chat": (ChatCompletion, TypeAdapter(ChatCompletionChunk)),
    "responses": (OpenAIResponse, TypeAdapter(ResponseStreamEvent)),
    "messages": (anthropic.types.Message, TypeAdapter(anthropic.types.RawMessageStreamEvent)),
}
WEATHER = ToolCall("weather", '{"city": "Lima", "days": 2}')
every_api = pytest.mark.parametrize("api", FORMATS)


class City(BaseModel):
    name: str


def body_of(api, reply):
    return BODIES[api](completion([reply]).body)


def validated(api, body, events):
    whole, event = TYPES[api]
    for one in events:
        if one.get("type") != "ping":
            event.validate_python(one)
    return whole.model_validate(body)


def said(reply):
    return reply.text, reply.finish_reason, reply.calls, reply.preamble


@every_api
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (choice("It is  Lima."), ("It is  Lima.", "stop", (), "")),
        (choice("Lima", reasoning_content="Cusco?"), ("Lima", "stop", (), "")),
        (choice("<think>Cusco?</think> Lima"), ("Lima", "stop", (), "")),
        (choice("It is", "length"), ("It is", "length", (), "")),
        (choice("", "length", reasoning_content="Cusco?"), (None, "length", (), "")),
        (choice(None, refusal="No."), (None, "refusal", (), "")),
        (call("weather", city="Lima", days=2), (None, "tool_calls", (WEATHER,), "")),
        (call("weather", "Hm.", city="Lima", days=2), (None, "tool_calls", (WEATHER,), "Hm.")),
    ],
)
def test_a_reply_reads_the_same_whole_streamed_stored_and_as_an_sdk_object(api, reply, expected):
    format, body = FORMATS[api], body_of(api, reply)
    events = STREAMS[api](body)
    gathered = format.gather(events, done=False)
    assert format_of(body) is format
    ways = [*format.read(body), *format.read(gathered), read_reply(validated(api, body, events))]
    assert [said(way) for way in ways] == [expected] * 3
    assert format.usage(body) == format.usage(gathered) == Usage(7, 3, 1)


@every_api
@pytest.mark.parametrize(
    "reply", [Reply("Lima"), Reply("It is", "length"), Reply(None, "tool_calls", calls=(WEATHER,))]
)
def test_a_replacement_is_valid_and_keeps_nothing_of_the_answer(api, reply):
    format = FORMATS[api]
    original = body_of(api, choice("Quito", reasoning_content="Quito")) | {"output_text": "Quito"}
    body = format.replaced(original, reply)
    events = format.events(body)
    validated(api, body, events)
    assert "Quito" not in json.dumps([body, events])
    for found in (*format.read(body), *format.read(format.gather(events, False))):
        assert (found.text, found.calls) == (reply.text, reply.calls)


@every_api
@pytest.mark.parametrize("stream", [False, True])
def test_a_withheld_structured_reply_is_a_refusal_that_parse_understands(api, stream):
    format = FORMATS[api]
    body = format.replaced(body_of(api, '{"name": "Quito"}'), "Not sure.", refusal=True)
    validated(api, body, format.events(body))
    data = b"".join(map(format.encode, format.events(body))) + format.end
    reply = Response(data, headers={"content-type": "text/event-stream"})
    raw = Response(json.dumps(body).encode())
    asked = {"model": "m", "messages": [{"role": "user", "content": "Q"}]}
    with Endpoint(lambda request: reply if stream else raw) as server:
        client = openai.OpenAI(base_url=server.url, api_key="k")
        other = anthropic.Anthropic(base_url=server.url.removesuffix("/v1"), api_key="k")
        route, final, request = {
            "chat": (client.chat.completions, "completion", {**asked, "response_format": City}),
            "responses": (
                client.responses,
                "response",
                {"model": "m", "input": "Q", "text_format": City},
            ),
            "messages": (
                other.messages,
                "message",
                {**asked, "max_tokens": 9, "output_format": City},
            ),
        }[api]
        if stream:
            with route.stream(**request) as events:
                parsed = getattr(events, f"get_final_{final}")()
        else:
            parsed = route.parse(**request)
    assert "Not sure." in parsed.model_dump_json(warnings=False)
    assert read_reply(parsed).finish_reason == "refusal"
    asks = format.request(server.requests[0].body)
    assert asks.structured and list(asks.schema["properties"]) == ["name"]


@every_api
def test_only_closing_events_wait_and_they_get_the_score(api):
    format, tail = FORMATS[api], Tail(FORMATS[api])
    events = STREAMS[api](body_of(api, "It is Lima"))
    passed = [item for event in [*events, {}] for item in tail.add(event, event)]
    assert passed + tail.held == events
    assert 1 <= len(tail.held) <= 2 and tail.held == tail.closing
    assert format.scored(tail.closing, tail.body(), 0.5)[-1]["semuq"] == 0.5


@every_api
def test_a_stream_that_stops_short_has_failed(api):
    format = FORMATS[api]
    events = [e for e in STREAMS[api](body_of(api, "It is Lima")) if not format.is_closing(e)]
    body = format.gather(events, False)
    assert [reply.finish_reason for reply in format.read(body)] == ["error"]
    assert format.scored([], body, 0.5)[-1]["semuq"] == 0.5


@pytest.mark.parametrize(
    ("item", "text"),
    [
        (choice([{"type": "output_text", "text": "Quito"}]), "Quito"),
        (choice(["Qui", {"type": "text", "text": "to"}]), "Quito"),
        (choice({"text": "Quito"}), "Quito"),
        ({"text": "Quito", "finish_reason": "stop"}, "Quito"),
        (choice([{"type": "text", "text": "Lima"}, {"type": "html", "html": "Quito"}]), None),
        (choice([{"type": "text", "text": {"value": "Quito"}}]), None),
        (choice(5), None),
        ({"message": "Quito", "finish_reason": "stop"}, None),
        ("Quito", None),
    ],
)
def test_content_is_read_whole_or_is_unreadable(item, text):
    piece = item
    if isinstance(item, dict):
        piece = {"delta" if name == "message" else name: value for name, value in item.items()}
    [whole] = CHAT.read({"choices": [item]})
    [streamed] = CHAT.read(CHAT.gather([{"choices": [piece]}], done=True))
    assert whole.text == text and streamed.text in (text, "Quito")
    assert {whole.finish_reason, streamed.finish_reason} <= {
        "stop",
        "stop" if text else "unreadable",
    }
    assert whole.finish_reason == ("stop" if text else "unreadable")


@every_api
@pytest.mark.parametrize(
    "stray", [b"data: Quito\n\n", b"Quito\n\n", b'data: {"delta": "Quito"}\n\n']
)
def test_a_stream_with_words_in_a_foreign_event_is_unreadable(api, stray):
    first, *rest = STREAMS[api](body_of(api, "Lima"))
    [event] = EventParser().feed(stray)
    [reply] = FORMATS[api].read(FORMATS[api].gather([first, event.data, *rest], True))
    assert reply.finish_reason == "unreadable"


def test_a_response_must_end_with_what_it_streamed():
    events = apis.response_events(body_of("responses", "Quito"))
    events[-1]["response"] = body_of("responses", "Lima")
    assert RESPONSES.read(RESPONSES.gather(events, False))[0].finish_reason == "unreadable"


def test_calls_in_pieces_are_joined():
    def piece(index, **function):
        made = {"index": index, "function": function} | (
            {"id": f"c{index}"} if "name" in function else {}
        )
        return {"choices": [{"delta": {"tool_calls": [made]}}]}

    events = [piece(0, name="a"), piece(1, name="b", arguments="{"), piece(0, arguments="[1")]
    events += [piece(1, arguments="}"), piece(0, arguments="]")]
    [reply] = CHAT.read(CHAT.gather(events, done=True))
    assert reply.calls == (ToolCall("a", "[1]"), ToolCall("b", "{}"))


@pytest.mark.parametrize(
    ("ending", "read"),
    {
        "abort": "error",
        "insufficient_system_resource": "error",
        "never_heard_of": "error",
        "model_length": "length",
        "MAX_TOKENS": "length",
        "tool_use": "tool_calls",
        "end_turn": "stop",
        "eos": "stop",
        None: None,
    }.items(),
)
def test_endings(ending, read):
    reply = read_reply(choice("The capital is", ending))
    assert (reply.finish_reason, bool(reply.text)) == (read, read in ("length", "stop", None))


def test_gemini():
    parts = [{"text": "Cusco?", "thought": True}, {"text": "Li"}, {"text": "ma"}]
    calls = [
        {"function_call": {"name": "weather", "args": {"city": "Lima", "days": 2}}, "text": None}
    ]
    candidates = [
        {"content": {"parts": parts}, "finishReason": "STOP"},
        {"finishReason": "SAFETY"},
        {"content": {"parts": calls}, "finish_reason": "STOP"},
    ]
    body = {"candidates": candidates, "usageMetadata": {"promptTokenCount": -1}}
    assert [said(reply)[:3] for reply in format_of(body).read(body)] == [
        ("Lima", "stop", ()),
        (None, "content_filter", ()),
        (None, "tool_calls", (WEATHER,)),
    ]
    assert (read_reply(candidates[0]).text, GEMINI.usage(body)) == ("Lima", Usage(0, 0, 1))
    asked = GEMINI.request({"contents": [{"parts": [{"text": "Q"}]}]})
    assert asked.messages == [{"role": "user", "content": "Q"}]


@pytest.mark.parametrize(
    "value",
    [5, ["Lima"], {}, {"title": "A", "content": "B"}, {"message": "hi"}, {"choices": ["A", "B"]}],
)
def test_other_data_is_no_reply(value):
    with pytest.raises(TypeError):
        read_reply(value)


CHAT_HISTORY = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Weather in Lima?"},
    call("weather", "", city="Lima")["message"],
    {"role": "tool", "tool_call_id": "call_1", "content": "18 degrees"},
]


@every_api
def test_a_chat_survives_each_apis_request(api):
    format = FORMATS[api]
    assert format.request(format.prompt(CHAT_HISTORY)).messages == CHAT_HISTORY


@pytest.mark.parametrize(
    ("format", "fields", "acts"),
    [
        (RESPONSES, {"tools": [{"type": "mcp"}]}, True),
        (RESPONSES, {"tools": [{"type": "code_interpreter"}]}, True),
        (RESPONSES, {"tools": [{"type": "computer_use_preview"}]}, True),
        (RESPONSES, {"tools": [{"type": "invented_later"}]}, True),
        (RESPONSES, {"tools": [{"type": "web_search"}, {"type": "function", "name": "f"}]}, False),
        (MESSAGES, {"mcp_servers": [{"name": "a"}]}, True),
        (MESSAGES, {"tools": [{"type": "code_execution_20250825"}]}, True),
        (MESSAGES, {"tools": [{"name": "f", "input_schema": {"type": "object"}}]}, False),
        (CHAT, {"tools": [{"type": "function", "function": {"name": "f"}}]}, False),
    ],
)
def test_tools_that_may_act(format, fields, acts):
    request = format.request(fields)
    assert (request.acts, list(request.tools)) == (acts, [] if acts else ["f"])


def test_documents_are_shown_but_are_not_the_question():
    document = {"type": "document", "source": {"type": "text", "data": "Lima is the capital."}}
    turn = {"role": "user", "content": [document, {"type": "text", "text": "Capital?"}]}
    request = MESSAGES.request({"messages": [turn]})
    assert [m["content"] for m in request.messages] == ["Lima is the capital.", "Capital?"]
    assert not request.sees_more
    assert RESPONSES.request({"input": "And?", "previous_response_id": "r"}).sees_more


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_logprobs_are_asked_for_read_and_taken_out_again(api):
    format = FORMATS[api]
    asking = format.with_logprobs({"model": "m"})
    assert "logprobs" in json.dumps(asking) and format.with_logprobs(asking) == asking
    body = body_of(api, choice("Lima", tokens=[("Li", -0.5), ("ma", -0.25)]))
    [reply] = format.read(body)
    assert [(token.text, token.logprob) for token in reply.tokens] == [("Li", -0.5), ("ma", -0.25)]
    assert "-0.5" not in json.dumps(list(map(format.without_logprobs, [body, *STREAMS[api](body)])))


@settings(max_examples=30)
@given(st.sampled_from([b"\n", b"\r", b"\r\n"]), st.lists(st.integers(1, 9), min_size=1))
def test_events_are_found_wherever_the_bytes_are_cut(ending, sizes):
    data = b': ping\n\nevent: a\ndata: {"a":\ndata: 1}\n\ndata:[DONE]\n\n'.replace(b"\n", ending)
    parser, events, at = EventParser(), [], 0
    while at < len(data):
        events += parser.feed(data[at : (at := at + sizes[at % len(sizes)])])
    events += parser.close()
    assert [(e.data, e.done) for e in events] == [({}, False), ({"a": 1}, False), ({}, True)]
    assert data.startswith(b"".join(event.raw for event in events))


KEYS = "message content logprobs logprob bytes delta type finish_reason choices index error text "
KEYS += "output response item status stop_reason content_block tool_calls function call_id usage "
KEYS += "messages input role tools candidates parts top_logprobs id"
WORDS = "message text response response.completed response.output_text.delta function_call user "
WORDS += "message_start message_delta content_block_start content_block_delta tool_use stop"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
)


def with_one_value_changed(value, path, new):
    if not (path and value and isinstance(value, dict | list)):
        return new
    changed = value.copy()
    key = list(value)[path[0] % len(value)] if isinstance(value, dict) else path[0] % len(value)
    changed[key] = with_one_value_changed(value[key], path[1:], new)
    return changed


@every_api
@settings(max_examples=40)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=7), JSON)
def test_no_damage_crashes_a_reader(api, path, new):
    format = FORMATS[api]
    body = body_of(api, call("weather", "Hm.", city="Lima"))
    events = with_one_value_changed(STREAMS[api](body), path, new)
    tail = Tail(format)
    for event in events:
        tail.add(event if isinstance(event, dict) else {}, None)
    for damaged in (with_one_value_changed(body, path, new), tail.body()):
        assert all(isinstance(reply.text, str | None) for reply in format.read(damaged))
        assert format.usage(damaged).prompt_tokens >= 0
        assert format.events(format.replaced(format.without_logprobs(damaged), "Lima"))
        assert format.scored(tail.closing, damaged, 0.5)
    asked = format.request(with_one_value_changed(format.prompt(CHAT_HISTORY), path, new))
    assert all("role" in message for message in asked.messages)
