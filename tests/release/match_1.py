"""Record what `match@1` gives on generated rows, and the literals of its source.

Run with the first release's `src` on `PYTHONPATH`. The rows are made from that release's word
lists, at import paths that no longer exist, so that the code under test cannot record itself.
"""

import ast
import gzip
import json
import random
from hashlib import sha256
from pathlib import Path

import semuq

RECORD = Path(__file__).with_name("match-1.json.gz")
PHRASES = Path(__file__).with_name("match-1-phrases.txt")


def outcomes(rows):
    """For each row, its scores and everything else that the first release said about it."""
    scorer = semuq.Scorer("match@1")
    for result in scorer.score_many(rows, explain=True):
        scores, facts = [result.uncertainty], [result.reason, list(result.flags)]
        if why := result.explanation:
            scores += [sentence.uncertainty for sentence in why.sentences]
            scores += [group.share for group in why.groups]
            facts += [
                why.consensus,
                [[group.text, list(group.members)] for group in why.groups],
                [[span.start, span.end] for span in why.unsupported],
                [[sentence.start, sentence.end] for sentence in why.sentences],
            ]
        yield {"scores": [score and round(score, 6) for score in scores], "facts": facts}


def literals(folder):
    """For each file, a digest of its word lists, patterns and numbers."""
    found = {path.name: _literals(ast.parse(path.read_bytes())) for path in folder.glob("*.py")}
    found["contrasts.txt"] = (folder / "contrasts.txt").read_text("utf-8").splitlines()
    del found["__init__.py"]
    return {
        name: sha256(json.dumps(list(found[name])).encode()).hexdigest() for name in sorted(found)
    }


def _literals(node):
    """Docstrings are left out, and so are a class's traits, which describe it to the scorer."""
    if isinstance(node, ast.Constant) and node.value != "":
        yield str(node.value)
    for child in ast.iter_child_nodes(node):
        docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        if not (docstring or (isinstance(node, ast.ClassDef) and isinstance(child, ast.Assign))):
            yield from _literals(child)


def _word_rows(folder):
    """Every entry of every list, where its role decides the score."""
    from semuq._methods.match import lexicon, refusals, units

    def row(answer, *samples):
        return {"answer": answer, "samples": list(samples)}

    grammar = [lexicon.FILLERS, lexicon.COPULAS, lexicon.PREPOSITIONS, lexicon.CONJUNCTIONS]
    for word in sorted(set().union(*grammar, lexicon.CLAUSE_OPENERS, lexicon.NEGATORS)):
        yield row(f"cats {word} chase mice", "cats chase mice", f"mice {word} chase cats", "owls")
    for word in sorted(lexicon.VERDICTS):
        yield row(f"{word}, daily", "Yes.", "Yes, daily", "No.")
    for word in refusals._TELLING.replace("?", "").split("|"):
        yield row(f"I cannot {word} it.", "Oslo", "Oslo")
    for word, value in (units.CARDINALS | units.ORDINALS).items():
        yield row(word, f"{value:g}", f"{value + 1:g}", f"{value:g}")
    for word, value in units.SCALES.items():
        yield row(f"3 {word}", f"{3 * value:.0f}", "3", f"{3 * value:.0f}")
    for word, value in units.FRACTIONS.items():
        yield row(f"three {word}s", f"3/{value}", "3", f"3/{value}")
    bases = {base: word for word, (base, size) in units.UNITS.items() if size == 1}
    for word, (base, size) in units.UNITS.items():
        converted = f"{4 * size:.12f} {bases.get(base, '')}"
        yield row(f"4 {word}", converted, converted, f"5 {word}")
    for line in (folder / "contrasts.txt").read_text("utf-8").splitlines():
        members = [] if line.startswith("#") else [member.split() for member in line.split("|")]
        for i, member in enumerate(members):
            for word in member:
                same, rival = member[-1 if word == member[0] else 0], members[i - 1][0]
                yield row(f"it is {word}", f"it is {same}", f"it is not {rival}", f"it is {rival}")


def _phrase_rows(rng):
    """Each phrase against others of its family, then long and crowded rows from all of them."""
    everything = []
    for family in PHRASES.read_text("utf-8").strip().split("\n\n")[1:]:
        question, *lines = family.replace("\\n", "↵").splitlines()
        phrases = [phrase.replace("↵", "\n") for line in lines for phrase in line.split(" | ")]
        everything += phrases
        for i, phrase in enumerate(phrases):
            near = [phrases[i - 1], phrases[(i + 1) % len(phrases)]]
            yield {"question": question, "answer": phrase, "samples": near + rng.sample(phrases, 2)}
            yield {"answer": phrase, "samples": [phrase, *rng.choices(phrases, k=2)]}
        yield {"question": question, "samples": rng.choices(phrases, k=8)}
        yield {"answer": phrases[0], "samples": [phrases[0]] * 2}
    for _ in range(40):
        sentences = rng.sample(everything, 12)
        answer, *samples = (". ".join(rng.sample(sentences, 8)) for _ in range(4))
        yield {"answer": answer, "samples": samples}
    for count in (32, 33, 150):
        yield {"answer": everything[0], "samples": rng.sample(everything, count)}
    yield {"answer": "", "samples": everything[:3]}
    yield {"question": "Oslo " + "and " * 600, "answer": "Oslo docks", "samples": ["docks", "Oslo"]}
    words = ["".join(rng.choices("bdgklmnprstaeiou", k=7)) for _ in range(1700)]
    yield {"samples": [" ".join(words[:1000]), " ".join(words[700:])]}


def _record():
    folder = Path(semuq.__file__).parent / "_methods" / "match"
    written = (folder.parents[3] / "tests" / "match" / "version_1.jsonl").read_text("utf-8")
    rows = [json.loads(line) for line in written.splitlines()]
    rows = [{key: value for key, value in row.items() if key != "released"} for row in rows]
    rows += [*_word_rows(folder), *_phrase_rows(random.Random(1))]
    record = {
        "version": 1,
        "rows": rows,
        "outcomes": list(outcomes(rows)),
        "literals": literals(folder),
    }
    RECORD.write_bytes(gzip.compress(json.dumps(record, ensure_ascii=False).encode(), mtime=0))


if __name__ == "__main__":
    _record()
