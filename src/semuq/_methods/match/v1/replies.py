"""Read all the texts of one row, in the light of its question and of each other."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from semuq._methods.match.v1 import results
from semuq._methods.match.v1.comparison import agreement
from semuq._methods.match.v1.grammar import YES
from semuq._methods.match.v1.reading import Reading, read
from semuq._methods.match.v1.refusals import gives_up, without_declining
from semuq._methods.match.v1.similarity import link_similar_words
from semuq._methods.match.v1.tokens import CONTENT, NAME, Token
from semuq._methods.match.v1.vocabulary import Vocabulary
from semuq._methods.match.v1.words import plain_token

_LIST_NUMBER = re.compile(r"^[ \t#*]*(?:Step )?\d{1,2}[.):](?=[ *]+\S)", re.MULTILINE)
_PLAIN = Vocabulary(plain_token)
_QUESTION_CHARS = 2000  # a longer prompt is mostly passages, and its question is at the end

HEDGED_TRUST = 0.75
WORKING_SHARE = 0.1  # where texts have final results, the part of agreement left to the rest


@dataclass(slots=True, eq=False)
class Reply:
    whole: Reading
    result: Reading | None = None
    trust: float = 1.0  # 0 for a refusal, and between for a hedged answer

    def agreement(self, other: "Reply") -> float:
        trust = min(self.trust, other.trust)
        if not trust:
            return 0.0
        agreed = agreement(self.whole, other.whole)
        if self.result or other.result:
            final = agreement(self.result or self.whole, other.result or other.whole)
            agreed = WORKING_SHARE * agreed + (1 - WORKING_SHARE) * final
        return trust * agreed


class Reader:
    """Reads texts as replies to one question."""

    def __init__(self, vocabulary: Vocabulary, question: str | None) -> None:
        self.vocabulary = vocabulary
        tokens = _PLAIN.tokens(question[-_QUESTION_CHARS:]) if question else []
        keys = [t.key for t in tokens if t.part == CONTENT or t.key == "or"]
        self.asked = frozenset(keys)
        if "or" in self.asked:
            # The options of "Chile or Peru?" are answers, not echoes.
            places = [i for i, key in enumerate(keys) if key == "or"]
            self.asked -= {key for i in places for key in keys[max(i - 1, 0) : i + 2]}

    def replies(self, texts: Iterable[str]) -> dict[str, Reply]:
        distinct = sorted(set(texts))
        worked = 3 * sum(map(results.is_worked, distinct)) > len(distinct)
        replies = {text: self.reply(text, worked) for text in distinct}
        if len(replies) > 1:
            link_similar_words(
                [
                    r
                    for reply in replies.values()
                    if reply.trust
                    for r in (reply.whole, reply.result)
                    if r
                ]
            )
        return replies

    def tokens(self, text: str) -> list[Token]:
        if "\n" in text:
            text = _LIST_NUMBER.sub("", text)
        return self.vocabulary.tokens(results.without_latex(text))

    def reading(self, tokens: list[Token], text: str) -> Reading:
        """With no content word, a text stands for itself: "The Who", "?"."""
        reading = read(tokens, self.asked)
        if reading.terms:
            return reading
        if tokens and tokens[0].key in ("it", "he", "she", "they", "there") and len(tokens) > 2:
            return read([YES])  # "It does."
        return read([Token(" ".join(t.key for t in tokens if t.key.isalpha()) or text.strip())])

    def reply(self, text: str, worked: bool = False) -> Reply:
        rest = without_declining(text)
        tokens = self.tokens(text if rest is None else rest)
        if rest is not None and (
            not self._answers(read(tokens, self.asked)) or (worked and gives_up(text))
        ):
            return Reply(Reading(), trust=0.0)
        whole = self.reading(tokens, text)
        final = results.stated_result(rest or text, self.vocabulary)
        if worked:
            final = (
                results.outcome(final, self.asked)
                or final
                or results.verdict(whole, tokens)
                or self._unstated_result(rest or text, tokens)
            )
        result = read(final, self.asked) if final else None
        return Reply(
            whole,
            result if result and result.terms else None,
            1.0 if rest is None else HEDGED_TRUST,
        )

    def _unstated_result(self, text: str, tokens: list[Token]) -> list[Token]:
        if found := results.calculated(self.tokens(results.after_last_equals(text))):
            return found
        plain = results.without_asides(text)
        return results.outcome(tokens if plain == text else self.tokens(plain), self.asked)

    @staticmethod
    def _answers(rest: Reading) -> bool:
        """Whether what follows a hedge has something new that could be an answer."""
        return any(
            not term.echo and (term.kind == NAME or term.salience > 0.6)
            for term in rest.terms.values()
        )
