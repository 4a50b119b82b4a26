import subprocess
import sys

import pytest

from semuq import Scorer
from support.callers import CHAT, MESSAGES, RESPONSES, both_ways, each_api
from support.endpoint import completion
from support.needs import need
from support.serving import proxying, serving

pytestmark = pytest.mark.slow

PASSAGES = (
    "Answer from these passages.\n"
    "[1] The Harbour Bridge opened in 1932.\n[2] The Harbour Tunnel opened in 1992."
)
ASKED = [{"role": "user", "content": "When did the Harbour Bridge open?"}]
REQUESTS = {
    CHAT: {"messages": [{"role": "system", "content": PASSAGES}, *ASKED], "max_tokens": 16},
    RESPONSES: {"instructions": PASSAGES, "input": ASKED, "max_output_tokens": 16},
    MESSAGES: {"system": PASSAGES, "messages": ASKED, "max_tokens": 16},
}
GREEDY = {"model": "smollm2", "extra_body": {"temperature": 0}, "extra_query": {"explain": "true"}}


def verdict_of(api, client, stream):
    """Not through the clients' stream helpers, which cannot read all of llama-server's events."""
    reply = api.route(client).create(stream=stream, **REQUESTS[api], **GREEDY)
    return (list(reply)[-1] if stream else reply).semuq


@each_api
def test_the_providers_clients_get_a_score_from_llama_server(llama_server, api):
    # For a chat, five samples are more than the server's four slots allow in one call.
    n = 5 if api is CHAT else 2
    with serving(upstream=llama_server, n=n, sample_timeout=300) as client:
        assert [model.id for model in client.llm.models.list()] == ["smollm2"]
        for stream in (False, True):
            verdict = verdict_of(api, client, stream)
            assert "1932" in verdict["answer"]
            assert 0 <= verdict["uncertainty"] <= 1
            assert len(verdict["samples"]) == n
            assert verdict["usage"]["completion_tokens"] > 0


@both_ways
def test_logprob_reads_llama_servers_log_probabilities(llama_server, stream):
    with serving(Scorer("logprob"), upstream=llama_server) as client:
        assert 0 < verdict_of(CHAT, client, stream)["uncertainty"] < 1


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_document(tmp_path):
    need("schemathesis")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with proxying(lambda request: completion(["Lima"] * 2), n=2) as (client, _):
        line = [sys.executable, "-m", "schemathesis.cli", "run", f"{client.url}/openapi.json"]
        line += ["--checks", checks, "--max-examples", "20", "--seed", "1", "--no-color"]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 13" in done.stdout
