"""A review database opens whole in every later release. The archives are never regenerated."""

import json
import sqlite3
import tarfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pymarc
import pytest
from fastapi.testclient import TestClient

from mltc_toolkit import Classifier, Policy
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.server.app import create_app
from mltc_toolkit.server.limits import Limits
from mltc_toolkit.server.reloading import Projects
from mltc_toolkit.server.reviews import database, schema
from mltc_toolkit.server.reviews.access import Access

HERE = Path(__file__).parent


def only(stored, found):
    """What was found, without the keys that later releases have added."""
    if isinstance(stored, dict):
        return {key: only(value, found[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [only(*pair) for pair in zip(stored, found, strict=True)]
    return found


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """The model that the reviews were made with."""
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(HERE / "format-1.tar.xz") as packed:
        packed.extractall(folder, filter="data")
    return Projects([folder / "models/stack"], Policy)


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def unpacked(version):
        with tarfile.open(HERE / f"reviews-{version}.tar.xz") as packed:
            packed.extractall(tmp_path, filter="data")
        return tmp_path / "reviews.sqlite"

    monkeypatch.setattr(database, "_RESTORABLE", timedelta(days=36_500))
    return unpacked


def client(projects, reviews):
    app = create_app(
        projects,
        database.Database(reviews),
        settings=Settings(jobs=1),
        limits=Limits(request_bytes=10**6, upload_bytes=10**6, timeout=30),
        access=Access(is_private=True),
        hosts=None,
        origins=[],
        learns=False,
        logs=False,
    )
    root = "http://localhost/v1/projects/stack/reviews/"
    return TestClient(app, root, headers={"x-reviewer": "Ben"})


@pytest.mark.parametrize("version", range(1, len(schema.MIGRATIONS) + 1))
def test_each_version_gives_its_records_verdicts_queue_and_downloads(
    version, stack, unpack, tmp_path
):
    with client(stack, unpack(version)) as api:
        answers = json.loads((tmp_path / "answers.json").read_bytes())
        assert only(answers, {route: api.get(route).json() for route in answers}) == answers
        reviewed = list(map(json.loads, (tmp_path / "reviewed.jsonl").read_bytes().splitlines()))
        assert len(reviewed) == 4
        assert only(reviewed, list(map(json.loads, api.get("download").iter_lines()))) == reviewed
        [marc] = pymarc.MARCReader(api.get("download?batch=2&format=marc").content)
        assert (marc["245"]["a"], marc["650"]["a"]) == ("Färjan", "Ferries")
        assert api.post("batches/1/next").json() == {"record": 3}  # Ben has skipped the second


def test_a_record_that_version_1_had_twice_becomes_one_with_its_conflict(stack, unpack):
    with closing(sqlite3.connect(reviews := unpack(1))) as db, db:
        db.executescript(
            """INSERT INTO batches VALUES (6, 'stack', 'again.jsonl', 'upload', 'Cy', '2026', NULL);
            INSERT INTO records (id, batch, document_id, source_id, digest, heading, added_at)
                SELECT 10, 6, document_id, source_id, digest, heading, added_at
                FROM records WHERE id = 1;
            INSERT INTO documents SELECT 10, title, date, language, metadata, labels, rejected, text
                FROM documents WHERE record = 1;
            INSERT INTO verdicts
                SELECT 99, 10, label, name, 'reject', origin, 'Cy', time, NULL, NULL
                FROM verdicts WHERE id = 1;"""
        )
    with client(stack, reviews) as api:
        [record] = api.get("batches/6/records").json()["records"]
        assert (record["id"], record["state"]) == (1, "conflict")
        assert api.get("figures").json()["uncounted"] == 1


def test_version_1s_judged_batches_pass_over_a_namesake_with_another_thesaurus(
    stack, unpack, tmp_path
):
    namesake = Classifier("br", jobs=1).fit(["chess", "go"] * 10, [["79.811"], ["79.818"]] * 10)
    namesake.save(tmp_path / "classes/stack")
    reviews = unpack(1)
    for projects, names in [
        (Projects([tmp_path / "classes/stack"], Policy), set()),
        (stack, {"notices.jsonl", "export.mrc"}),
    ]:
        with client(projects, reviews) as api:
            listed = {batch["name"] for batch in api.get("batches").json()}
        assert listed & {"notices.jsonl", "export.mrc"} == names
