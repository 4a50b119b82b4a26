"""Score a folder on a Ray cluster. Ray Data hands out the files and retries what fails.

A file is the unit of work. A worker scores it just as one process would, so its shard has the
same rows, order and messages, appears whole or not at all, and resumes when it is retried.
"""

import json
import logging
import socket
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from semuq._batch.journal import digest, journal_for, journal_path
from semuq._batch.score_job import Progress, ScoreJob, ScoreSummary
from semuq._errors import InputError, SemuqError
from semuq._files.sources import data_files
from semuq._scorer import Scorer, setup_of
from semuq._support import extra

with extra("ray", "Scoring on a Ray cluster"):
    import ray
    import ray.data


def score_folder(
    job: ScoreJob, source: Path, output: Path, address: str, progress: Progress
) -> ScoreSummary:
    """Write a shard for each file, under its name. `output` appears once all are there."""
    _check_folders(source, output)
    keys = {
        str(path.relative_to(source)): digest([path, path.stat().st_size, path.stat().st_mtime_ns])
        for path in data_files(source)
    }
    shards = output.with_name(f".{output.name}.partial")
    job = job.as_begun([journal_path(output), *shards.rglob("*.journal")])
    summary = job.summary()
    settings = job.settings() | asdict(job.layout) | {"sort": job.sort or None}
    with journal_for(output, settings) as journal:
        todo = []
        for name, key in keys.items():
            if (done := journal.get(key)) and (shards / name).exists():
                done |= done.get("counts", {})  # where the first release keeps them
                _add(summary, done | {"resumed": done.get("rows", 0)}, name)
            else:
                todo.append(name)
        with _connected(address):
            for name, done in _run(job, source, shards, todo) if todo else ():
                journal.put(keys[name], done)
                _add(summary, done, name)
                progress(summary)
        _publish(shards, keys, output)
    return summary


def _add(summary: ScoreSummary, shard: Mapping[str, Any], name: str) -> None:
    for count in ("rows", "resumed", "accepted"):
        if shard.get(count) is not None:
            setattr(summary, count, (getattr(summary, count) or 0) + shard[count])
    summary.reasons.update(shard["reasons"])
    summary.flags.update(shard["flags"])
    summary.renamed |= shard["renamed"]
    for reason, message in shard["examples"].items():
        summary.examples.setdefault(reason, f"{name}, {message}")


def _check_folders(source: Path, output: Path) -> None:
    if not source.is_dir():
        raise InputError(f"{source} is not a folder; with --ray, give a folder of files")
    if output.is_relative_to(source):
        raise InputError(f"the output {output} is in the input folder; name another")
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"the output {output} exists; with --ray, name a new or empty folder")


def _for_workers(job: ScoreJob) -> Callable[[], ScoreJob]:
    """Workers have another working folder, and a core each."""
    paths = {
        name: str(Path(value).resolve())
        for name in ("embedder", "nli")
        if isinstance(value := getattr(setup_of(job.scorer), name), str) and Path(value).exists()
    }
    make, method = job.scorer.__reduce__()
    scorer = partial(make, *method, **paths, threads=1)
    rest = job.layout, job.explain, job.sort
    return lambda: ScoreJob(scorer(), *rest)


@contextmanager
def _connected(address: str) -> Iterator[None]:
    with redirect_stdout(sys.stderr):
        try:
            # Ray itself would try a dead address for many minutes.
            target = urlsplit(f"//{address.removeprefix('ray://')}")
            if target.port is not None:
                socket.create_connection((target.hostname, target.port), timeout=10).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise SemuqError(f"cannot reach Ray at {address}: {error}") from error
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        ray.data.DataContext.get_current().enable_progress_bars = False
        try:
            yield
        except ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise SemuqError(f"Ray failed: {cause}. The same command resumes the job") from error
        finally:
            ray.shutdown()


def _run(job: ScoreJob, source: Path, shards: Path, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Each file's name and summary, as its shard is finished."""
    resources = ray.cluster_resources()
    on_gpu = resources.get("GPU", 0) >= 1 and _runs_on_gpu(job.scorer)
    slots = int(resources.get("GPU" if on_gpu else "CPU", 0))
    pool = ray.data.ActorPoolStrategy(
        min_size=1,
        initial_size=max(1, min(slots, len(names))),
        max_size=len(names),
        max_tasks_in_flight_per_actor=1,
    )
    files = ray.data.from_items([{"name": name} for name in names], override_num_blocks=len(names))
    reports = files.map(
        _Worker,
        fn_constructor_args=(_for_workers(job), source, shards),
        compute=pool,
        num_cpus=1,
        num_gpus=int(on_gpu),
    )
    for batch in reports.iter_batches(batch_size=None, prefetch_batches=0):
        for name, report in zip(batch["name"], map(json.loads, batch["report"]), strict=True):
            if "error" in report:
                raise SemuqError(report["error"])
            yield str(name), report


def _runs_on_gpu(scorer: Scorer) -> bool:
    """Only torch models do. An embedder is one if loading it, for its settings, loads torch."""
    if device := setup_of(scorer).device:
        return device.startswith("cuda")
    return "nli" in scorer.settings or "torch" in sys.modules


@dataclass
class _Worker:
    """Holds one scorer for all the files that it is given."""

    make_job: Callable[[], ScoreJob]
    source: Path
    shards: Path
    job: ScoreJob | None = None

    def __call__(self, file: Mapping[str, str]) -> dict[str, str]:
        source, shard = self.source / file["name"], self.shards / file["name"]
        try:
            if not source.exists():
                raise InputError(f"a worker cannot see {source}; every node needs it at this path")
            shard.parent.mkdir(parents=True, exist_ok=True)
            self.job = self.job or self.make_job()
            report = vars(self.job.write(source, shard))
        except (SemuqError, OSError) as error:
            # Raised, it would reach the user wrapped in Ray's tracebacks.
            report = {"error": str(error)}
        return {"name": file["name"], "report": json.dumps(report)}


def _publish(shards: Path, names: Collection[str], output: Path) -> None:
    if not all((shards / name).exists() for name in names):
        raise InputError(f"shards are missing from {shards}; every node must share that folder")
    for path in list(shards.rglob("*")):
        if path.is_file() and str(path.relative_to(shards)) not in names:
            path.unlink()  # left by an earlier run, whose input file has since gone
    if output.exists():
        output.rmdir()
    shards.rename(output)
