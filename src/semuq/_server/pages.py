"""Serve a package's `static` folder: its pages, and the files that they load."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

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


def routes(package: str, pages: Mapping[str, str]) -> list[Route]:
    """`pages` maps a path to its HTML file. Styles and scripts are served under `/static/`."""
    folder = files(package) / "static"
    loaded = [file.name for file in folder.iterdir() if file.name.endswith((".css", ".js"))]
    paths = {**pages, **{f"/static/{name}": name for name in loaded}}
    return [Route(path, _sender(folder / name)) for path, name in paths.items()]


def _sender(file: Traversable) -> Callable[[Request], Awaitable[Response]]:
    content, kind = file.read_bytes(), _TYPES[file.name.rpartition(".")[2]]

    async def send(request: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=kind)

    return send
