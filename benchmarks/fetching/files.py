"""The files of a repository at one commit, from GitHub or from a copy. None of them runs code."""

import csv
import io
import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import httpx2
import openpyxl

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Files:
    source: str
    repository: str  # OWNER/REPOSITORY/COMMIT

    def read(self, path: str) -> bytes:
        place = f"{self.source.rstrip('/')}/{self.repository}/{path}"
        if not self.source.startswith(("http://", "https://")):
            return Path(place).read_bytes()
        try:
            reply = httpx2.get(place, follow_redirects=True, timeout=60)
        except httpx2.HTTPError as error:
            raise OSError(f"{place}: {error}") from error
        if not reply.is_success:
            raise OSError(f"{place}: HTTP {reply.status_code}")
        return reply.content

    def json(self, path: str) -> Any:
        return json.loads(self.read(path))

    def lines(self, path: str) -> list[Any]:
        return _json_lines(self.read(path))

    def zipped_lines(self, path: str, member: str) -> list[Any]:
        """The JSON Lines file of this name, in whichever folder of the archive."""
        with zipfile.ZipFile(io.BytesIO(self.read(path))) as archive:
            names = {Path(name).name: name for name in archive.namelist()}
            return _json_lines(archive.read(names[member]))

    def table(self, path: str, columns: list[str] | None = None) -> list[dict[str, str]]:
        """Cells are parted by commas in a .csv file, and by tabs in any other."""
        text = io.StringIO(self.read(path).decode("utf-8-sig"), newline="")
        delimiter = "," if path.endswith(".csv") else "\t"
        return list(csv.DictReader(text, columns, delimiter=delimiter, restval=""))

    def sheet(self, path: str) -> list[dict[str, Any]]:
        header, *rows = openpyxl.load_workbook(io.BytesIO(self.read(path))).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]

    def pickled(self, path: str) -> Any:
        return _PlainUnpickler(io.BytesIO(self.read(path))).load()


class _PlainUnpickler(pickle.Unpickler):
    """Reads lists, dicts, strings and numbers."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"the pickle asks to run {module}.{name}, which is refused")


def _json_lines(content: bytes) -> list[Any]:
    return [json.loads(line) for line in content.splitlines() if line.strip()]
