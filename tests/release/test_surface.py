"""A program written against the first release still finds every name, argument and flag."""

import json
from pathlib import Path

import pytest
from release import surface

import semuq

RELEASED = json.loads(Path(__file__).with_name("surface-1.json").read_text())
CODES = {
    semuq.Reason: """too_few_samples invalid_row calibration_mismatch no_text embedding_failed
        no_logprobs empty_answer too_many_samples not_finite sampling_failed unfinished tool_call
        refusal not_sampled several_choices incomplete_answer scorer_unavailable no_answer""",
    semuq.Flag: """missing_samples empty_answer refused truncated unknown_tokens indistinct
        needs_more_samples cut_off filtered cached_samples settings_refused answer_not_greedy
        unfinished""",
}


def breaks(released, now):
    """How a call that fitted the parameters `released` could fail on those of `now`."""
    by_name = {name: (place, kind, default) for place, (name, kind, default) in enumerate(now)}
    for place, (name, kind, default) in enumerate(released):
        if name not in by_name:
            yield f"{name} is gone"
            continue
        if kind != "KEYWORD_ONLY" and by_name[name][:2] != (place, kind):
            yield f"{name} has moved"
        if default not in ("required", by_name.pop(name)[2]):
            yield f"{name} has another default"
    for name, (_, kind, default) in by_name.items():
        if default == "required" and not kind.startswith("VAR_"):
            yield f"{name} is new and required"


def test_names_and_signatures():
    now = surface.names()
    assert not RELEASED["names"].keys() - now.keys()
    found = {
        name: list(breaks(released, now[name]))
        for name, released in RELEASED["names"].items()
        if released is not None
    }
    assert not {name: faults for name, faults in found.items() if faults}


def test_the_comparison_sees_a_break():
    a, b = ["a", "POSITIONAL_OR_KEYWORD", "1"], ["b", "POSITIONAL_OR_KEYWORD", "required"]
    assert list(breaks([a], [b, a])) == ["a has moved", "b is new and required"]
    assert list(breaks([a], [])) == ["a is gone"]


def test_commands_and_flags():
    now = surface.commands()
    for command, flags in RELEASED["commands"].items():
        for flag, was in flags.items():
            found = now[command][flag]
            assert found["required"] <= was["required"], (command, flag)
            assert found["repeats"] >= was["repeats"], (command, flag)
            assert (found["takes_value"], found["envvar"]) == (was["takes_value"], was["envvar"])
        assert not [f for f in now[command].keys() - flags.keys() if now[command][f]["required"]]


@pytest.mark.parametrize("kind", CODES)
def test_codes(kind):
    assert set(CODES[kind].split()) <= set(kind)
