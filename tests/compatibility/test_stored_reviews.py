"""A review database opens whole in every later release. The archives are never regenerated."""

import json
import tarfile
from datetime import timedelta
from pathlib import Path

import pymarc
import pytest
from fastapi.testclient import TestClient

from mltc_toolkit import Policy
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


@pytest.mark.parametrize("version", range(1, len(schema.MIGRATIONS) + 1))
def test_each_version_gives_its_records_verdicts_queue_and_downloads(
    version, tmp_path, monkeypatch
):
    for archive in ("format-1.tar.xz", f"reviews-{version}.tar.xz"):
        with tarfile.open(HERE / archive) as packed:
            packed.extractall(tmp_path, filter="data")
    monkeypatch.setattr(database, "_RESTORABLE", timedelta(days=36_500))
    app = create_app(
        Projects([tmp_path / "models/stack"], Policy),
        database.Database(tmp_path / "reviews.sqlite"),
        settings=Settings(jobs=1),
        limits=Limits(request_bytes=10**6, upload_bytes=10**6, timeout=30),
        access=Access(is_private=True),
        hosts=None,
        origins=[],
        learns=False,
        logs=False,
    )
    root = "http://localhost/v1/projects/stack/reviews/"
    with TestClient(app, root, headers={"x-reviewer": "Ben"}) as api:
        answers = json.loads((tmp_path / "answers.json").read_bytes())
        assert only(answers, {route: api.get(route).json() for route in answers}) == answers
        reviewed = list(map(json.loads, (tmp_path / "reviewed.jsonl").read_bytes().splitlines()))
        assert len(reviewed) == 4
        assert only(reviewed, list(map(json.loads, api.get("download").iter_lines()))) == reviewed
        [marc] = pymarc.MARCReader(api.get("download?batch=2&format=marc").content)
        assert (marc["245"]["a"], marc["650"]["a"]) == ("Färjan", "Ferries")
        assert api.post("batches/1/next").json() == {"record": 3}  # Ben has skipped the second
