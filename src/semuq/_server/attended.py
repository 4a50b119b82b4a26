"""A response whose work stops when the caller hangs up."""

import asyncio
from contextlib import AbstractAsyncContextManager

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

# nginx's status for this. Nobody receives it, but the metrics count it.
CALLER_LEFT = 499


class Attended(Response):
    """Enters `exchange` and sends the response that it gives. The request must have been read."""

    def __init__(self, exchange: AbstractAsyncContextManager[Response]) -> None:
        super().__init__()
        self._exchange = exchange

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responding = False

        async def respond() -> None:
            nonlocal responding
            async with self._exchange as response:
                responding = True
                # A streaming response would listen for the hang-up too; it hears nothing.
                await response(scope, asyncio.Future, send)

        async def cancel_on_hangup() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            work.cancel()

        work = asyncio.create_task(respond())
        watch = asyncio.create_task(cancel_on_hangup())
        try:
            await work
        except asyncio.CancelledError:
            if not watch.done():
                raise
            if not responding:
                await Response(status_code=CALLER_LEFT)(scope, receive, send)
        finally:
            watch.cancel()
