"""`semuq serve`."""

from typing import Annotated

import typer

from semuq._cli import options
from semuq._cli.display import note
from semuq._server.settings import Access, ProxySettings
from semuq._support import extra


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=64,
            help="Processes that score; 0 scores in the server's own.",
            show_default="for match, one a core up to 4; else 0",
        ),
    ] = None,
    *,
    proxy: Annotated[ProxySettings, options.Group(ProxySettings)],
    access: Annotated[Access, options.Group(Access)],
    scorer: options.ScorerOptions,
) -> None:
    """Serve scores over HTTP and a page to try them; with --upstream, score an LLM's replies."""
    with extra("server", "semuq serve"):
        from semuq._server.run import run

    run(scorer, (host, port), workers, access, proxy, note)
