import sqlite3
from contextlib import closing

import pytest

from semuq import InputError, SemuqError
from semuq._batch.journal import Journal, journal_for


def test_work_is_there_after_reopening(tmp_path):
    with Journal(tmp_path / "j", {"n": (1, 2)}) as journal:
        journal.put("a", {"text": "\ud83d"})
    with Journal(tmp_path / "j", {"n": (1, 2)}) as journal:
        assert (len(journal), "a" in journal, "b" in journal) == (1, True, False)
        assert (journal.get("a"), journal.get("b")) == ({"text": "\ud83d"}, None)


def test_other_settings_are_refused_only_once_there_is_work(tmp_path):
    with Journal(tmp_path / "j", {"n": 1}):
        pass
    with Journal(tmp_path / "j", {"n": 2}) as journal:
        journal.put("a", 1)
    with pytest.raises(InputError, match="n was 2, now 3"):
        Journal(tmp_path / "j", {"n": 3})


def test_one_job_at_a_time(tmp_path):
    with Journal(tmp_path / "j", {}), pytest.raises(SemuqError, match="another semuq"):
        Journal(tmp_path / "j", {})


def test_a_newer_or_foreign_file_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer semuq"):
        Journal(tmp_path / "new", {})
    (tmp_path / "diary").write_text("Dear diary" * 20)
    with pytest.raises(InputError, match="not a journal"):
        Journal(tmp_path / "diary", {})
    assert (tmp_path / "diary").read_text() == "Dear diary" * 20


@pytest.mark.parametrize(("keep", "left"), [(False, []), (True, ["out.csv.journal"])])
def test_a_finished_job_leaves_only_what_is_asked_for(tmp_path, keep, left):
    with journal_for(tmp_path / "out.csv", {}, keep=keep) as journal:
        journal.put("a", 1)
    assert [path.name for path in tmp_path.iterdir()] == left
