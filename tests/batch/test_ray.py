"""Against a real cluster of two nodes."""

import json
import socket
import subprocess
import time
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import semuq
from support.cli import SEMUQ, run
from support.needs import need
from support.ray_cluster import local_cluster
from support.tables import jsonl, questions, read_jsonl

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address():
    need("ray")
    with local_cluster(nodes=2, gpus=1) as found:
        yield found


@pytest.fixture
def ray(address):
    import ray

    ray.init(address)
    yield ray
    ray.shutdown()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "day=2").mkdir(parents=True)
    return tmp_path / "in"


def start(*args):
    return subprocess.Popen([*SEMUQ, "score", *map(str, args)], stderr=subprocess.PIPE, text=True)


def wait_for(found, process):
    while not (value := found()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    return value


def busy_worker(output):
    """A process of this test's own cluster that has written part of a shard."""
    import psutil

    started = {str(path) for path in output.parent.glob(f".{output.name}.partial/.*.tmp")}
    for child in psutil.Process().children(recursive=True) if started else ():
        with suppress(psutil.Error):
            if any(file.path in started and file.position for file in child.open_files()):
                return child
    return None


def test_shards_equal_one_process_even_when_a_worker_is_killed(address, folder, tmp_path):
    rows = questions(16_000)
    (folder / "a.jsonl").write_text(jsonl(rows[:8000]) + "{broken\n")
    (folder / "b.jsonl").write_text(jsonl(rows[8000:]))
    pq.write_table(pa.Table.from_pylist(rows[:50]), folder / "day=2" / "c.parquet")
    out = tmp_path / "out"
    with start(folder, "--ray", address, "-o", out) as process:
        wait_for(lambda: busy_worker(out), process).kill()
        assert not out.exists()
        report = process.stderr.read()
    assert process.returncode == 0, report
    assert "Scored 16,050 of 16,051 rows" in report
    assert "resumed" in report
    assert "a.jsonl, line 8001: not valid JSON" in report

    expected = [
        row | r.to_dict() for row, r in zip(rows, semuq.Scorer().score_many(rows), strict=True)
    ]
    *first, broken = read_jsonl(out / "a.jsonl")
    assert first + read_jsonl(out / "b.jsonl") == expected
    assert broken["reason"] == "invalid_row"
    assert pq.ParquetFile(out / "day=2" / "c.parquet").read().to_pylist() == expected[:50]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
    assert len([path for path in out.rglob("*") if path.is_file()]) == 3


def test_a_job_for_gpus_claims_one_and_resumes_after_a_bad_file(ray, address, folder, tmp_path):
    (folder / "a.jsonl").write_text(jsonl(questions(10)))
    (folder / "b.parquet").write_text("PAR1 cut short")
    args = [folder, "--ray", address, "-o", tmp_path / "out", "--device", "cuda"]
    with start(*args, "--method", "match@1") as process:
        wait_for(lambda: not ray.available_resources().get("GPU"), process)
        report = process.stderr.read()
    assert process.returncode == 1
    assert "b.parquet: the Parquet file is damaged" in report
    assert "Traceback" not in report
    assert not (tmp_path / "out").exists()

    (folder / "b.parquet").unlink()
    assert "(10 resumed" in run("score", *args).stderr
    assert {row["method_version"] for row in read_jsonl(tmp_path / "out" / "a.jsonl")} == {1}
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.jsonl"]


def test_the_scorer_is_a_map_batches_callable(ray):
    rows = [*questions(40), {"id": "q40", "question": "?", "answer": "a", "samples": ["a"]}]
    scored = ray.data.from_items(rows, override_num_blocks=2).map_batches(
        semuq.BatchScorer, compute=ray.data.ActorPoolStrategy(size=1), batch_size=10
    )
    found = {row["id"]: row for row in json.loads(json.dumps(scored.take_all(), default=list))}
    for row, result in zip(rows, semuq.Scorer().score_many(rows), strict=True):
        assert found[row["id"]] == row | result.to_dict()


def test_an_output_that_holds_other_files_is_refused(address, folder, tmp_path):
    (folder / "a.jsonl").write_text("")
    for output, cause in [(folder / "out", "in the input folder"), (tmp_path, "exists")]:
        done = run("score", folder, "--ray", address, "-o", output)
        assert (done.returncode, cause in done.stderr) == (1, True)


def test_a_dead_address_is_refused(folder, tmp_path):
    need("ray")
    (folder / "a.jsonl").write_text("")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = run("score", folder, "--ray", address, "-o", tmp_path / "out")
    assert (done.returncode, f"cannot reach Ray at {address}" in done.stderr) == (1, True)
