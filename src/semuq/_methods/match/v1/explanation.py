"""Why a row got its score: groups of samples, and the answer's unsupported words."""

from collections import Counter
from collections.abc import Mapping

from semuq._methods.match.v1.replies import Reader, Reply
from semuq._methods.match.v1.sentences import score_sentences
from semuq._methods.match.v1.support import mean_support
from semuq._methods.match.v1.tokens import NEGATOR
from semuq._results import Explanation, Group, Span
from semuq._rows import Row

_MOST_LEADERS = 64  # past this many groups, a sample is tried against the first ones only


def explain(
    row: Row, reader: Reader, replies: Mapping[str, Reply], support: Mapping[str, float]
) -> Explanation:
    """`support` holds each distinct sample's agreement with the others."""
    groups = _groups(row, replies, support)
    answering = (group for group in groups if replies[group.text].trust)
    consensus = next(answering, groups[0]).text
    if not row.answer:
        return Explanation(groups, consensus)
    samples = [replies[text] for text in sorted(row.samples)]
    unsupported = _unsupported(row.answer, reader, replies[row.answer], samples)
    return Explanation(
        groups, consensus, unsupported, score_sentences(row.answer, row.samples, reader)
    )


def _groups(
    row: Row, replies: Mapping[str, Reply], support: Mapping[str, float]
) -> tuple[Group, ...]:
    """The best supported sample leads a group, and later ones join the leader they agree with."""
    counts = Counter(row.samples)
    leaders: list[str] = []
    leader_of: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-support[text], -counts[text], len(text), text)):
        fits = {leader: _fit(replies[text], replies[leader]) for leader in leaders[:_MOST_LEADERS]}
        best = max(fits, key=fits.__getitem__, default=text)
        leader_of[text] = best if fits.get(best, 0) >= 0.5 else text
        if leader_of[text] == text:
            leaders.append(text)
    members: dict[str, list[int]] = {leader: [] for leader in leaders}
    for text, position in zip(row.samples, row.positions, strict=True):
        members[leader_of[text]].append(position)
    groups = (Group(text, len(at) / len(row.samples), tuple(at)) for text, at in members.items())
    return tuple(sorted(groups, key=lambda group: -group.share))


def _fit(one: Reply, other: Reply) -> float:
    """Agreement without the discount for hedging. Refusals form a group of their own."""
    trust = min(one.trust, other.trust)
    return one.agreement(other) / trust if trust else float(one.trust == other.trust)


def _unsupported(
    text: str, reader: Reader, answer: Reply, samples: list[Reply]
) -> tuple[Span, ...]:
    """Runs of words that fewer than half of the samples support."""
    support = mean_support(answer.whole, [sample.whole for sample in samples])
    terms = answer.whole.terms
    doubted = {terms[key].token.surface or key for key, share in support.items() if share < 0.5}
    places: list[tuple[int, int]] = []
    marked = False
    # Backwards, so that a negation is marked with the word that it negates.
    for start, end, token in reversed(reader.vocabulary.placed_tokens(text)):
        marked = (token.surface or token.key) in doubted or (marked and token.part == NEGATOR)
        if marked:
            if places and not text[end : places[-1][0]].strip(" -"):
                end = places.pop()[1]
            places.append((start, end))
    return tuple(Span(text[start:end], start, end) for start, end in reversed(places))
