"""What the proxy adds to a call, against a scripted upstream that takes 500 ms for each.

Direct and proxied calls take turns, through the openai client. The upstream answers with real
samples, and either honours `n` or ignores it, so that ten samples take ten calls.
"""

import statistics
import sys
import time
from pathlib import Path

import openai
from common import arguments, read_set

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.endpoint import Endpoint, completion
from support.serving import command, is_sample

DELAY = 0.5


def timed(llm, question, stream):
    """Seconds to the whole reply or to a stream's first token, and the reply or its last chunk."""
    start = time.perf_counter()
    messages = [{"role": "user", "content": question}]
    reply = llm.chat.completions.create(model="m", messages=messages, stream=stream)
    if stream:
        next(chunk for chunk in reply if chunk.choices[0].delta.content)
    seconds = time.perf_counter() - start
    return seconds, list(reply)[-1] if stream else reply


def measure(rows, honours_n):
    by_question = {row["question"]: row for row in rows}

    def script(request):
        time.sleep(DELAY)
        row = by_question[request.prompt]
        if not is_sample(request):
            return row["answer"]
        samples = row["samples"]
        return completion(samples[:10] if honours_n else [samples[request.number % len(samples)]])

    with Endpoint(script) as upstream, command("--upstream", upstream.url) as (_, proxy):
        direct = openai.OpenAI(base_url=upstream.url, api_key="none")
        for stream, label in ((False, "whole reply"), (True, "first token")):
            pairs = []
            for question in by_question:
                alone, _ = timed(direct, question, stream)
                proxied, reply = timed(proxy.llm, question, stream)
                assert reply.semuq["n_samples"] == 10, reply.semuq
                pairs.append((alone, proxied))
            alone, proxied = (1000 * statistics.median(side) for side in zip(*pairs, strict=True))
            print(
                f"n {'honoured' if honours_n else 'ignored '}  {label}: direct {alone:.1f} ms, "
                f"proxied {proxied:.1f} ms, ratio {proxied / alone:.3f}"
            )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--set", default="triviaqa-llama2-7b-chat")
    parser.add_argument("--calls", type=int, default=15)
    args = parser.parse_args()
    rows = read_set(args.data, args.set)[: args.calls]
    for honours_n in (True, False):
        measure(rows, honours_n)


if __name__ == "__main__":
    main()
