"""A model folder's identity and versions."""

import csv
import json
import os
import random
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from mltc_toolkit import Classifier, MltcError, Policy, rollback
from mltc_toolkit.model.folder import read_manifest, read_model, read_version, write_model
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reloading import Projects

ACTIONS = "add", "namesake", "relabel", "unlabel", "remove", "rollback"
SEQUENCES = int(os.environ.get("MLTC_SEQUENCES", "3"))


def stored(folder):
    """Each document's title and labels."""
    state = read_model(folder)
    training = state["learned"]["training"]
    rows = training["assigned"].tolil().rows
    labels = [sorted(state["thesaurus"]["ids"][label] for label in row) for row in rows]
    return sorted(zip(training["titles"], labels, strict=True))


def as_stored(documents):
    return sorted((document.title, sorted(document.labels)) for document in documents)


def killed(work, folder, chance):
    """Leaves the folder as it is at one of the moments when `work` waits for the disk."""
    moments = []

    def remember(descriptor):
        moments.append({path.name: path.read_bytes() for path in folder.iterdir()})

    with patch("os.fsync", remember):
        work()
    shutil.rmtree(folder)
    folder.mkdir()
    # Half of the kills come at the end, around the switch.
    for name, content in chance.choice(chance.choice([moments, moments[-2:]])).items():
        (folder / name).write_bytes(content)


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_no_sequence_of_changes_and_kills_loses_or_doubles_a_document(
    tmp_path, saved, corpus, stored_bytes, seed
):
    folder = Path(shutil.copytree(saved, tmp_path / "model"))
    chance = random.Random(seed)
    unused = list(corpus[40:70])

    def predictions():
        return list(Classifier.load(folder, jobs=1).suggest(corpus[70:73], top=5))

    def update(*records, remove=()):
        return lambda: Classifier.load(folder, jobs=1).update(records, remove=remove).save(folder)

    def planned(action, documents, chosen):
        """The work, and the plain list of documents after it."""
        others = [document for document in documents if document is not chosen]
        if action == "add":
            new = unused.pop()
            return update(new), [*documents, new]
        if action == "namesake":
            new = replace(unused.pop(), id=chosen.id)
            return update(new), [*documents, new]
        if action == "relabel":
            new = replace(chosen, text=f"{chosen.text} More.", labels=unused[0].labels)
            return update(new), [*others, new]
        if action == "unlabel":
            return update(replace(chosen, labels=())), documents
        training = read_model(folder)["learned"]["training"]
        return update(remove=[training["ids"][training["titles"].index(chosen.title)]]), others

    versions = {1: (corpus[:40], predictions())}
    for action in chance.sample(ACTIONS * 2, 12):
        is_killed = chance.random() < 0.4
        before = read_manifest(folder)
        documents, _ = versions[before.current.number]
        chosen = chance.choice(documents[-3:])
        if action == "rollback":
            number = chance.choice(before.others or before.versions).number
            work, expected = (lambda to=number: rollback(folder, to)), versions[number][0]
        else:
            work, expected = planned(action, documents, chosen)
        killed(work, folder, chance) if is_killed else work()

        number = read_manifest(folder).current.number
        if is_killed and number == before.current.number:
            expected = documents
        assert stored(folder) == as_stored(expected)
        found = predictions()
        assert versions.setdefault(number, (expected, found))[1] == found
        if action == "remove" and not is_killed:
            assert not read_manifest(folder).others
            assert expected[0].title.encode() in stored_bytes(folder)
            assert chosen.title.encode() not in stored_bytes(folder)


def test_rollback_goes_back_step_by_step_and_forth_again(cli):
    folder = Path("m")
    for number in range(1, 9):
        write_model(folder, {"number": number})
    assert "at version 7. To undo that: rollback --to 8" in cli("rollback", folder).err
    assert rollback(folder) == 6 and read_model(folder) == {"number": 6}
    assert "no version 3. It is at version 6, and keeps 4, 5, 6, 7, 8" in (
        cli("rollback", folder, "--to", 3, status=2).err
    )
    assert write_model(folder, {"number": 9}).version == 9
    assert (rollback(folder), rollback(folder, 8)) == (6, 8)


def test_versions_share_their_files_and_a_damaged_one_is_not_returned_to(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(6, 10_000), dtype=np.uint8)
    for changing in noise[1:]:
        write_model(tmp_path, {"shared": noise[0], "changing": changing})
    assert len(list(tmp_path.glob("shared.*"))) == 1
    assert len(read_manifest(tmp_path).versions) == 4  # a fifth would pass 2.5 times one's room
    assert (read_version(tmp_path, 3)[0]["changing"] == noise[3]).all()
    for earlier in tmp_path.glob("changing.*"):
        if earlier.name not in read_manifest(tmp_path).current.files:
            earlier.write_bytes(earlier.read_bytes()[:5000])
    with pytest.raises(MltcError, match="damaged"):
        rollback(tmp_path)
    assert (read_model(tmp_path)["changing"] == noise[5]).all()


