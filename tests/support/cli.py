"""Run the command line as a user does."""

import subprocess
import sys

SEMUQ = [sys.executable, "-m", "semuq"]


def run(*args, **options):
    done = subprocess.run(
        [*SEMUQ, *map(str, args)], capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
