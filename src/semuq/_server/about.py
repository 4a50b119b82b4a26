"""`GET /v1/settings`: what a page or a program must know to use this server well."""

from dataclasses import asdict
from typing import Any

from semuq._replies import Request
from semuq._scorer import Scorer, method_of
from semuq._server.settings import Access
from semuq._server.upstream import Upstream
from semuq._server.verdicts import Policy

_TRAITS = ("min_samples", "uses_answer", "needs_answer", "needs_context", "uses_logprobs")
_TRAITS += ("takes_calls", "one_scale", "heavy")
_GUARANTEE = ("risk", "confidence", "threshold", "rounds", "n_samples", "uses_answer", "sampling")


def about(
    scorer: Scorer, access: Access, policy: Policy | None, upstream: Upstream | None
) -> dict[str, Any]:
    method, calibration = method_of(scorer), scorer.calibration
    return {
        **method.identity(),
        "title": method.title or method.name,
        "traits": {name: getattr(method, name) for name in _TRAITS}
        | {"reads_samples": method.reads_samples()},
        "calibration": calibration
        and {name: getattr(calibration, name) for name in _GUARANTEE}
        | {"evidence": asdict(calibration.evidence)},
        "proxy": policy
        and upstream
        and {
            "n_samples": policy.choices.plan(Request(None, []))[0][-1],
            "withholds": policy.settings.withholds,
            "upstream_key": upstream.whose_key,
            "upstream_timeout": policy.settings.upstream_timeout,
        },
        "limits": {"max_samples": access.max_samples, "max_body_bytes": access.max_body_bytes},
    }
