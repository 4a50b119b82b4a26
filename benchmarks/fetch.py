"""Download the public sets that the benchmarks and training scripts read. See docs/data.md."""

import argparse
import gzip
import hashlib
import json
import sys
from pathlib import Path

from common import read_set
from fetching.catalogue import LEFT_OUT, SETS, DataSet
from fetching.files import GITHUB, Files
from fetching.rows import Row

from semuq._support import replacing


def chosen(names: list[str]) -> list[DataSet]:
    """In the catalogue's order, in which a set follows the one that it is computed from."""
    if not names:
        return [item for item in SETS if item.folder != "nli"]
    wanted = set()
    for name in names:
        found = {item.key for item in SETS if name.rstrip("/") in item.spellings}
        if not found and name not in LEFT_OUT:
            known = ", ".join(item.key for item in SETS)
            raise ValueError(f"no set or folder is called {name!r}. The sets are: {known}")
        wanted |= found | {key.replace("nli/", "samples/") for key in found if key[:4] == "nli/"}
    return [item for item in SETS if item.key in wanted]


def digest(rows: list[Row]) -> str:
    return hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()[:12]


def difference(item: DataSet, rows: list[Row]) -> str | None:
    """How `rows` differ from those that the manual's figures were measured on."""
    if len(rows) != item.rows:
        return f"{item.rows} rows were expected"
    if item.digest and digest(rows) != item.digest:
        return "their content is not as expected"
    return None


def fetch(item: DataSet, data: Path, source: str) -> tuple[str, list[Row]]:
    """What was done, and the set's rows."""
    target = data / f"{item.key}.jsonl.gz"
    if target.exists():
        return "already there", read_set(data, item.name, item.folder)
    origin = data if item.repository is None else Files(source, item.repository)
    rows = list(item.convert(origin))
    if not rows:
        raise ValueError("the source gave no rows")
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as temporary:
        temporary.write_bytes(gzip.compress(lines.encode(), mtime=0))
    return "written", rows


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder to fill")
    parser.add_argument("names", nargs="*", help="sets or folders (default: all but nli)")
    parser.add_argument(
        "--source", default=GITHUB, help="a URL or folder that holds OWNER/REPOSITORY/COMMIT/PATH"
    )
    options = parser.parse_intermixed_args(argv)
    try:
        items = chosen(options.names)
    except ValueError as error:
        parser.error(str(error))

    failed, different = [], []
    for item in items:
        print(f"{item.key}: ", end="", flush=True)
        try:
            done, rows = fetch(item, options.data, options.source)
        except Exception as error:  # a source can be broken in any way, and the others still count
            print(f"FAILED: {type(error).__name__}: {error}")
            failed.append(item.key)
            continue
        problem = difference(item, rows)
        print(f"{done}, {len(rows)} rows" + (f". DIFFERENT: {problem}" if problem else ""))
        print(f"  {item.repository or 'computed here'}. Licence: {item.licence}")
        different += [item.key] if problem else []

    for name, reason in LEFT_OUT.items():
        if not options.names or {name, "samples"} & set(options.names):
            print(f"{name}: left out. {reason}")
            failed += [name] if name in options.names else []
    if different:
        print(f"Not the rows behind the manual's figures: {', '.join(different)}", file=sys.stderr)
    if failed:
        print(f"Not fetched: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
