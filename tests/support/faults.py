"""Run `semuq sample` against a server that fails a fifth of its calls, and kill it on the way."""

import json
import random
import subprocess
import threading
import time
from collections import Counter

from support.cli import SEMUQ
from support.endpoint import DROP, HANG, Endpoint, completion, error

FAULTS = {"429": error(429, headers={"retry-after": "0.1"}), "5xx": error(503), "hang": HANG}
FAULTS["drop"] = DROP


class Flaky:
    """Each reply names its question and its call, so that the output shows what was kept."""

    def __init__(self, most_choices):
        self.most_choices = most_choices
        self.random = random.Random(0)
        self.faults = Counter()
        self.answered = {}  # call -> the run that paid for it
        self.run = 0
        self.kill_at = None
        self.due = threading.Event()

    def __call__(self, request):
        if self.random.random() < 0.2:
            name = self.random.choice(list(FAULTS))
            self.faults[name] += 1
            return FAULTS[name]
        self.answered[request.number] = self.run
        if self.kill_at and len(self.answered) >= self.kill_at:
            self.due.set()
        count = min(request.n, self.most_choices)
        return completion([f"{request.prompt}|{request.number}|{i}" for i in range(count)])


def survive(folder, questions, kills, n, most_choices, concurrency, timeout):
    """What happened, after checking that every row is there once, with its own replies."""
    source, output = folder / "questions.jsonl", folder / "samples.jsonl"
    lines = (json.dumps({"id": i, "question": f"question {i}"}) for i in range(questions))
    source.write_text("\n".join(lines))
    needed = questions * (1 + -(-n // most_choices))
    script = Flaky(most_choices)
    began = time.monotonic()
    with Endpoint(script) as server:
        options = ["-n", n, "--concurrency", concurrency, "--timeout", timeout, "-o", output]
        command = [*SEMUQ, "sample", source, "--base-url", server.url, *map(str, options)]
        for script.run in range(kills):
            script.kill_at = needed * (script.run + 1) // (kills + 1)
            script.due.clear()
            with subprocess.Popen(command) as client:
                reached = script.due.wait(120)
                client.kill()
            assert reached and not output.exists()
        script.run = kills
        subprocess.run(command, check=True)

    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert [row["id"] for row in rows] == list(range(questions))
    kept = set()
    for row in rows:
        replies = [row["answer"], *row["samples"]]
        assert len(set(replies)) == len(replies) == n + 1
        assert {reply.split("|")[0] for reply in replies} == {row["question"]}
        kept |= {int(reply.split("|")[1]) for reply in replies}
    lost = Counter(run for call, run in script.answered.items() if call not in kept)
    return {
        "rows": len(rows),
        "calls": len(server.requests),
        "faults": dict(script.faults),
        "calls needed": needed,
        "calls repeated, by run": [lost[run] for run in range(kills + 1)],
        "seconds": round(time.monotonic() - began, 1),
    }