def test_a_few_updates_can_be_undone_under_a_running_server(saved, corpus, tmp_path):
    folder = Path(shutil.copytree(saved, tmp_path / "model"))
    for document in corpus[40:42]:
        Classifier.load(folder, jobs=1).update([document]).save(folder)
    projects = Projects([folder], Policy)
    assert (rollback(folder), rollback(folder)) == (2, 1)
    projects.reload_changed()
    projects.reload_changed()  # it waits for the folder to be left alone
    served = projects.by_id["model"].suggest(corpus[40:41], 5)
    assert served == Project("saved", saved).suggest(corpus[40:41], 5)


def test_a_fit_over_a_trained_model_keeps_its_identity_and_can_be_undone(cli, saved, examples):
    shutil.copytree(saved, "m")
    predict = "predict", "m", examples / "documents.jsonl"
    trained = cli(*predict).out
    fit = "fit", "--thesaurus", examples / "thesaurus.ttl", "-o"
    assert "rollback returns to version 1" in cli(*fit, "m").err
    cli(*fit, "other/m")
    original, refitted, other = (read_manifest(Path(name)) for name in (saved, "m", "other/m"))
    assert original.identity == refitted.identity != other.identity
    assert "2: fit" in cli("info", "m").out and cli(*predict).out != trained
    cli("rollback", "m")
    assert cli(*predict).out == trained


@pytest.mark.parametrize("archive", ["format-1", "format-2"])
def test_an_old_model_keeps_its_identity_and_comes_back_after_an_update(cli, archive):
    with tarfile.open(Path(__file__).parents[1] / f"compatibility/{archive}.tar.xz") as packed:
        packed.extractall(filter="data")
    model = Path("models/ltr-lean")
    identity = read_manifest(model).identity
    labels = cli("predict", model, "documents.jsonl").out
    cli("update", model, "documents.jsonl")
    assert read_manifest(model).identity == identity != read_manifest(Path("models/ltr")).identity
    cli("rollback", model)
    assert cli("predict", model, "documents.jsonl").out == labels


def test_a_manifest_that_a_reader_holds_open_is_still_switched(tmp_path, monkeypatch):
    """Windows refuses to rename a file over an open one."""
    write_model(tmp_path, {"text": "a long value " * 20})
    rename = Path.replace

    def refusing(source, target):
        if target.name == "manifest.json":
            raise PermissionError(13, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    write_model(tmp_path, {"text": ""}, keep_versions=False)
    assert read_model(tmp_path) == {"text": ""}


def test_the_changes_of_a_thesaurus_can_be_listed_later(cli, saved, examples):
    def listed(text):
        return [(row["change"], row["name"]) for row in csv.DictReader(text.splitlines())]

    shutil.copytree(saved, "m")
    turtle = (examples / "thesaurus.ttl").read_text()
    Path("new.ttl").write_text(turtle.replace('"Ferries"', '"Ferry lines"'))
    cli("update", "m", "--thesaurus", "new.ttl")
    cli("update", "m", "--thesaurus", "new.ttl", "--changes", "forgotten.csv")
    assert listed(Path("forgotten.csv").read_text()) == [("renamed", "Ferry lines")]
    assert listed(cli("info", "m", "--from", 3, "--to", 1).out) == [("renamed", "Ferries")]
    assert listed(cli("info", "m", "--from", 2).out) == []


def test_a_check_keeps_the_old_model_only_if_the_new_one_is_worse(cli, saved, corpus):
    def write(name, documents):
        fields = (
            {"id": d.id, "title": d.title, "text": d.text, "labels": d.labels} for d in documents
        )
        Path(name).write_text("\n".join(map(json.dumps, fields)))
        return name

    shutil.copytree(saved, "m")
    check = "--check", write("check.jsonl", corpus[50:])
    shifted = [replace(d, labels=corpus[row + 7].labels) for row, d in enumerate(corpus[:40])]
    refusal = cli("update", "m", write("shifted.jsonl", shifted), *check, status=2)
    assert "significantly worse" in refusal.err and read_manifest(Path("m")).current.number == 1
    assert "neither adds nor removes" in cli("update", "m", "check.jsonl", *check, status=2).err
    accepted = cli("update", "m", write("new.jsonl", corpus[40:50]), *check)
    assert "It is version 2" in accepted.err and "nDCG@5 0." in accepted.err
