import asyncio

import pytest

import semuq
from support.endpoint import Endpoint, choice, completion, error
from support.needs import need

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _langchain(monkeypatch):
    need("langchain_core", "langchain_openai")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")


def chat_model(server, **options):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model="m", base_url=server.url, api_key="sk-0123456789", **options)


def test_a_cache_and_the_models_own_settings_cannot_fake_agreement():
    from langchain_core.caches import InMemoryCache

    with Endpoint(lambda request: f"city {request.number}") as server:
        cache = InMemoryCache()
        llm = chat_model(server, temperature=0, seed=1, cache=cache).bind(stop=["."], temperature=0)
        answer = semuq.ask("Q", llm, n=4)
    assert len(set(answer.samples)) == 4 and not cache._cache
    samples = [request.body for request in server.requests if request.body["temperature"] == 1]
    assert len({body["seed"] for body in samples}) == 4
    assert all(body["stop"] == ["."] and body["top_p"] == 0.95 for body in samples)
    assert (answer.sampling["model"], answer.usage.completion_tokens) == ("m", 15)


def test_refused_settings_logprobs_and_cut_replies():
    def script(request):
        if "top_p" in request.body:
            return error(400, "top_p is not supported")
        return completion([choice("Lima", "length", tokens=[("Lima", -0.5)])])

    with Endpoint(script) as server:
        answer = semuq.ask("Q", chat_model(server), n=2, logprobs=True, max_tokens=5)
    assert set(answer.flags) == {"settings_refused", "cut_off"}
    assert answer.sample_logprobs == [[-0.5], [-0.5]]


def test_an_error_does_not_show_the_key():
    with (
        Endpoint(lambda request: error(401, request.headers["authorization"])) as server,
        pytest.raises(semuq.SamplingError, match=r"Bearer \[hidden\]"),
    ):
        semuq.ask("Q", chat_model(server))


def test_a_model_without_sampling_settings_says_so():
    from langchain_core.language_models import FakeListChatModel

    answer = semuq.ask("Q", FakeListChatModel(responses=["Lima"]), n=3)
    assert answer.samples == ("Lima",) * 3
    assert answer.sampling["temperature"] is None


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_runnable_stands_in_a_chain(asynchronous):
    from langchain_core.callbacks import UsageMetadataCallbackHandler
    from langchain_core.prompts import ChatPromptTemplate

    from semuq.integrations.langchain import with_uncertainty

    prompt = ChatPromptTemplate([("system", "Be brief."), ("human", "Capital of {country}?")])
    counter = UsageMetadataCallbackHandler()
    with Endpoint() as server:
        chain = prompt | with_uncertainty(chat_model(server), n=3)
        arguments = {"country": "Peru"}, {"callbacks": [counter]}
        answer = (
            asyncio.run(chain.ainvoke(*arguments)) if asynchronous else chain.invoke(*arguments)
        )
    assert (answer.question, answer.answer, answer.n_samples) == ("Capital of Peru?", "Lima", 3)
    assert server.requests[0].body["messages"][0] == {"role": "system", "content": "Be brief."}
    assert counter.usage_metadata["scripted"]["output_tokens"] == 12
