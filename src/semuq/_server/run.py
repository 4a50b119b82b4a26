"""Listen, and serve until told to stop."""

import gc
import ipaddress
import os
import socket
from collections.abc import Callable
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from semuq._errors import InputError
from semuq._scorer import Scorer, method_of
from semuq._server.app import build_app
from semuq._server.pool import warm_up_rows
from semuq._server.settings import Access, ProxySettings

# One event loop cannot feed more than this.
_MOST_WORKERS = 4


def run(
    scorer: Scorer,
    address: tuple[str, int],
    workers: int | None,
    access: Access,
    proxy: ProxySettings,
    announce: Callable[[str], None],
) -> None:
    if workers is None:  # a method that frees the interpreter's lock uses every core from a thread
        method = method_of(scorer)
        needs_processes = method.holds_gil and not method.calls_llm
        workers = min(os.cpu_count() or 1, _MOST_WORKERS) if needs_processes else 0
    app = build_app(scorer, workers, access, proxy)
    with bind(*address) as listener:
        host = listener.getsockname()[0]
        if access.api_key is None and not ipaddress.ip_address(host).is_loopback:
            if proxy.upstream and proxy.upstream_key:
                raise InputError(
                    f"anyone who can reach {host} could spend the upstream key; set SEMUQ_API_KEY"
                )
            announce(f"Anyone who can reach {host} can use this server; SEMUQ_API_KEY limits that.")
        # A model that cannot load is an error now, not in the first request.
        scorer.score_many(warm_up_rows(scorer))
        serve(app, listener, lambda url: announce(f"semuq is serving {scorer.method} at {url}"))


def serve(app: ASGIApp, listener: socket.socket, ready: Callable[[str], None]) -> None:
    """`ready` is given the URL once requests are taken."""
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    # No access log: a query string can hold a key.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, proxy_headers=False, ws="none"
    )
    _Server(config, partial(ready, url)).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # A full collection that walked all the libraries' objects would stall every request.
        gc.freeze()
        self._ready()


def bind(host: str, port: int) -> socket.socket:
    """Takes the port at once; uvicorn listens on it when the models are ready."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Without the protocol, asyncio would leave Nagle's algorithm on, which delays tokens.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
    return listener
