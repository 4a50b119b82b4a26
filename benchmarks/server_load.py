"""`POST /v1/score` under 32 clients, beside an empty FastAPI route. Needs wrk on PATH.

Every reply is compared with the library's score for its row. The empty route gets the same
requests from the same script, on the same uvicorn. `/healthz`, which skips FastAPI's handling of
parameters and replies, is a stricter yardstick.
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

import psutil
import uvicorn
from common import arguments, read_set
from fastapi import FastAPI

import semuq

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import command

ROW = "{:14} {rate:7,.0f} a second, p99 {p99_ms:5.1f} ms, {errors} errors"

# Each line of the file is a score, a tab and a row, whose id is the line's number.
SCRIPT = r"""
local requests, scores, threads, next = {}, {}, {}, 0
wrong = 0
function setup(thread) table.insert(threads, thread) end
function init(args)
  for line in io.lines(args[1]) do
    local score, row = line:match("([^\t]*)\t(.*)")
    table.insert(scores, score)
    table.insert(requests, wrk.format(args[2], nil, {["Content-Type"] = "application/json"}, row))
  end
end
function request()
  next = next % #requests + 1
  return requests[next]
end
function response(status, headers, body)
  local id, score = body:match('^{"id":(%d+),"uncertainty":([^,]+),')
  if not id or scores[tonumber(id)] ~= score then wrong = wrong + 1 end
end
function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests":%d,"seconds":%f,"p99_ms":%f,"errors":%d,"wrong":%d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout, threads[1]:get("wrong")))
end
"""


def serve_empty_route(listener):
    app = FastAPI()

    @app.post("/empty")
    async def empty():
        return {}

    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def load(url, folder, seconds, pid, method="POST"):
    """wrk's figures, and the megabytes of the server and its workers in each second."""
    line = ["wrk", "-t1", "-c32", f"-d{seconds}s", "-s", folder / "load.lua", url]
    line += [folder / "rows", method]
    processes = [psutil.Process(pid), *psutil.Process(pid).children()]
    memory = []
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as wrk:
        while wrk.poll() is None:
            memory.append(sum(process.memory_info().rss for process in processes) / 1e6)
            time.sleep(1)
        figures = json.loads(re.search(r"\{.*\}", wrk.stdout.read())[0])
    return {**figures, "rate": figures["requests"] / figures["seconds"]}, memory


def write_load(folder, rows):
    rows = [
        {"id": i, "question": r["question"], "answer": r["answer"], "samples": r["samples"][:10]}
        for i, r in enumerate(rows, 1)
    ]
    results = semuq.Scorer().score_many(rows)
    lines = (
        f"{json.dumps(result.uncertainty)}\t{json.dumps(row)}\n"
        for row, result in zip(rows, results, strict=True)
    )
    (folder / "rows").write_text("".join(lines))
    (folder / "load.lua").write_text(SCRIPT)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--set", default="triviaqa-llama2-7b-chat")
    parser.add_argument("--seconds", type=int, default=24)
    parser.add_argument("--workers", help="passed to semuq serve")
    args = parser.parse_args()
    short = max(1, args.seconds // 6)

    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
        folder = Path(name)
        write_load(folder, read_set(args.data, args.set))
        peer = get_context("spawn").Process(target=serve_empty_route, args=(listener,), daemon=True)
        peer.start()
        empty_url = f"http://127.0.0.1:{listener.getsockname()[1]}/empty"
        with command(*["--workers", args.workers] * bool(args.workers)) as (server, client):
            score_url = f"{client.url}/v1/score"
            load(score_url, folder, short, server.pid)  # warm up
            before, _ = load(empty_url, folder, short, peer.pid)
            score, memory = load(score_url, folder, args.seconds, server.pid)
            after, _ = load(empty_url, folder, short, peer.pid)
            health, _ = load(f"{client.url}/healthz", folder, short, server.pid, "GET")

    runs = {"empty, before": before, "/v1/score": score, "empty, after": after, "/healthz": health}
    for label, run in runs.items():
        print(ROW.format(label, **run))
    share = 2 * score["rate"] / (before["rate"] + after["rate"])
    print(f"share of the empty route's rate: {share:.3f}")
    print(f"share of the rate of /healthz: {score['rate'] / health['rate']:.3f}")
    print(f"{score['wrong']} of {score['requests']:,} scores differ from the library's")
    print("MB, every ten seconds and at the end:", *map(round, [*memory[::10], memory[-1]]))


if __name__ == "__main__":
    main()
