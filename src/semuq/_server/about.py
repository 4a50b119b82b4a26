"""`GET /v1/settings`: what a page or a program must know to use this server well."""

from dataclasses import asdict
from typing import Any

from semuq._codes import Flag
from semuq._replies import Request
from semuq._scorer import Scorer, method_of
from semuq._server.settings import Access
from semuq._server.upstream import Upstream
from semuq._server.verdicts import Policy

_NEEDS = ("min_samples", "uses_answer", "needs_answer", "needs_context", "uses_logprobs")
_TRAITS = (*_NEEDS, "takes_calls", "one_scale", "heavy")
_GUARANTEE = ("risk", "confidence", "threshold", "rounds", "n_samples", "uses_answer", "sampling")


def about_scoring(scorer: Scorer, access: Access) -> dict[str, Any]:
    method, guarantee = method_of(scorer), None
    if calibration := scorer.calibration:
        guarantee = _named(calibration, _GUARANTEE) | {"evidence": asdict(calibration.evidence)}
    reads = {"reads_samples": method.reads_samples(), "reads_context": method.reads_context()}
    return {
        **method.identity(),
        "title": method.title or method.name,
        "traits": _named(method, _TRAITS) | reads,
        "flags": {flag: flag.meaning for flag in Flag},
        "calibration": guarantee,
        "limits": _named(access, ("max_samples", "max_body_bytes")),
    }


def about_proxy(policy: Policy, upstream: Upstream) -> dict[str, Any]:
    rounds, _ = policy.choices.plan(Request(None, []))
    chosen = _named(policy.settings, ("withholds", "upstream_timeout"))
    return {"n_samples": rounds[-1], "upstream_key": upstream.whose_key, **chosen}


def _named(owner: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}
