"""The guardrail in a real LiteLLM proxy, which has its response cache on."""

import json
import os
import sys

import openai
import pytest

import semuq
from support.calibrated import CITIES, labelled_rows
from support.endpoint import Endpoint, call, completion
from support.llama import free_port, running
from support.needs import need

pytestmark = pytest.mark.slow

# LiteLLM would otherwise fetch each of these files when it starts.
LOCAL = ["MODEL_COST_MAP", "BLOG_POSTS", "ANTHROPIC_BETA_HEADERS", "POLICY_TEMPLATES"]
OFFLINE = {f"LITELLM_LOCAL_{name}": "True" for name in [*LOCAL, "AUTOROUTER_PRESETS"]}
KEY = "sk-0f3c9b7e51d24a68b0c7e9a1d5f48263"


def script(request):
    if request.prompt == "tool":
        return completion([call("visit", city=city) for city in CITIES[: request.n]])
    if request.prompt.startswith("sure") or request.n == 1:
        return "It is Lima"
    return completion(CITIES[: request.n])


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    need("litellm")
    folder = tmp_path_factory.mktemp("litellm")
    semuq.calibrate(labelled_rows(), risk=0.2).save(folder / "cal.json")
    hook = {"guardrail": "semuq.integrations.litellm.Guardrail", "mode": "post_call"}
    strict = {"calibration": str(folder / "cal.json"), "withhold": True}
    with Endpoint(script) as upstream:
        model = {"model": "openai/m", "api_base": upstream.url, "api_key": "none"}
        config = {
            "model_list": [{"model_name": "alias", "litellm_params": model}],
            "general_settings": {"master_key": KEY},
            "litellm_settings": {
                "telemetry": False,
                "cache": True,
                "cache_params": {"type": "local"},
            },
            "guardrails": [
                {"guardrail_name": "annotate", "litellm_params": {**hook, "n": 4}},
                {"guardrail_name": "withhold", "litellm_params": {**hook, **strict}},
                {
                    "guardrail_name": "withhold calls",
                    "litellm_params": {**hook, **strict, "withhold_tool_calls": True},
                },
            ],
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        port = free_port()
        command = [sys.executable, "-m", "uvicorn", "litellm.proxy.proxy_server:app"]
        command += ["--host", "127.0.0.1", "--port", str(port)]
        variables = {**os.environ, **OFFLINE, "CONFIG_FILE_PATH": str(folder / "config.yaml")}
        url = f"http://127.0.0.1:{port}"
        with running(command, f"{url}/health/liveliness", env=variables, cwd=folder):
            client = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0)

            def ask(prompt, guardrail, body=(), **more):
                upstream.requests.clear()
                return client.chat.completions.create(
                    model="alias",
                    messages=[{"role": "user", "content": prompt}],
                    extra_body={"guardrails": [guardrail], **dict(body)},
                    **more,
                )

            yield ask, upstream


def test_a_reply_gets_its_score_from_samples_that_skip_the_cache(proxy):
    ask, upstream = proxy
    expected = semuq.score(CITIES[:4], "torn", "It is Lima").uncertainty
    for calls in ([1, 4], [4]):  # the second reply comes from the cache, and its samples do not
        reply = ask("torn", "annotate", temperature=0, seed=1)
        assert reply.semuq["uncertainty"] == pytest.approx(expected)
        assert [request.n for request in upstream.requests] == calls
    samples = upstream.requests[-1].body
    assert samples["temperature"] == 1 and not {"seed", "metadata", "caller"} & samples.keys()


def test_samples_carry_all_that_shaped_the_answer_and_nothing_of_the_proxys(proxy):
    ask, upstream = proxy
    shaping = {"chat_template_kwargs": {"enable_thinking": False}, "guided_choice": ["Lima"]}
    ask("sure, shaped", "annotate", shaping, web_search_options={}, frequency_penalty=0.5)
    own, samples = (request.body for request in upstream.requests)
    assert shaping.items() <= own.items()
    assert samples == own | {"n": 4, "temperature": 1, "top_p": 0.95, "max_tokens": 600}


def test_a_stream_gets_its_score_on_the_last_chunk(proxy):
    ask, upstream = proxy
    chunks = list(ask("sure, streamed", "annotate", stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "It is Lima"
    assert chunks[-1].semuq["n_samples"] == 4
    assert len(upstream.requests) == 2


def test_only_a_doubtful_answer_is_withheld(proxy):
    ask, _ = proxy
    assert ask("sure", "withhold").semuq["accept"]
    assert ask("tool", "withhold").semuq["accept"] is False
    with pytest.raises(openai.BadRequestError, match="withheld"):
        ask("tool", "withhold calls")
    with pytest.raises(openai.BadRequestError, match="n must be 1"):
        ask("sure", "withhold", n=2)
    with pytest.raises(openai.BadRequestError, match="withheld"):
        ask("torn again", "withhold")
    seen = []
    with pytest.raises(openai.APIError, match="withheld"):
        seen.extend(ask("torn, streamed", "withhold", stream=True))
    assert not seen
