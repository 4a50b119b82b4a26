"""Stated limits, and small helpers that every part uses."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, TypeVar

from semuq._errors import MissingExtraError

__version__ = "0.2.0"

# Past one of these, the row or request is refused before any work is done.
MAX_SAMPLES = 2048
MAX_TEXT_CHARS = 1_000_000
MAX_LINE_BYTES = 64 * 2**20
MAX_NESTING = 64

T = TypeVar("T")


@contextmanager
def extra(name: str, purpose: str) -> Iterator[None]:
    """Wrap the imports that `purpose` needs, so that a missing one names its extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the extra semuq[{name}] ({error.name} is not installed). "
            f'In the folder that holds semuq\'s source, run: pip install ".[{name}]"'
        ) from error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a temporary path beside `target`, which takes its place if the block succeeds."""
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


class Lazy(Generic[T]):
    """Loads a model on first use, once, whichever thread asks first."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._value: T | None = None

    def get(self) -> T:
        if self._value is None:
            with self._lock:
                if self._value is None:
                    self._value = self._load()
        return self._value


class Memory(Generic[T]):
    """The latest results of costly work. It holds digests of what was asked, and not the texts."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._known: dict[bytes, T] = {}

    def recall(
        self,
        asked: Sequence[object],
        work: Callable[[list[int]], Sequence[T]],
        is_lasting: Callable[[T], bool] = lambda _: True,
    ) -> list[T]:
        """A result for each item. `work` is given the positions of those that are new."""
        keys = [blake2b(ascii(item).encode()).digest() for item in asked]
        found = {key: known for key in keys if (known := self._known.get(key)) is not None}
        if new := {key: at for at, key in enumerate(keys) if key not in found}:
            found |= zip(new, work(list(new.values())), strict=True)
            with self._lock:
                self._known |= {key: found[key] for key in new if is_lasting(found[key])}
                while len(self._known) > self._size:
                    del self._known[next(iter(self._known))]
        return [found[key] for key in keys]


class once(Generic[T]):
    """`functools.cached_property`, without the lock that in Python 3.11 all instances share."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
