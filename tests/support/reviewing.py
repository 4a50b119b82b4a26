"""A review of made-up rows: in a thread, or as the real command."""

import json
import re
import subprocess
from contextlib import contextmanager

from semuq._calibration.certifying import Goal
from semuq._review.app import build_app
from semuq._review.desk import Desk
from semuq._server.settings import Access
from support.calibrated import labelled_rows
from support.cli import SEMUQ
from support.serving import Client, match_scorer, running

EASY = Goal(risk=0.3)  # its first test is at 36 labels


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return path


def unlabelled(path, count=60):
    """Writes rows without their verdicts, and gives each question's."""
    rows = labelled_rows(count, samples=4)
    truth = {row["question"]: "right" if row.pop("correct") else "wrong" for row in rows}
    write_rows(path, rows)
    return truth


def desk_for(path, scorer=None, goal=EASY, **choices):
    return Desk(path, path.with_name("cal.json"), scorer or match_scorer(), goal, **choices)


def reviewing(desk, **access):
    return running(build_app(desk, Access(**access), lambda said: None))


def label(client, verdict_of):
    """Gives a verdict on the answer that is next, and returns the state that follows."""
    state = client.get("/v1/review").json()
    card = state["card"]
    body = {"key": card["key"], "verdict": verdict_of(card), "kind": state["kind"]}
    return client.post("/v1/verdicts", json=body).raise_for_status().json()


@contextmanager
def command(*args):
    """The process of `semuq review`, and a client of it."""
    line = [*SEMUQ, "review", "--port", "0", *map(str, args)]
    with subprocess.Popen(line, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            said = process.stderr.readline()
            address = re.fullmatch(r"Review .* at (\S+)\n", said)
            assert address, said
            with Client(address[1]) as client:
                yield process, client
        finally:
            process.kill()
