"""An experiment's TOML file, checked before anything is paid for."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from semuq._errors import InputError
from semuq._experiment.catalogue import CATALOGUE
from semuq._labels.judges import RULE_JUDGES, Judge
from semuq._labels.llm_judge import LlmJudge
from semuq._methods.base import Precision
from semuq._sampling.base import DEFAULT_CONCURRENCY, DEFAULT_SAMPLES, Sampling
from semuq._sampling.connect import LLM
from semuq._support import MAX_SAMPLES

CONFIG_FORMAT = 1

PROMPTS = {
    "sentence": 'Give a brief answer, in one sentence, to this question: "{question}"',
    "steps": 'Work through this problem step by step, and end with the result: "{question}"',
}

Text = Annotated[str, Field(min_length=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class SamplingSection(_Section):
    samples: int = Field(default=DEFAULT_SAMPLES, ge=0, le=MAX_SAMPLES)
    temperature: float = Field(default=Sampling().temperature, gt=0, allow_inf_nan=False)
    top_p: float = Field(default=Sampling().top_p, gt=0, le=1)
    max_tokens: int = Field(default=Sampling().max_tokens, ge=1)
    logprobs: bool = True

    @field_validator("samples")
    @classmethod
    def _can_be_compared(cls, samples: int) -> int:
        if samples == 1:
            raise ValueError("it must be 0, or at least 2")
        return samples


class LlmSection(_Section):
    model: Text
    name: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None
    concurrency: int = Field(DEFAULT_CONCURRENCY, ge=1, le=1024)
    extra_body: dict[str, Any] = {}
    device: Text | None = None

    @property
    def label(self) -> str:
        return self.name or self.model.removeprefix("hf:").rstrip("/").rpartition("/")[2]

    def llm(self) -> LLM:
        key = os.environ.get(self.api_key_env or "")
        if self.api_key_env and not key:
            # The name is not quoted, in case the key itself was put there.
            raise InputError(f"the variable that api_key_env names for {self.model} is not set")
        return LLM(**self.model_dump(exclude={"name", "api_key_env"}), api_key=key)


class DatasetSection(_Section):
    """One of the catalogue's sets by `name`, or a `file` with any name."""

    name: Text
    file: Text | None = None
    columns: dict[str, str] = {}
    encoding: Text | None = None
    source: Text | None = None
    split: Text | None = None
    questions: int | None = Field(None, ge=1)
    prompt: Text | None = None
    judge: Literal["string", "math", "llm"] | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.file and (self.source or self.split):
            raise ValueError("source and split are for a named data set, not a file")
        if not self.file and self.name not in CATALOGUE:
            raise ValueError(f"{self.name!r} is not one of {', '.join(CATALOGUE)}; give its file")
        if not self.file and self.columns:
            raise ValueError("columns are for a file, not a named data set")
        return self

    @property
    def label(self) -> str:
        return self.name if self.file else CATALOGUE[self.name].title

    @property
    def is_math(self) -> bool:
        return not self.file and CATALOGUE[self.name].is_math


class Config(_Section):
    version: Literal[1] = 1
    seeds: list[Annotated[int, Field(ge=0)]] = Field([0], min_length=1)
    methods: list[Text] = Field(["gnll", "seu", "se", "dse", "kle"], min_length=1)
    embedders: list[Text] = []
    precision: Precision | None = None
    nli: Text | None = None
    device: Text | None = None
    options: dict[str, dict[str, Any]] = {}
    sampling: SamplingSection = SamplingSection()
    prompts: dict[str, str] = {}
    judge: LlmSection | None = None
    datasets: list[DatasetSection] = Field(min_length=1)
    llms: list[LlmSection] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        _distinct("seeds", map(str, self.seeds))
        _distinct("embedders", self.embedders)
        _distinct("datasets", (slug(dataset.label) for dataset in self.datasets))
        _distinct("llms", (slug(llm.label) for llm in self.llms))
        for name, template in self.prompts.items():
            if "{question}" not in template:
                raise ValueError(f"prompts.{name} must contain {{question}}")
        known = PROMPTS | self.prompts
        for dataset in self.datasets:
            if dataset.prompt and dataset.prompt not in known:
                raise ValueError(f"the prompt of {dataset.name} must be one of {', '.join(known)}")
            if dataset.judge == "llm" and not self.judge:
                raise ValueError(f"{dataset.name} asks for the llm judge, but there is no [judge]")
        return self

    def template(self, dataset: DatasetSection) -> str:
        name = dataset.prompt or ("steps" if dataset.is_math else "sentence")
        return (PROMPTS | self.prompts)[name]

    def judge_of(self, dataset: DatasetSection) -> Judge:
        if self.judge and dataset.judge in (None, "llm"):
            return LlmJudge(self.judge.model, self.judge.llm())
        return RULE_JUDGES[dataset.judge or ("math" if dataset.is_math else "string")]


def read_config(path: Path) -> Config:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    if isinstance(version := table.get("version"), int) and version > CONFIG_FORMAT:
        raise InputError(f"{path} is for a newer semuq (version {version}); upgrade semuq")
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{path}: {'; '.join(map(_fault, error.errors()))}") from None


def slug(label: str) -> str:
    """A name as part of a file's name, the same where file names ignore case."""
    return re.sub(r"[^\w+]+", "-", label.casefold())[:60].strip("-") or "unnamed"


def _distinct(key: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            hint = "; give each its own name" if key in ("datasets", "llms") else ""
            raise ValueError(f"{key} has {name!r} more than once{hint}")


def _fault(error: Any) -> str:
    place = "".join(
        f" #{part + 1}" if isinstance(part, int) else f".{part}" for part in error["loc"]
    )
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "unknown key (a top-level key must stand above the first [section])"
    return f"{place[1:]}: {message}" if place else str(message)
