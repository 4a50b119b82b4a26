import subprocess
import sys

import pytest

from support.endpoint import completion
from support.needs import need
from support.serving import proxying, serving

pytestmark = pytest.mark.slow

PASSAGES = (
    "Answer from these passages.\n"
    "[1] The Harbour Bridge opened in 1932.\n[2] The Harbour Tunnel opened in 1992."
)


@pytest.mark.parametrize("stream", [False, True])
def test_the_openai_client_gets_a_score_from_llama_server(llama_server, stream):
    messages = [
        {"role": "system", "content": PASSAGES},
        {"role": "user", "content": "When did the Harbour Bridge open?"},
    ]
    request = {"model": "smollm2", "messages": messages, "temperature": 0, "max_tokens": 16}
    # Five samples are more than the server's four slots allow in one call.
    with serving(upstream=llama_server, n=5) as client:
        assert [model.id for model in client.llm.models.list()] == ["smollm2"]
        text, verdict = client.said(stream, **request, extra_query={"explain": "true"})
    assert "1932" in text
    assert verdict["answer"] == text.strip()
    assert 0 <= verdict["uncertainty"] <= 1
    assert len(verdict["samples"]) == 5
    assert verdict["usage"]["completion_tokens"] > 0


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_document(tmp_path):
    need("schemathesis")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with proxying(lambda request: completion(["Lima"] * 2), n=2) as (client, _):
        line = [sys.executable, "-m", "schemathesis.cli", "run", f"{client.url}/openapi.json"]
        line += ["--checks", checks, "--max-examples", "50", "--seed", "1", "--no-color"]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 5" in done.stdout
