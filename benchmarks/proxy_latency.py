"""What the proxy adds to a call, against a scripted upstream that takes 500 ms for each.

Direct and proxied calls take turns, through the provider's own client. The upstream answers with
real samples. It runs in a process of its own, so that it does not share the caller's interpreter.
"""

import statistics
import sys
import time
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from common import arguments, read_set

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.endpoint import Endpoint, Response, completion
from support.serving import Client, command, is_sample

DELAY = 0.5
EMBEDDING = {"data": [{"index": 0, "embedding": [0.5] * 1536}]}


def serve_upstream(rows, pipe):
    by_question = {row["question"]: row for row in rows}

    def script(request):
        time.sleep(DELAY)
        if request.path.endswith("embeddings"):
            return Response(EMBEDDING)
        row = by_question[request.prompt]
        if not is_sample(request):
            return row["answer"]
        samples = row["samples"][:10]
        whole = request.body["model"] == "honours-n"
        return completion(samples if whole else [samples[request.number % len(samples)]])

    with Endpoint(script) as upstream:
        pipe.send(upstream.url)
        pipe.recv()


def chat(client, asked, stream, model="m"):
    return client.llm.chat.completions.create(model=model, messages=asked, stream=stream)


def responses(client, asked, stream):
    return client.llm.responses.create(model="m", input=asked, stream=stream)


def messages(client, asked, stream):
    return client.claude.messages.create(model="m", messages=asked, max_tokens=99, stream=stream)


def embeddings(client, asked, stream):
    return client.llm.embeddings.create(model="m", input=asked[0]["content"])


ROUTES = {
    "chat": partial(chat, model="honours-n"),
    "chat, n ignored": chat,
    "responses": responses,
    "messages": messages,
    "embeddings": embeddings,
}


def timed(call, client, question, stream):
    """Seconds to the whole reply or to a stream's first token, and the reply or its last event."""
    start = time.perf_counter()
    reply = call(client, [{"role": "user", "content": question}], stream)
    if stream:
        next(event for event in reply if getattr(event, "type", "delta").endswith("delta"))
    seconds = time.perf_counter() - start
    return seconds, list(reply)[-1] if stream else reply


def measure(route, direct, proxy, questions, stream):
    pairs = []
    for question in questions:
        alone, _ = timed(ROUTES[route], direct, question, stream)
        proxied, reply = timed(ROUTES[route], proxy, question, stream)
        assert route == "embeddings" or reply.semuq["n_samples"] == 10, reply.semuq
        pairs.append((alone, proxied))
    alone, proxied = (1000 * statistics.median(side) for side in zip(*pairs, strict=True))
    print(
        f"{route:15} {'first token' if stream else 'whole reply'}: direct {alone:.1f} ms, "
        f"proxied {proxied:.1f} ms, ratio {proxied / alone:.3f}"
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--set", default="triviaqa-llama2-7b-chat")
    parser.add_argument("--calls", type=int, default=5)
    args = parser.parse_args()
    rows = read_set(args.data, args.set)[: args.calls]
    questions = [row["question"] for row in rows]
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=serve_upstream, args=(rows, theirs), daemon=True).start()
    url = ours.recv()
    with command("--upstream", url) as (_, proxy), Client(url.removesuffix("/v1")) as direct:
        timed(chat, proxy, questions[0], False)  # opens the connections, and learns about n
        for route in ROUTES:
            for stream in (False, True)[: 1 if route == "embeddings" else 2]:
                measure(route, direct, proxy, questions, stream)


if __name__ == "__main__":
    main()
