"""Draws that go into a journal call by call, so that no reply is paid for twice."""

from dataclasses import asdict, replace
from itertools import count, takewhile

from semuq._batch.journal import Journal
from semuq._replies import Reply, Usage
from semuq._sampling.base import Draw, Prompt, Sampler, Sampling


async def top_up(
    journal: Journal, sampler: Sampler, prompt: Prompt, key: str, n: int, sampling: Sampling
) -> Draw:
    """Draw what `key` lacks of `n` replies, and give that new part. Failures are not kept."""
    pieces = _pieces(journal, key)
    missing = n - sum(len(piece.replies) for piece in pieces)
    if missing <= 0:
        return Draw()
    numbers = count(len(pieces))

    def keep(piece: Draw) -> None:
        good = tuple(reply for reply in piece.replies if reply.finish_reason != "error")
        journal.put(f"{key}/{next(numbers)}", asdict(replace(piece, replies=good, error=None)))

    if sampling.temperature:
        # The kept replies may hold any of the seeds that earlier runs used, so start past them all.
        sampling = replace(sampling, drawn=len(pieces) * n)
    return await sampler.draw(prompt, missing, sampling, keep)


def stored(journal: Journal, key: str) -> Draw:
    """All that has been drawn for `key`."""
    return sum(_pieces(journal, key), Draw())


def _pieces(journal: Journal, key: str) -> list[Draw]:
    return [
        Draw(
            tuple(map(Reply.restored, piece["replies"])),
            Usage(**piece["usage"]),
            piece["used"],
            tuple(piece["flags"]),
        )
        for piece in takewhile(bool, (journal.get(f"{key}/{number}") for number in count()))
    ]
