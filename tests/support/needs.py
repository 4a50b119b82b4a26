"""A test whose tools are absent is skipped with the reason; in `.ci/run` it fails instead."""

import os
from importlib.util import find_spec

import pytest


def absent(reason):
    if os.environ.get("SEMUQ_TEST_EVERYTHING"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need(*modules):
    for module in modules:
        if find_spec(module) is None:
            absent(f"{module} is not installed")
