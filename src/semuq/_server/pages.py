"""The page at `/`, the API reference at `/docs`, and their files."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_FILES = {
    "/": "index.html",
    "/docs": "docs.html",
    **{
        f"/static/{name}": name
        for name in ("style.css", "dom.js", "page.js", "result.js", "docs.js")
    },
}
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    # Nothing from other sites, no inline script, and no frame in which to be clicked by a trick.
    "content-security-policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def routes() -> list[Route]:
    return [Route(path, _sender(name)) for path, name in _FILES.items()]


def _sender(name: str) -> Callable[[Request], Awaitable[Response]]:
    content = files(__package__).joinpath("static", name).read_bytes()

    async def send(request: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=_TYPES[name.partition(".")[2]])

    return send
