"""Other programs' logs, and rows for methods that need no samples."""

import json

import pytest

import semuq
from support import endpoint
from support.tables import fields, jsonl, records

PATTERN = r"(.+)-\d+"
LOGS = {
    "lm-eval": (["lm-eval-samples.jsonl"], None),
    "Inspect": (["inspect-log.json"], None),
    "promptfoo": (["promptfoo-output.json"], None),
    "Gemini": (["gemini-output.jsonl"], PATTERN),
    "Gemini with requests": (["gemini-requests.jsonl", "gemini-output.jsonl"], PATTERN),
    "Responses": (["openai-responses-output.jsonl"], PATTERN),
    "Responses with requests": (
        ["openai-responses-output.jsonl", "openai-responses-requests.jsonl"],
        PATTERN,
    ),
}


@pytest.mark.parametrize("log", LOGS)
def test_each_log_gives_its_two_questions(shared, save, log):
    names, pattern = LOGS[log]
    text = "".join((shared / "data/cases/files" / name).read_text() for name in names)
    peru, norway = rows = fields(save(names[0], text), id_pattern=pattern)
    assert peru["samples"] == ["Lima", "Lima", "Cusco"]
    assert norway["samples"] == ["Oslo", "Oslo", None]
    assert ("Capital of Peru?" in peru.get("question", "")) == (log not in ("Gemini", "Responses"))
    first, second = semuq.Scorer("match@1").score_many(rows)
    assert (first.uncertainty, second.uncertainty) == (pytest.approx(0.66, abs=0.005), 0)
    assert "missing_samples" in second.flags


def inspect_log(model, *texts):
    def epoch(number, text):
        choice = {"message": {"role": "assistant", "content": text}, "stop_reason": "stop"}
        output = {"model": model, "choices": [choice]}
        return {"id": 1, "epoch": number, "input": "Peru?", "target": ["Lima"], "output": output}

    return {"eval": {"task": "t", "model": model}, "samples": [*map(epoch, range(9), texts)]}


def test_the_logs_of_two_models_stay_apart(save, tmp_path):
    save("a.json", json.dumps(inspect_log("a", "Lima", "Lima"), indent=1))
    save("b.json", json.dumps(inspect_log("b", "Cusco", "Lima")))
    assert [(row["samples"], row["gold"]) for row in fields(tmp_path)] == [
        (["Lima", "Lima"], ["Lima"]),
        (["Cusco", "Lima"], ["Lima"]),
    ]


def test_promptfoo_keeps_providers_apart_and_reads_calls_and_objects():
    def test(provider, output):
        return {"promptIdx": provider, "prompt": {"raw": "Q"}, "response": {"output": output}}

    call = {"type": "function", "function": {"name": "f", "arguments": "{}"}}
    results = [test(0, {"n": 1}), test(1, [call]), test(0, {"n": 2}), test(1, "No.")]
    objects, calls = fields([{"results": {"results": results}}])
    assert objects["samples"] == ['{"n": 1}', '{"n": 2}']
    assert (calls["samples"][0]["tool_calls"], calls["samples"][1]) == ([call], "No.")


def test_likelihoods_of_choices_are_not_samples():
    line = {"doc_id": 0, "arguments": [["Q", " a"]], "resps": [[["-1.5", "False"]]] * 2}
    with pytest.raises(semuq.InputError, match="likelihoods of choices"):
        records([line])


def test_a_users_own_key_or_request_is_no_batch():
    row = {"key": "a", "request": {"prompt": "Q"}, "status": "ok", "s1": "x", "s2": "y"}
    assert fields([row]) == [{"samples": ["x", "y"]}]


PASSAGES = ["Lima is the capital.", "It lies on the coast."]
RAG = {"question": "Peru?", "context": PASSAGES, "answer": "Lima", "gold": ["Lima"]}
TOOLS = {
    "Ragas": {"user_input": "Peru?", "retrieved_contexts": PASSAGES, "response": "Lima"}
    | {"reference": "Lima", "reference_contexts": ["Other."]},
    "older Ragas": {"question": "Peru?", "contexts": PASSAGES, "answer": "Lima"}
    | {"ground_truth": "Lima"},
    "DeepEval": {"input": "Peru?", "actual_output": "Lima", "expected_output": "Lima"}
    | {"context": ["The ideal passage."], "retrieval_context": PASSAGES},
    "DeepEval without retrieval": {"input": "Peru?", "actualOutput": "Lima"}
    | {"expectedOutput": "Lima", "context": PASSAGES, "retrievalContext": None},
}


@pytest.mark.parametrize("tool", TOOLS)
def test_rag_rows_need_no_options(save, tool):
    assert list(semuq.read_rows(save("a.jsonl", jsonl([TOOLS[tool]])))) == [RAG]
    twice = save("b.json", json.dumps({"testCases": [TOOLS[tool]] * 2}))
    assert list(semuq.read_rows(twice, method="gnll")) == [RAG, RAG]


def test_deepevals_names_yield_to_the_usual_ones():
    row = {"samples": [], "response": "a", "actual_output": "b", "reference": "c"}
    assert fields([row | {"expected_output": "d"}]) == [
        {"answer": "a", "samples": [], "gold": ["c"]}
    ]


def test_single_answers_are_refused_for_a_method_that_needs_samples():
    with pytest.raises(semuq.InputError, match=r"one answer for each question.*--method ground"):
        list(semuq.read_rows([RAG], method="match"))


@pytest.mark.parametrize("method", [None, "gnll"])
@pytest.mark.parametrize("shape", ["alone", "response", "answer", "batch"])
def test_one_completion_is_the_answer_with_its_tokens(shape, method):
    reply = endpoint.completion(
        [endpoint.choice("Lima", tokens=[("Li", -0.5), ("ma", -0.25)])]
    ).body
    rows = {
        "alone": [reply],
        "response": [{"prompt": "Peru?", "response": reply}],
        "answer": [{"samples": [], "answer": reply}],
        "batch": [
            {"custom_id": "a", "body": {"messages": [{"role": "user", "content": "Peru?"}]}},
            {"custom_id": "a", "response": {"status_code": 200, "body": reply}},
        ],
    }[shape]
    [row] = semuq.read_rows(rows, method=method)
    assert (row["answer"], row["answer_logprobs"]) == ("Lima", [-0.5, -0.25])
    assert [token["token"] for token in row["answer_tokens"]] == ["Li", "ma"]
    expected = semuq.score(answer="Lima", answer_logprobs=[-0.5, -0.25], method="gnll")
    assert semuq.Scorer("gnll").score_many([row]) == [expected]
