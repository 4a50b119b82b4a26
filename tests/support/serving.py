"""semuq's server on a loopback port: in a thread, or as the real command."""

import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import cache, cached_property

import httpx2
import openai
import psutil
import uvicorn

from semuq import Scorer, create_app
from support.cli import SEMUQ
from support.endpoint import Endpoint

QUESTION = [{"role": "user", "content": "Capital of Peru?"}]
ROW = {"question": "Capital of Peru?", "answer": "Lima", "samples": ["Lima", "Lima", "Cusco"]}


@cache
def match_scorer():
    return Scorer("match")


class Client(httpx2.Client):
    """Plain HTTP, and the real openai client as `llm`."""

    def __init__(self, url):
        super().__init__(base_url=url, timeout=60, verify=False)  # no TLS, and much quicker to make
        self.url = url
        self.llm = openai.OpenAI(
            base_url=f"{url}/v1", api_key="callers-key", max_retries=0, http_client=self
        )

    @cached_property
    def claude(self):
        import anthropic

        return anthropic.Anthropic(
            base_url=self.url, api_key="callers-key", max_retries=0, http_client=self
        )

    def chat(self, **fields):
        return self.llm.chat.completions.create(**{"model": "m", "messages": QUESTION, **fields})

    def said(self, stream, **fields):
        """The first choice's text and the `semuq` field, as an application reads them."""
        if not stream:
            reply = self.chat(**fields)
            return reply.choices[0].message.content or "", reply.semuq
        chunks = list(self.chat(stream=True, **fields))
        deltas = [c.delta.content or "" for chunk in chunks for c in chunk.choices if c.index == 0]
        return "".join(deltas), chunks[-1].semuq

    def metric(self, name):
        lines = self.get("/metrics").text.splitlines()
        return next((float(line.split()[-1]) for line in lines if line.startswith(f"{name} ")), 0)


def serving(scorer=None, **settings):
    return running(create_app(scorer or match_scorer(), **settings))


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            until(lambda: server.started or not thread.is_alive(), 120)
            assert server.started
            with Client(url) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join(30)


@contextmanager
def proxying(script=lambda request: "Lima", scorer=None, **settings):
    """A client of the proxy, and the scripted upstream behind it."""
    with Endpoint(script) as upstream, serving(scorer, upstream=upstream.url, **settings) as client:
        yield client, upstream


@contextmanager
def command(*args, **options):
    """The process of `semuq serve`, and a client of it."""
    line = [*SEMUQ, "serve", "--port", "0", *map(str, args)]
    with subprocess.Popen(line, stderr=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            said = ""
            while not (address := re.search(r"serving .* at (\S+)", said)):
                said += (more := process.stderr.readline())
                assert more, said
            with Client(address[1]) as client:
                yield process, client
        finally:
            process.kill()


def is_sample(request):
    """The tests' own requests never set top_p, and samples always do."""
    return "top_p" in request.body


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
