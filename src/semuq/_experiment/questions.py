"""The questions that each seed asks."""

from pathlib import Path

from semuq._batch.journal import Journal, digest
from semuq._errors import InputError
from semuq._experiment.catalogue import CATALOGUE, Question
from semuq._experiment.config import DatasetSection
from semuq._files.columns import Layout
from semuq._files.reading import read_records
from semuq._replies import is_blank
from semuq._sampling.rows import make_prompt


def load_questions(dataset: DatasetSection, base: Path, store: Path) -> list[Question]:
    """Each distinct question once. Paths are relative to `base`; a download is kept in `store`."""
    if dataset.file:
        layout = Layout(dataset.columns, encoding=dataset.encoding)
        found = _from_file(base / Path(dataset.file).expanduser(), layout)
    else:
        found = _from_catalogue(dataset, base, store)
    if not found:
        raise InputError(f"the data set {dataset.name} has no questions with answers")
    distinct: dict[str, Question] = {}
    for question in found:
        first = distinct.setdefault(_identity(question), question)
        first["gold"] = list(dict.fromkeys([*first["gold"], *question["gold"]]))
    return list(distinct.values())


def choose(questions: list[Question], count: int | None, seed: int) -> list[Question]:
    """The seed's own random choice. A larger count keeps the questions of a smaller one."""
    return sorted(questions, key=lambda question: digest([seed, _identity(question)]))[:count]


def _identity(question: Question) -> str:
    return digest([question["question"], question.get("context")])


def _from_file(path: Path, layout: Layout) -> list[Question]:
    questions = []
    for record in read_records(path, layout, need="question"):
        fields = record.fields
        try:
            if record.error:
                raise InputError(record.error)
            make_prompt(fields.get("question"), fields.get("context"))
            if not fields.get("gold"):
                raise InputError("there is no accepted answer ('gold')")
        except InputError as error:
            raise InputError(f"{path}, {record.place}: {error}") from None
        kept = ("id", "question", "context", "gold")
        questions.append({key: fields[key] for key in kept if fields.get(key) is not None})
    return questions


def _from_catalogue(dataset: DatasetSection, base: Path, store: Path) -> list[Question]:
    entry = CATALOGUE[dataset.name]
    source, split = dataset.source or entry.source, dataset.split or entry.split
    settings = {"dataset": dataset.name, "source": source, "split": split}
    with Journal(
        store / f"questions-{dataset.name}-{digest(settings)[:8]}.journal", settings
    ) as kept:
        if not (questions := kept.get("questions")):
            folder = base / Path(source).expanduser()
            loaded = entry.load(str(folder) if folder.is_dir() else source, split)
            questions = [q for q in loaded if not is_blank(q["question"]) and any(q["gold"])]
            kept.put("questions", questions)
    return list(questions)
