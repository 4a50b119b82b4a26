"""`--record`: keep scored traffic as rows that `calibrate` reads once they are labelled."""

import asyncio
import logging
import os
import threading
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from semuq._errors import InputError
from semuq._results import RESULT_FORMAT
from semuq._server.web import encode


class Recorder:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"--record writes JSON Lines, so its name must end in .jsonl: {path}")
        self._path = path
        self._lock = threading.Lock()
        self._append(b"")

    async def keep(self, row: Mapping[str, Any]) -> str | None:
        """The row's id, or None if it could not be written, which must not cost the answer."""
        row_id = uuid.uuid4().hex
        time = datetime.now(UTC).isoformat(timespec="seconds")
        fields = {"id": row_id, "time": time, **row, "correct": None, "semuq_format": RESULT_FORMAT}
        try:
            await asyncio.to_thread(self._append, encode(fields) + b"\n")
        except OSError as error:
            logging.getLogger("semuq").error("a row was not recorded: %s", error)
            return None
        return row_id

    def _append(self, line: bytes) -> None:
        """Opened for each row, so that the file can be moved away while the server runs."""
        with self._lock, open(self._path, "a+b", opener=_private) as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                # An editor or a full disk can leave the last line without its end.
                line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)


def _private(path: str, flags: int) -> int:
    """The rows hold users' prompts."""
    return os.open(path, flags, 0o600)
