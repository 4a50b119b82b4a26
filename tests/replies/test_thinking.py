import pytest

from semuq._replies import read_reply


@pytest.mark.parametrize(
    "text",
    [
        "<think>Cusco?</think>Lima",
        "\n<THINK>\nCusco?\n</THINK>\n\nLima\n",
        "Cusco? No.\n</think>\n\nLima",
        "maybe cusco </think>\nLima",
        'He said "Cusco. No.</think>Lima',
        "<think></think>Lima",
        "A fence starts with ```.\n</think>Lima",
        "<think>a</think><think>b</think> Lima",
        "<think>I could write `</think>` or ``` here.</think>Lima",
        "Sure. <thinking>Cusco?</thinking> Lima",
        "[THINK]Cusco?[/THINK]Lima",
        "◁think▷Cusco?◁/think▷Lima",
        "<seed:think>Cusco?</seed:think>Lima",
        "<think>Cusco?</think>\n<answer>\nLima\n</answer>",
        "<|begin_of_thought|>Hm<|end_of_thought|><|begin_of_solution|>Lima<|end_of_solution|>",
        "<|START_THINKING|>Hm<|END_THINKING|><|START_RESPONSE|>Lima<|END_RESPONSE|>",
        "<|channel>thought\nCusco?<channel|>Lima",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Lima",
        "<|channel|>final<|message|>Lima<|return|>",
        "analysisCusco? No.assistantfinalLima",
    ],
)
def test_thinking_is_left_out_and_the_answers_place_is_known(text):
    reply = read_reply(text)
    assert (reply.text, reply.after_thought) == ("Lima", True)
    assert text[reply.start :].startswith("Lima")


@pytest.mark.parametrize(
    "text",
    ["<think>Cusco, or", " [think] Cusco", "<|channel|>analysis<|message|>Hm", "a</think><think>b"],
)
def test_thinking_that_never_ends_is_no_answer(text):
    assert read_reply(text).ran_out


MENTIONS = [
    "R1 wraps its reasoning in <think> and </think> tags.",
    "Everything up to </think> is dropped.",
    "The closing tag is </think>",
    "Cut at `</think>`.",
    "Write <think>your steps</think> and then the answer.",
    "<think> tags hold the reasoning, and </think> ends it.",
    "```python\nanswer = reply.split('x</think>y')[-1]\n```",
    'print(re.sub(r"<think>.*?</think>", "", reply))',
    '{"raw": "<think>a</think>B"}',
    "<diary><thought>Tea</thought>\n</diary>",
    "Use [THINK] and [/THINK] with Magistral.",
    "  <b>Lima</b> ",
]


@pytest.mark.parametrize("text", MENTIONS)
def test_code_or_prose_that_only_mentions_a_marker_stays_whole(text):
    assert read_reply(text).text == text
    assert read_reply(f"<think>Hm.</think>\n{text}").text == text.strip()
