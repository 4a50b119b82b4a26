import gzip
import json
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from support.needs import absent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

pytest_plugins = ["support.llama"]

# A background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _no_ambient_endpoint():
    """A developer's own key and endpoint must never be used by a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and tools that lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        absent("the folder ../shared is not there")
    return folder


@pytest.fixture(scope="session")
def real_rows(shared):
    """real_rows("samples/nq-gpt35") gives that data set's rows."""

    def read(name):
        with gzip.open(shared / "data" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    return read
