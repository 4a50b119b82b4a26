"""A real llama-server, and a real model in this process."""

import json

import httpx2
import pytest

import semuq
from semuq._replies import FORMATS
from semuq._sampling.base import Sampling
from semuq._sampling.connect import connect
from semuq._transport.http import read_response
from semuq._transport.tasks import run as wait_for
from support.cli import run
from support.llama import MODEL, NAME
from support.needs import need

pytestmark = pytest.mark.slow
QUESTION = "What is the capital of France?"


def test_llama_server_with_more_samples_than_slots(llama_server):
    answer = semuq.ask(QUESTION, base_url=llama_server, n=6, max_tokens=10, logprobs=True)
    assert "Paris" in answer.answer
    assert answer.n_samples == 6 and answer.uncertainty is not None
    assert answer.sampling["model"] == NAME
    assert all(0 < len(tokens) <= 10 for tokens in answer.sample_logprobs)


@pytest.mark.parametrize("api", FORMATS)
def test_llama_server_in_each_api_whole_and_streamed(llama_server, api):
    answer = semuq.ask(QUESTION, base_url=llama_server, api=api, n=2, max_tokens=9)
    assert "Paris" in answer.answer and answer.n_samples == 2
    format = FORMATS[api]
    prompt = format.prompt([{"role": "user", "content": QUESTION}])
    request = format.sample(prompt, {"max_tokens": 9, "temperature": 0, "stream": True})
    reply = httpx2.post(f"{llama_server}/{format.path}", json=request, timeout=120)
    [streamed] = format.read(read_response(reply, format.path).body)
    assert "Paris" in streamed.text and answer.usage.prompt_tokens > 0


def test_llama_server_samples_a_file_that_score_reads(llama_server, tmp_path):
    source, out = tmp_path / "questions.csv", tmp_path / "samples.parquet"
    source.write_text(f"question\n{QUESTION}\nInvent a word.\n")
    options = ["--base-url", llama_server, "-n", 3, "--max-tokens", 8, "--seed", 1]
    assert run("sample", source, *options, "-o", out).returncode == 0
    rows = [json.loads(line) for line in run("score", out).stdout.splitlines()]
    assert [row["n_samples"] for row in rows] == [3, 3]
    assert len(set(rows[1]["samples"])) > 1


def test_with_no_endpoint_the_local_model_answers_with_a_notice():
    need("torch")
    done = run("ask", QUESTION, "-n", 3, "--max-tokens", 10, "--json")
    row = json.loads(done.stdout)
    assert "Paris" in row["answer"] and len(row["samples"]) == 3
    assert done.stderr.startswith("No endpoint is set") and done.stderr.count("\n") == 1


@pytest.fixture(scope="module")
def draw():
    need("torch")
    sampler = connect(model=f"hf:{MODEL}")
    return lambda n, prompt=QUESTION, **more: wait_for(sampler.draw(prompt, n, Sampling(**more)))


def test_the_greedy_answer_and_its_logprobs_are_those_of_generate(draw):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    inputs = tokenizer.apply_chat_template(
        [{"role": "user", "content": QUESTION}], add_generation_prompt=True, return_tensors="pt"
    )
    theirs = model.generate(
        **inputs,
        do_sample=False,
        max_new_tokens=9,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = theirs.sequences[0, inputs["input_ids"].shape[1] :]
    expected = torch.cat(theirs.logits).log_softmax(-1)[range(len(tokens)), tokens]
    (reply,) = draw(1, temperature=0, max_tokens=9, logprobs=True).replies
    assert reply.text == tokenizer.decode(tokens, skip_special_tokens=True).strip()
    assert reply.logprobs == pytest.approx(expected.tolist(), abs=1e-3)
    assert "".join(token.text for token in reply.tokens).strip() == reply.text
    assert all(token.top[0] == token.logprob > token.top[4] for token in reply.tokens)


def test_a_sample_is_the_same_alone_and_in_a_batch_that_shrinks(draw):
    settings = {"prompt": "Say hello.", "max_tokens": 14, "logprobs": True}
    batch = draw(5, seed=0, **settings).replies
    lengths = [len(reply.logprobs) for reply in batch]
    assert len(set(lengths)) > 1
    longest = lengths.index(max(lengths), 1)
    (alone,) = draw(1, seed=longest, **settings).replies
    assert alone.text == batch[longest].text
    assert alone.logprobs == pytest.approx(batch[longest].logprobs, abs=1e-3)


def test_top_p_keeps_the_likeliest_tokens_in_proportion():
    need("torch")
    import torch

    from semuq._sampling.backends.generation import _pick

    logprobs, random = torch.tensor([0.1, 0.6, 0.0, 0.3]).log(), torch.Generator().manual_seed(0)
    picks = [_pick(logprobs, Sampling(top_p=0.8), random) for _ in range(2000)]
    assert set(picks) == {1, 3}
    assert picks.count(1) / 2000 == pytest.approx(2 / 3, abs=0.03)


def test_a_prompt_past_the_window_fails_alone(draw):
    assert "the model takes 8192" in draw(2, prompt="word " * 9000).error


def test_a_model_that_cannot_generate_is_named():
    need("torch")
    with pytest.raises(semuq.ModelError, match="cannot"):
        semuq.ask(QUESTION, model="hf:sentence-transformers/all-MiniLM-L6-v2", max_tokens=3)
