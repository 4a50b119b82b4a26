"""semuq serve"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from semuq._cli import options
from semuq._cli.display import note
from semuq._errors import InputError
from semuq._scorer import Scorer
from semuq._server.settings import (
    DEFAULT_ACCESS,
    DEFAULT_FALLBACK,
    DEFAULT_SAMPLE_TIMEOUT,
    Access,
    OnDoubt,
    OnFailure,
    ProxySettings,
)
from semuq._support import MAX_SAMPLES, extra

_proxy = partial(typer.Option, rich_help_panel="Proxy")
_access = partial(typer.Option, rich_help_panel="Access and limits")


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=64,
            help="Processes that serve /v1/score; 0 scores in the server's own.",
            show_default="for match, one a core up to 4; else 0",
        ),
    ] = None,
    upstream: Annotated[
        str | None, _proxy(metavar="URL", help="The base URL of an OpenAI-compatible API.")
    ] = None,
    upstream_key: Annotated[
        str | None,
        _proxy(envvar="SEMUQ_UPSTREAM_KEY", help="Sent upstream in place of the caller's key."),
    ] = None,
    n: Annotated[
        int | None, _proxy("--samples", "-n", help="Samples for each answer.", show_default="10")
    ] = None,
    temperature: Annotated[float | None, _proxy(help="Of the samples.", show_default="1")] = None,
    top_p: Annotated[float | None, _proxy(help="Of the samples.", show_default="0.95")] = None,
    max_tokens: Annotated[
        int | None, _proxy(min=1, help="Of each sample.", show_default="the caller's, or 600")
    ] = None,
    share: Annotated[
        float | None, _proxy(help="The share of requests to score, 0 to 1.", show_default="1")
    ] = None,
    sample_timeout: Annotated[
        float | None,
        _proxy(
            help="Seconds that a finished answer waits for its samples.",
            show_default=f"{DEFAULT_SAMPLE_TIMEOUT:g}",
        ),
    ] = None,
    on_doubt: Annotated[
        OnDoubt | None,
        _proxy(
            help="For an answer that the calibration rejects. Withholding buffers streams.",
            show_default="annotate",
        ),
    ] = None,
    on_failure: Annotated[
        OnFailure | None,
        _proxy(
            help="For an answer that could not be checked.",
            show_default="withhold with --on-doubt withhold; else pass",
        ),
    ] = None,
    fallback: Annotated[
        str | None,
        _proxy(help="Said in place of a withheld answer.", show_default=DEFAULT_FALLBACK),
    ] = None,
    record: Annotated[
        Path | None,
        _proxy(metavar="FILE", help="Append prompts, answers and samples to this .jsonl file."),
    ] = None,
    api_key: Annotated[
        str | None, _access(envvar="SEMUQ_API_KEY", help="Callers must send it as a bearer token.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        _access(metavar="NAME", help="A host name to answer to without a key. Repeatable."),
    ] = None,
    max_body_bytes: Annotated[
        int, _access(min=1, help="Larger bodies get 413.")
    ] = DEFAULT_ACCESS.max_body_bytes,
    max_samples: Annotated[
        int, _access(min=2, max=MAX_SAMPLES, help="Rows with more get 422.")
    ] = DEFAULT_ACCESS.max_samples,
    max_requests: Annotated[
        int, _access(min=1, help="With this many in flight, others get 429.")
    ] = DEFAULT_ACCESS.max_requests,
    method: options.MethodOption = None,
    embedder: options.EmbedderOption = None,
    precision: options.PrecisionOption = None,
    nli: options.NliOption = None,
    option: options.MethodOptions = None,
    device: options.DeviceOption = None,
    calibration: options.CalibrationOption = None,
) -> None:
    """Serve scores over HTTP and a page to try them; with --upstream, score an LLM's replies."""
    with extra("server", "semuq serve"):
        from semuq._server.run import run

    make_scorer = partial(
        Scorer,
        method,
        embedder,
        precision=precision,
        nli=nli,
        options=options.pairs(option),
        device=device,
        calibration=calibration,
    )
    access = Access(
        api_key=api_key,
        hosts=tuple(allow_host or ()),
        max_body_bytes=max_body_bytes,
        max_samples=max_samples,
        max_requests=max_requests,
    )
    proxy = _proxy_settings(
        upstream,
        upstream_key,
        n=n,
        temperature=temperature,
        top_p=top_p,
        max_tokens=max_tokens,
        share=share,
        sample_timeout=sample_timeout,
        on_doubt=on_doubt,
        on_failure=on_failure or ("withhold" if on_doubt == "withhold" else None),
        fallback=fallback,
        record=record,
    )
    run(make_scorer, (host, port), workers, access, proxy, note)


def _proxy_settings(upstream: str | None, key: str | None, **choices: Any) -> ProxySettings | None:
    given = {name: value for name, value in choices.items() if value is not None}
    if upstream is not None:
        return ProxySettings(upstream=upstream, upstream_key=key, **given)
    if given:
        name = next(iter(given)).replace("_", "-")
        raise InputError(f"{'-n' if name == 'n' else f'--{name}'} needs --upstream URL")
    return None
