"""An uncertainty for each sentence of a long answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from semuq._methods.match.v1.comparison import agreement
from semuq._methods.match.v1.reading import Reading
from semuq._methods.match.v1.replies import Reader, Reply
from semuq._methods.match.v1.similarity import link_similar_words
from semuq._results import Sentence

_MOST_MENTIONS = 8  # sentences of a sample kept for each key, so that the search stays linear


def split(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    from sentencex import get_sentence_boundaries  # type: ignore[import-untyped]

    for found in get_sentence_boundaries("en", text):
        start, sentence = found["start_index"], found["text"]
        if sentence.strip():
            yield start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip())


def score_sentences(answer: str, samples: Sequence[str], reader: Reader) -> tuple[Sentence, ...]:
    places = list(split(answer))
    scores = uncertainties([answer[start:end] for start, end in places], samples, reader)
    return tuple(
        Sentence(answer[start:end], start, end, score)
        for (start, end), score in zip(places, scores, strict=True)
    )


def uncertainties(sentences: Sequence[str], samples: Sequence[str], reader: Reader) -> list[float]:
    """Half from each sample's closest sentence, half from words that few samples have anywhere."""
    claims = [reader.reply(sentence) for sentence in sentences]
    distinct = {text: _Passage(text, reader) for text in sorted(set(samples))}
    readings = [claim.whole for claim in claims]
    for passage in distinct.values():
        readings += [passage.reply.whole, *passage.sentences]
    link_similar_words(readings)
    passages = [distinct[text] for text in sorted(samples)]
    return [round(_uncertainty(claim, passages), 9) for claim in claims]


class _Passage:
    def __init__(self, text: str, reader: Reader) -> None:
        self.reply = reader.reply(text)
        parts = (reader.reply(text[start:end]) for start, end in split(text))
        self.sentences = [part.whole for part in parts if part.trust]
        self._mentions: dict[str, list[Reading]] = defaultdict(list)
        for sentence in self.sentences:
            for key in sentence.terms:
                self._mentions[key].append(sentence)

    def agreement(self, claim: Reading) -> float:
        """With the sentence that shares most with the claim."""
        shared: dict[Reading, float] = defaultdict(float)
        for key, term in claim.terms.items():
            for sentence in self._mentions.get(key, ())[:_MOST_MENTIONS]:
                shared[sentence] += term.weight
        if not (self.reply.trust and self.sentences):
            return 0.0
        return agreement(claim, max(shared, key=shared.__getitem__, default=self.sentences[0]))


def _uncertainty(claim: Reply, passages: Sequence[_Passage]) -> float:
    if not claim.trust:
        return 1.0
    reading = claim.whole
    agreed = fmean(passage.agreement(reading) for passage in passages)
    lacking = 0.0
    for key, term in reading.terms.items():
        support = fmean(passage.reply.whole.support.get(key, 0.0) for passage in passages)
        # The high power leaves out words that a good part of the samples have.
        lacking += 0.0 if term.echo else term.weight * (1 - support) ** 4
    return (1 - agreed + lacking / reading.weight) / 2
