"""The words that have a fixed role. All are English unless a comment says otherwise."""

import re
from functools import cache
from importlib.resources import files


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Skipped without a trace: they neither carry content nor give the next word a role.
FILLERS = _words("""
    a an the this these those it its he she they his her their them him i we you your our my me us
    there here do does did has have had having will would shall should can could may might also
    very really just quite indeed actually certainly definitely sure well please so then therefore
    thus hence about approximately around roughly nearly exactly only such any both each own too
    answer question final called named known think believe say said mr mrs ms dr sir
""")
COPULAS = _words("is are was were be been being am")
PREPOSITIONS = _words("""
    of in on at to from for with by as into onto than per via between among through
    during since until within against toward towards upon across along out off like
""")
SUBJECT = "^"  # the role of a word that follows no other
LISTED = "&"  # the role of a later item of a list, whose order means nothing
_OPPOSED = {"for": "against", "on": "off", "since": "until", "to": "from", SUBJECT: "than"}
OPPOSED_ROLES = frozenset([*_OPPOSED.items(), *zip(_OPPOSED.values(), _OPPOSED, strict=True)])
CONJUNCTIONS = _words("and or nor &")
CLAUSE_OPENERS = _words("""
    but however although though because while whereas which who whom whose that where when what
    how why if unless whether instead rather yet
""")
# Also French, German, Spanish, Portuguese, Italian, Dutch, Polish, Swedish, Turkish, Indonesian,
# Vietnamese, Russian, Ukrainian, Greek, Arabic, Hebrew, Hindi, Chinese, Japanese and Korean.
NEGATORS = _words("""
    not no never none neither nobody nothing nowhere cannot without lack lacks lacked unable
    fail fails failed
    dont doesnt didnt isnt arent wasnt werent cant wont
    pas jamais aucun aucune nicht kein keine keinen nie nunca nao non niet geen inte degil tidak
    bukan khong не нет ні δεν لا ليس لم لن לא नहीं 不 没 沒 未 ない ません なかった 안 않 없 못
""")
# A reply that opens with one of these, in any of the same languages, gives a verdict.
_YES = _words("""
    yes yeah yep true correct absolutely oui ja si sim tak evet да так ναι نعم כן हाँ 是的 はい 네
""")
_NO = _words("""
    no nope false incorrect non nein nao nee nej nie hayır нет ні οχι لا לא नहीं 不是 いいえ 아니요
""")
VERDICTS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)

# Two lists that mark out a direction in any embedding table: from words that frame an answer
# to words that could be one.
THINGS = _words("""
    paris egypt brazil smith maria einstein oxygen gold lung horse eagle rice wine piano tennis
    hammer oak cotton spanish teacher truck venus cancer bridge protein kitchen
""")
FRAMING = _words("""
    called known located considered generally usually provides includes occurs became make use give
    get happen approximately actually important main various certain way example result currently
    correct
""")

_ENDINGS = ("ies", "ied", "ing", "es", "ed", "e", "y", "s")
_NEGATIVE_PREFIX = re.compile(
    r"(?:un|non|dis|in|im|ir|il|anti|hyper|endo|intra|homo|a(?=sy|ty))(?=.{4})"
)
_OPPOSED_PREFIXES = {"hyper": "hypo", "endo": "exo", "intra": "inter", "homo": "hetero"}


def stem(word: str) -> str:
    """The word without a plural or tense ending."""
    if word.endswith(_ENDINGS) and not word.endswith(("ss", "us", "is")):
        for ending in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= 3:
                word = word.removesuffix(ending)
                break
    doubled = len(word) > 3 and word[-1] == word[-2] and word[-1] in "bdgmnprt"
    return word[:-1] if doubled else word


def opposite(key: str) -> str:
    """What a stem would deny if it has a prefix or suffix, as "unstable" and "useless" do."""
    if found := _NEGATIVE_PREFIX.match(key):
        return _OPPOSED_PREFIXES.get(found[0], "") + key[found.end() :]
    return key.removesuffix("less") + "ful" if key.endswith("less") else ""


@cache
def contrasts() -> dict[str, tuple[str, ...]]:
    """For each stem in `contrasts.txt`: its kind, its member's key, and the opposite key if any."""
    table: dict[str, tuple[str, ...]] = {}
    for line in files(__package__).joinpath("contrasts.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        members = [[stem(word) for word in member.split()] for member in line.split("|")]
        keys = [member[0] for member in members]
        for i, member in enumerate(members):
            entry = (f"#{keys[0]}", keys[i], keys[1 - i] if len(keys) == 2 else "")
            table.update(dict.fromkeys(member, entry))
    return table
