"""One row a sample, and providers' files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semuq
from semuq import InputError
from semuq._support import MAX_SAMPLES
from support import endpoint
from support.tables import fields, records


def samples_of(source, **options):
    return [row["samples"] for row in fields(source, **options)]


@given(st.permutations([(q, n) for q in range(4) for n in range(q + 1)]))
def test_rows_of_a_question_join_in_any_order(pairs):
    rows = [{"id": q, "prompt": "same", "response": f"answer {n}"} for q, n in pairs]
    expected = {q: [f"answer {n}" for other, n in pairs if other == q] for q, _ in pairs}
    assert [(row["id"], row["samples"]) for row in fields(rows)] == list(expected.items())


@pytest.mark.parametrize(
    "table",
    [
        "question,sample\nQ,Lima\nQ ,Cusco",
        "question,sample\nPer\u00fa?,Lima\nPeru\u0301?,Cusco",
        "id,question,text\n1,Q,Lima\n2,Q,Cusco",
        "id,sample,response\n1,0,Lima\n1,1,Cusco",
        "id,answer,response\n1,Lima,Lima\n1,Lima,Cusco",
        "id,response,sample\n1,Lima,Lima\n1,Lima,Cusco",
        "id,text,answer\n1,A passage,Lima\n1,A passage,Cusco",
    ],
)
def test_the_samples_are_the_column_that_differs(save, table):
    assert samples_of(save("a.csv", table)) == [["Lima", "Cusco"]]


@pytest.mark.parametrize(
    "other", ["answer\n1,Lima,Lima\n1,Cusco,Lima", "sample\n1,Lima,0\n1,Cusco,1"]
)
def test_a_repeated_answer_or_a_counter_is_never_taken_for_samples(save, other):
    path = save("a.csv", f"id,drawn,{other}")
    with pytest.raises(InputError, match=r"differ in 'drawn'; .* --column sample=NAME"):
        records(path)
    assert samples_of(path, sample="drawn") == [["Lima", "Cusco"]]


def test_verl_rollouts_keep_steps_apart_and_lose_no_column():
    rows = [
        {"input": "2 + 2?", "output": text, "gts": "4", "score": int(text == "4"), "step": step}
        for step, text in [(1, "4"), (2, "4"), (1, "5"), (2, "4")]
    ]
    first, second = records(rows)
    assert first.fields == {"question": "2 + 2?", "samples": ["4", "5"], "gold": ["4"]}
    assert (first.original["step"], first.original["score_per_sample"]) == (1, [1, 0])
    assert (second.original["step"], second.original["score_per_sample"]) == (2, [1, 1])


def test_log_probabilities_follow_their_samples(save):
    path = save("a.csv", 'id,sample,sample_logprobs\n1,a,"[-1, -2]"\n1,b,\n')
    assert fields(path)[0]["sample_logprobs"] == [[-1, -2], None]


def test_rows_that_cannot_be_joined_say_why(save):
    table = "id,question,sample\n1,A,x\n1,B,y\n,,z\n" + "2,C,w\n" * (2 * MAX_SAMPLES + 1)
    differing, orphan, too_many = records(save("a.csv", table))
    assert "differ in their question" in differing.error
    assert (orphan.place, "has no id" in orphan.error) == ("line 4", True)
    assert "limit of 2,048" in too_many.error


def test_uqlm_export(save):
    table = (
        ",prompt,response,sampled_responses,cosine_sim\n"
        '0,Capital?,Oslo,"[\'Oslo\', ""it\'s Oslo"", \'Unable to get response\']",0.9\n'
    )
    expected = {"question": "Capital?", "answer": "Oslo", "samples": ["Oslo", "it's Oslo", None]}
    assert fields(save("a.csv", table)) == [expected]


def choice(text, ending="stop", **more):
    return {"message": {"role": "assistant", "content": text}, "finish_reason": ending, **more}


def completion(*choices):
    return {"id": "chatcmpl-1", "object": "chat.completion", "model": "m", "choices": [*choices]}


def test_openai_completion():
    logprobs = {"content": [{"token": "Lima", "logprob": -0.5}]}
    reply = completion(
        choice("Lima", logprobs=logprobs),
        choice("<think>Or Cusco?</think>Lima"),
        choice(None),
        choice("The capital of", "length"),
    )
    [row] = fields([reply])
    assert row["samples"] == [
        "Lima",
        "Lima",
        None,
        None,
    ]  # a cut reply may be this model's thinking
    assert row["sample_logprobs"] == [[-0.5], None, None, None]


@pytest.mark.parametrize(
    "last", [("It is Cus", "length"), ("<think>Hm", "length"), ("No", "content_filter"), (None,)]
)
def test_the_same_replies_score_the_same_live_and_stored(last):
    choices = [choice("Lima"), choice("Lima"), choice(*last)]

    def script(request):
        return endpoint.completion(choices) if request.n == 3 else "Lima"

    with endpoint.Endpoint(script) as server:
        live = semuq.ask("Capital of Peru?", base_url=server.url, n=3)
    row = {"question": "Capital of Peru?", "answer": "Lima"}
    for stored in (row | {"response": completion(*choices)}, row | {"samples": choices}):
        [result] = semuq.Scorer().score_many(semuq.read_rows([stored]))
        assert (result.uncertainty, set(result.flags)) == (live.uncertainty, set(live.flags))


def test_completions_stored_beside_their_prompt_join_on_it():
    rows = [{"prompt": "Peru?", "response": completion(choice(t))} for t in ("Lima", "Cusco")]
    assert fields(rows) == [{"question": "Peru?", "samples": ["Lima", "Cusco"]}]


def test_openai_batch_joins_requests_replies_and_failures_by_id():
    def request(name):
        messages = [{"role": "user", "content": f"About {name}?"}]
        return {"custom_id": name, "method": "POST", "body": {"messages": messages}}

    def line(name, status=None, body=None, error=None):
        response = status and {"status_code": status, "body": body}
        return {"id": "batch_req_1", "custom_id": name, "response": response, "error": error}

    a, b, c = records(
        [
            *map(request, "abc"),
            line("c", 429, {"error": {"message": "Slow down"}}),
            line("a", 200, completion(choice("A1"), choice("A2"))),
            line("b", error={"code": "batch_expired", "message": "Too late"}),
        ]
    )
    assert a.fields == {
        "id": "a",
        "question": request("a")["body"]["messages"],
        "samples": ["A1", "A2"],
    }
    assert (b.place, b.error) == ("row 6", "the request failed: Too late")
    assert (c.original["id"], c.error) == ("c", "the request failed: Slow down")


def test_anthropic_batch_needs_to_be_told_how_ids_group():
    def line(name, text, ending="end_turn"):
        blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]
        message = {"role": "assistant", "content": blocks, "stop_reason": ending}
        return {"custom_id": name, "result": {"type": "succeeded", "message": message}}

    lines = [
        line("q7-1", "Lima"),
        line("q8-0", "Oslo"),
        {"custom_id": "q7-2", "result": {"type": "expired"}},
        line("q7-0", "Cusco"),
        line("q8-1", "The capital", "max_tokens"),
        line("q8-2", "No", "refusal"),
    ]
    with pytest.raises(InputError, match="--id-pattern"):
        records(lines)
    first, second = fields(lines, id_pattern=r"(.+)-\d+")
    assert (first["id"], first["samples"]) == ("q7", ["Lima", None, "Cusco"])
    assert first["sampling"] == {"error": "the request failed: expired"}
    assert (second["samples"][::2], second["sampling"]["flags"]) == (
        ["Oslo", None],
        ["cut_off", "filtered"],
    )


def test_a_multiple_choice_question_is_not_a_completion():
    assert samples_of([{"choices": ["A", "B"], "samples": ["A", "A"]}]) == [["A", "A"]]


def test_vllm_outputs():
    outputs = [{"text": "Lima", "finish_reason": "stop"}, {"text": "Cu", "finish_reason": "length"}]
    assert samples_of([{"prompt": "Peru?", "outputs": outputs}]) == [["Lima", "Cu"]]


def test_thousands_of_questions_whose_rows_lie_far_apart():
    rows = [{"id": q, "sample": f"{q} {word}"} for word in "ab" for q in range(5000)]
    assert samples_of(rows) == [[f"{q} a", f"{q} b"] for q in range(5000)]
