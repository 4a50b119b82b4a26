"""Which of a file's columns plays which role."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache

from semuq._errors import InputError

# The usual names of each role, its own first. Letter case, spaces and punctuation do not count.
_USUAL = {
    "id": "id custom_id question_id prompt_id query_id qid example_id unique_id uid",
    "question": "question prompt query problem instruction user_input input inputs messages",
    "context": "context contexts retrieved_contexts passages retrieval_context",
    "answer": "answer response output completion generation prediction reply",
    "samples": "samples sampled_responses sampled_answers responses completions generations "
    "outputs candidates",
    "sample": "sample sample_text sampled_response sampled_answer text",
    "sample_logprobs": "sample_logprobs",
    "answer_logprobs": "answer_logprobs",
    "answer_tokens": "answer_tokens",
    "vectors": "vectors",
    "schema": "schema",
    "tools": "tools",
    "sampling": "sampling",
    "gold": "gold gold_answer gold_answers ground_truth reference references reference_answer "
    "correct_answer expected_answer target targets gts reward_model",
    "correct": "correct is_correct",
    "wrong": "wrong is_wrong incorrect hallucinated is_hallucination",
}
# DeepEval's names, which yield to any of the above.
_OTHERWISE = {"answer": "actualoutput", "gold": "expectedoutput"}
ROLES = tuple(_USUAL)
LABELS = ("gold", "correct", "wrong")

# These only describe a row, so the likeliest name wins. A guess at the others would change scores.
_FIRST_WINS = ("id", "question", "context", "sample")

_NUMBERED = re.compile(
    r"(s|(?:sampled?)?(?:sample|response|answer|output|completion|generation)s?)(\d{1,5})"
)


@dataclass(frozen=True, slots=True)
class Layout:
    """What the user has said about a file. An empty column name switches its role off."""

    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    id_pattern: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for role, name in self.columns.items():
            if role not in ROLES:
                raise InputError(f"no column role is called {role!r}; roles: {', '.join(ROLES)}")
            if not isinstance(name, str):
                raise InputError(f"the column for {role!r} must be named by text, not {name!r}")
        try:
            re.compile(self.id_pattern or "")
        except re.error as error:
            raise InputError(f"the id pattern is not a regular expression: {error}") from None
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"no encoding is called {self.encoding!r}; try cp1252") from None


@dataclass(frozen=True, slots=True)
class Columns:
    """The column of each role that is present, and `wide`: columns that each hold a sample.

    `spare_context` serves the rows whose context is blank.
    """

    roles: dict[str, str]
    wide: list[str]
    spare_context: str | None = None


@lru_cache(maxsize=1024)
def bare(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


_BARE = {role: [bare(name) for name in names.split()] for role, names in _USUAL.items()}
_KNOWN = frozenset(name for names in _BARE.values() for name in names) | {*_OTHERWISE.values()}


def count_known(names: Iterable[str], layout: Layout) -> int:
    """How many different names have a role: the mark of a header row."""
    chosen = [part for name in layout.columns.values() for part in name.split(",")]
    return len(
        {
            bare(name)
            for name in names
            if bare(name) in _KNOWN or _NUMBERED.fullmatch(bare(name)) or _named([name], chosen)
        }
    )


def find_columns(names: Collection[str], layout: Layout, skip: Collection[str] = ()) -> Columns:
    """Give out the roles but those in `skip`. Raises `InputError` where that would be a guess."""
    roles: dict[str, str] = {}
    wide: list[str] = []
    for role, wanted in layout.columns.items():
        found = [wanted] if wanted in names else _named(names, [wanted])
        if role == "samples" and wanted not in names and (len(found) != 1 or "*" in wanted):
            wide = _named(names, wanted.split(","))
        elif found:
            roles[role] = _only(found, role)

    free = [name for name in names if name not in roles.values() and name not in wide]
    open_roles = [role for role in ROLES if role not in layout.columns and role not in skip]
    if "sample" in layout.columns and "samples" in open_roles:
        open_roles.remove("samples")
    for role in open_roles:
        if found := _usual(free, role):
            roles[role] = _only(found, role)
    if "samples" in open_roles and "samples" not in roles:
        wide = _numbered(free)
    spare = None
    if "context" in open_roles and (retrieved := _called(free, "retrievalcontext")):
        # In DeepEval's rows `context` is the ideal one, and not what the model was shown.
        spare, roles["context"] = roles["context"], retrieved[0]
    return Columns({role: name for role, name in roles.items() if role not in skip}, wide, spare)


def names_of(roles: Collection[str], names: Collection[str], layout: Layout) -> list[str]:
    """Every column that has, or could be taken to have, one of these roles."""
    chosen = _named(names, [layout.columns.get(role, "") for role in roles])
    usual = {stem for role in roles for stem in _BARE[role]}
    return [name for name in names if name in chosen or _stem(name) in usual]


def reply_columns(names: Collection[str]) -> list[str]:
    """The columns whose names suit one reply of the model, likeliest sample first."""
    usual = [*_BARE["sample"], *reversed(_BARE["answer"]), _OTHERWISE["answer"]]
    return [name for stem in usual for name in _called(names, stem)]


def unmatched(names: Collection[str], layout: Layout) -> list[str]:
    """The columns that the user has named and that are not there."""
    wanted = [name for name in layout.columns.values() if name and not _named(names, [name])]
    return [part for name in wanted for part in name.split(",") if not _named(names, [part])]


def _named(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The names that match one of `wanted`, in any letter case and with * for any text."""
    patterns = [name.strip().casefold().replace("[", "[[]") for name in wanted if name]
    return [
        name
        for name in names
        if any(fnmatchcase(name.strip().casefold(), pattern) for pattern in patterns)
    ]


def _usual(names: Collection[str], role: str) -> list[str]:
    by_rank = [_called(names, usual) for usual in _BARE[role]]
    if role in names:
        return [name for name in by_rank[0] if name.startswith(role)]
    if by_rank[0] or role in _FIRST_WINS:
        return next(filter(None, by_rank), [])
    return [name for found in by_rank for name in found] or _called(names, _OTHERWISE.get(role))


def _called(names: Iterable[str], stem: str | None) -> list[str]:
    return [name for name in names if _stem(name) == stem]


def _stem(name: str) -> str:
    """A repeated header is told apart by " (again)", and is as good a candidate as the first."""
    return bare(name.partition(" (again")[0])


def _numbered(names: Iterable[str]) -> list[str]:
    series: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        if found := _NUMBERED.fullmatch(_stem(name)):
            series.setdefault(found[1], []).append((int(found[2]), name))
    longer = [sorted(members) for members in series.values() if len(members) > 1]
    if len(longer) > 1:
        starts = " and ".join(repr(members[0][1]) for members in longer)
        raise InputError(
            f"{starts} each begin a series of samples; choose with --column 'samples=NAME*'"
        )
    return [name for members in longer for _, name in members]


def _only(found: list[str], role: str) -> str:
    if len(found) > 1:
        raise InputError(
            f"the columns {' and '.join(map(repr, found))} could each be the {role}; "
            f"choose with --column {role}=NAME"
        )
    return found[0]
