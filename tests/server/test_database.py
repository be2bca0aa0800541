import sqlite3
import sys
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from mltc_toolkit import Concept, Document, Thesaurus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.server.reviews import batches, queue, schema
from mltc_toolkit.server.reviews.database import Database, default_path, timestamp
from mltc_toolkit.server.reviews.intake import Intake, NewRecord
from mltc_toolkit.server.reviews.reviewer import Reviewer
from mltc_toolkit.server.reviews.verdicts import Judge, judged_labels

SEA = Thesaurus.from_concepts([Concept(id="urn:a/1", label="Ferries")])
ANA = Reviewer("Ana")


@pytest.fixture
def database(tmp_path):
    """With one batch of two records."""
    database = Database(tmp_path / "new" / "reviews.sqlite")
    with database.transaction() as db:
        batch = batches.create(
            db, SimpleNamespace(identity="m", id="news", place="news"), "a.csv", "upload", "Ana"
        )
        for text in ("ferry", "bus"):
            Intake(db, "m", SEA).take(batch, NewRecord(Document(text=text)))
    return database


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")
def test_the_default_file_is_in_the_users_data_folder(monkeypatch, tmp_path, database):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert default_path() == tmp_path / "mltc-toolkit" / "reviews.sqlite"
    assert database.path.stat().st_mode & 0o077 == 0


def test_an_abandoned_record_is_handed_out_again_but_last(database, monkeypatch):
    with database.transaction() as db:
        with monkeypatch.context() as patch:
            patch.setattr(queue, "HOLD", timedelta())
            assert queue.take_next(db, 1, ANA, "file") == 1
        assert [
            queue.take_next(db, 1, Reviewer(name), "file") for name in ("Ben", "Cy", "Ana")
        ] == [
            2,
            1,
            None,
        ]


def test_another_models_thesaurus_does_not_take_over_a_label(database):
    other = Thesaurus.from_concepts([Concept(id="urn:b/1", label="Ferries")])
    with database.transaction() as db:
        Judge(db, 1, ANA, SEA).give("1", "accept", "added")
        [(label, judged)] = judged_labels(db, 1, other).items()
    assert (label, judged.position, judged.history[0].name) == ("urn:a/1", None, "Ferries")


def test_what_was_removed_is_deleted_after_thirty_days(database):
    with database.transaction() as db:
        Judge(db, 1, ANA, SEA).give("1", "accept", "added")
        for record, days in [(1, 31), (2, 29)]:
            time = timestamp(timedelta(-days))
            db.execute("UPDATE records SET removed_at = ? WHERE id = ?", [time, record])
    with Database(database.path).transaction() as db:
        assert [row["text"] for row in db.execute("SELECT text FROM documents")] == ["bus"]
        assert not db.execute("SELECT * FROM verdicts").fetchall()


def test_a_migration_happens_whole_or_not_at_all(database, monkeypatch):
    release, step = schema.MIGRATIONS, "ALTER TABLE records ADD COLUMN note TEXT"
    monkeypatch.setattr(schema, "MIGRATIONS", [*release, [step, "NOT SQL"]])
    assert "syntax error" in Database(database.path).fault()
    monkeypatch.setattr(schema, "MIGRATIONS", [*release, [step]])
    with Database(database.path).transaction() as db:
        assert len(db.execute("SELECT note FROM records").fetchall()) == 2
    monkeypatch.setattr(schema, "MIGRATIONS", release)
    assert "newer mltc-toolkit" in Database(database.path).fault()


def test_a_file_that_is_not_ours_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other")) as db:
        db.execute("CREATE TABLE loans (id)")
    (tmp_path / "text").write_text("Not a database, but somebody's notes. " * 10)
    for name, cause in [("other", "another program's"), ("text", "not a database")]:
        before = (tmp_path / name).read_bytes()
        assert cause in Database(tmp_path / name).fault()
        assert (tmp_path / name).read_bytes() == before


def test_a_full_disk_is_reported_and_loses_nothing(database):
    with pytest.raises(MltcError, match="disk is full"), database.transaction() as db:
        db.execute("PRAGMA max_page_count = 1")
        Intake(db, "m", SEA).take(1, NewRecord(Document(text="ferry " * 10_000)))
    with database.transaction() as db:
        assert len(db.execute("SELECT * FROM records").fetchall()) == 2


def test_too_old_an_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "need SQLite 3.32 or later" in Database(tmp_path / "reviews.sqlite").fault()
    assert not list(tmp_path.iterdir())
