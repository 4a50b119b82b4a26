"""Write the parts of the manual that are made from the code: `python docs/generate.py`."""

import dataclasses
import inspect
import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Any

import semuq

DOCS = Path(__file__).parent
SECTIONS = {
    "Scoring": "score Scorer list_methods",
    "Results": "Result Explanation Group Span Sentence Source Field Alternative Reason Flag",
    "Live replies": "ask aask wrap create_app LLM Answer Usage",
    "Files": "sample SampleSummary score_file ScoreSummary read_rows BatchScorer",
    "Guarantees": "calibrate Calibration audit evaluate",
    "Your own models": "LLMFunction Embedder NliModel OpenAIEmbedder",
    "Errors": "SemuqError InputError ModelError SamplingError CalibrationError MissingExtraError",
}


def pages() -> dict[Path, str]:
    return {DOCS / "api.md": _reference(), DOCS / "codes.md": _codes()}


def _codes() -> str:
    def table(title: str, codes: Iterable[Any]) -> str:
        rows = "".join(f"| `{code}` | {code.meaning} |\n" for code in codes)
        return f"| {title} | Meaning |\n|---|---|\n{rows}"

    return (
        "# Reasons and flags\n\n"
        "These codes are stable. In Python they are also the string enums `semuq.Reason` and\n"
        "`semuq.Flag`. `python docs/generate.py` writes this page.\n\n"
        "## Why there is no score\n\n"
        "`message` says more. With a calibration, a result without a score is never accepted.\n\n"
        f"{table('Reason', semuq.Reason)}\n"
        f"## What to know about a score\n\n{table('Flag', semuq.Flag)}"
    )


def _reference() -> str:
    listed = " ".join(SECTIONS.values()).split()
    if odd := set(listed) ^ set(semuq.__all__):
        raise SystemExit(f"SECTIONS and semuq.__all__ differ in {sorted(odd)}")
    parts = [
        "# API reference",
        "Everything that `semuq` exports. `python docs/generate.py` writes this page from the\n"
        "docstrings. The hooks for other frameworks are under [integrations](integrations.md).",
    ]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}")
        parts += [_entry(name, getattr(semuq, name)) for name in names.split()]
    return "\n\n".join(parts) + "\n"


def _entry(name: str, thing: Any) -> str:
    parts = [f"### {name}"]
    if name == "aask":
        return f"{parts[0]}\n\nThe same as `ask`, to be awaited."
    if not inspect.isclass(thing):
        return "\n\n".join([*parts, _call(name, thing), _prose(thing)])
    if issubclass(thing, Enum):
        return "\n\n".join([*parts, _prose(thing), "See [reasons and flags](codes.md)."])
    if dataclasses.is_dataclass(thing):
        own = [field.name for field in dataclasses.fields(thing) if field.name[0] != "_"]
        parts += [_prose(thing), "Fields: " + ", ".join(f"`{field}`" for field in own) + "."]
    elif issubclass(thing, Exception) or getattr(thing, "_is_protocol", False):
        parts.append(_prose(thing))
    else:
        parts += [_call(name, thing), _prose(thing)]
    for member, value in vars(thing).items():
        if not (member[0] != "_" or member == "__call__") or not inspect.getdoc(value):
            continue
        if isinstance(value, classmethod) or inspect.isfunction(value):
            bound = getattr(thing, member)
            parts += [f"#### {name}.{member}", _call(member, bound), _prose(bound)]
        elif isinstance(value, property):
            parts += [f"#### {name}.{member}", _prose(value)]
    return "\n\n".join(parts)


def _call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    kept = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    words = f"{name}{signature.replace(parameters=kept, return_annotation=signature.empty)}"
    lines = [""]
    for word in re.split(r"(?<=,) ", words):
        if len(lines[-1]) + len(word) > 95:
            lines.append("   ")
        lines[-1] += f" {word}" if lines[-1] else word
    return "```text\n" + "\n".join(lines) + "\n```"


def _prose(thing: Any) -> str:
    """A docstring as Markdown: the entries under "Args:" and the like become a list."""
    text = re.sub(r"\n {8,}", " ", inspect.getdoc(thing) or "")
    text = re.sub(r"^(Args|Attributes):\n", "", text, flags=re.M)
    text = re.sub(r"^(Returns|Raises):\n {4}", r"\1: ", text, flags=re.M)

    def item(found: re.Match[str]) -> str:
        return "- " + ", ".join(f"`{name}`" for name in found[1].split(", ")) + ":"

    return re.sub(r"^ {4}([\w*, ]+):", item, text, flags=re.M)


if __name__ == "__main__":
    for path, page in pages().items():
        path.write_text(page, encoding="utf-8")
