"""The review routes, as a program would use them."""

import csv
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count

import pymarc
import pytest
from annif_client import AnnifClient

from mltc_toolkit import read_documents

TOPICS = "http://example.org/topics/"
NUMBERS = count()


@pytest.fixture
def ana(api, reviewer):
    return reviewer(api, "Ana Łoś")


@pytest.fixture
def ben(api, reviewer):
    return reviewer(api, "Ben")


def notices(size):
    return [{"id": f"n{n}", "text": f"Ferry {next(NUMBERS)}"} for n in range(size)]


def test_five_reviewers_at_once_get_each_record_once(api, ana, reviewer):
    batch = ana.upload_documents(notices(40))

    def work(name):
        person = reviewer(api, name)
        taken = []
        while record := person.next(batch):
            taken.append(record)
            person("POST", f"records/{record}/finish")
        return taken

    with ThreadPoolExecutor(5) as pool:
        taken = dict(zip("ABCDE", pool.map(work, "ABCDE"), strict=True))
    everything = [record["id"] for record in ana.records(batch)]
    assert sorted(record for own in taken.values() for record in own) == everything
    progress = ana("GET", f"batches/{batch}").json()
    assert progress["records"] == {"open": 0, "finished": 40, "conflict": 0, "removed": 0}
    assert progress["finished_by"] == {name: len(own) for name, own in taken.items() if own}


def test_a_held_record_stays_with_its_reviewer_and_a_skipped_one_comes_last(ana, ben):
    batch = ana.upload_documents(notices(3))
    first, second, third = (record["id"] for record in ana.records(batch))
    assert [ana.next(batch), ben.next(batch), ana.next(batch)] == [first, second, first]
    assert ben("POST", f"records/{first}/hold").json()["record"]["holder"] == ana.name
    ana("POST", f"records/{first}/skip")
    assert ana.next(batch) == third
    ana("POST", f"records/{third}/finish")
    assert ana.next(batch) == first
    ana("POST", f"records/{first}/finish")
    assert ana.next(batch) is None
    ben("POST", f"records/{second}/release")
    assert ana.next(batch) == second


def test_the_least_certain_record_can_come_first(ana, ben, new_documents):
    vague = {"id": "vague", "text": "The matter was discussed."}
    batch = ana.upload_documents([*new_documents, vague])
    ranked = ana.records(batch, order="uncertain")
    certainties = [record["certainty"] for record in ranked]
    assert certainties == sorted(certainties)
    assert ranked[0]["document_id"] == "vague"
    taken = [reviewer.next(batch, order="uncertain") for reviewer in (ana, ben)]
    assert taken == [record["id"] for record in ranked[:2]]


def test_a_conflict_is_shown_and_held_back_until_someone_settles_it(ana, ben):
    batch = ana.upload_documents(notices(1))
    record, before = ana.next(batch), datetime.now(UTC).replace(microsecond=0)
    [accepted] = ana.judge(record, "ferries", "accept")["history"]
    assert (accepted["reviewer"], accepted["label"]) == (ana.name, TOPICS + "ferries")
    assert before <= datetime.fromisoformat(accepted["time"]) <= datetime.now(UTC)
    ana.judge(record, "ports", "accept")
    assert ben.judge(record, TOPICS + "ferries", "reject")["outcome"] == "conflict"
    assert [one["id"] for one in ana.records(batch, state="conflict")] == [record]
    assert ana.downloaded(batch) == []

    settled = ben.judge(record, "ferries", "reject", overrules=[accepted["id"]])
    assert [(one["verdict"], one["ended_by"]) for one in settled["history"]] == [
        ("accept", "Ben"),
        ("reject", None),
    ]
    [document] = ana.downloaded(batch)
    assert (document["id"], document["labels"], document["rejected"]) == (
        "n0",
        ["ports"],
        ["ferries"],
    )
    assert ana.downloaded(batch, only_finished=True) == []


def test_acceptance_counts_the_verdicts_that_stand(ana):
    batch = ana.upload_documents(notices(1))
    record = ana.next(batch)
    for label, verdict in [("ferries", "reject"), ("ferries", "accept"), ("ferries", "accept")]:
        ana.judge(record, label, verdict, origin="recommended")
    ana.judge(record, "ports", "reject", origin="recommended")
    ana.judge(record, "buses", "accept", origin="suggested")
    assert ana.judge(record, "buses", None)["outcome"] is None
    verdicts = ana("GET", f"batches/{batch}").json()["verdicts"]
    assert verdicts["recommended"] == {"accept": 1, "reject": 1}
    assert verdicts["suggested"] == {"accept": 0, "reject": 0}


def test_verdicts_are_saved_all_or_none_and_need_a_name(api, ana, reviewer):
    record = ana.paste(text=f"Ferry {next(NUMBERS)}")["id"]
    sent = [{"label": label, "verdict": "accept"} for label in ("ferries", "no such")]
    assert "no label 'no such'" in ana("POST", f"records/{record}/verdicts", 400, json=sent).text
    reviewer(api, "")("POST", f"records/{record}/verdicts", 400, json=sent[:1])
    assert ana("GET", f"records/{record}").json()["labels"] == []


def test_a_record_keeps_its_own_labels_unless_they_are_rejected(ana):
    labels = ["ferries", "ports", "retired-term"]
    given = {"id": "a", "text": "Ferry", "labels": labels, "language": "en", "date": "2024"}
    given["metadata"] = {"authors": ["Aho", "Berg"]}
    batch = ana.upload_documents([given, {"id": "untouched", "text": "Bus", "labels": ["buses"]}])
    record = ana.next(batch)
    flags = [label["flag"] for label in ana("GET", f"records/{record}").json()["labels"]]
    assert flags == [None, None, "unknown"]
    ana.judge(record, "ports", "reject")
    assert ana.downloaded(batch) == [
        {**given, "labels": ["ferries", "retired-term"], "rejected": ["ports"], "unfinished": True}
    ]


def test_update_learns_from_a_review_that_only_rejects(ana, models, new_documents, cli, tmp_path):
    def best_three(model):
        out = cli("predict", model, "reviewed.jsonl", "--top", 3).out
        return {label["id"] for label in json.loads(out)["labels"]}

    batch = ana.upload_documents(new_documents[3:4])
    record = ana.next(batch)
    suggested = ana("GET", f"records/{record}/suggestions").json()["results"]
    rejected = {ana.judge(record, label["id"], "reject")["id"] for label in suggested[:3]}
    (tmp_path / "reviewed.jsonl").write_bytes(ana.download(batch).content)
    assert best_three(models / "news") == rejected
    cli("update", models / "news", "reviewed.jsonl", "-o", "updated")
    assert len(best_three("updated") - rejected) == 3


def test_records_without_ids_cannot_replace_training_documents(ana):
    batch = ana.upload("texts.csv", "text\nA tram\nA barge\nA barge\n")["batch"]["id"]
    ids = [record["document_id"] for record in ana.records(batch)]
    assert len(ids) == len(set(ids)) == 2
    assert all(identifier.startswith("review-") for identifier in ids)


def test_text_stays_text_in_the_database_and_the_downloads(api, reviewer, tmp_path):
    nasty = "=cmd|'/c calc'!A1\"); DROP TABLE verdicts; --"
    reviewer = reviewer(api, nasty)
    content = json.dumps({"id": "a;1", "title": nasty, "text": 'Å "ferry",\nline two'})
    batch = reviewer.upload('../../x"\r\nSet-Cookie: ö.jsonl', content)["batch"]
    assert (batch["name"], batch["created_by"]) == ("x___Set-Cookie_ ö.jsonl", nasty)
    record = reviewer.next(batch["id"])
    for label, verdict in [("ferries", "accept"), ("ports", "accept"), ("buses", "reject")]:
        reviewer.judge(record, label, verdict)
    assert reviewer.downloaded(batch["id"])[0]["title"] == nasty
    assert reviewer.records(batch["id"], query="drop table")

    table = reviewer.download(batch["id"], format="csv")
    assert table.headers["content-disposition"].endswith("''x___Set-Cookie_-%C3%B6-reviewed.csv")
    [row] = csv.DictReader(io.StringIO(table.content.decode("utf-8-sig"), newline=""))
    assert row["title"] == row["reviewers"] == "'" + nasty
    assert row["accepted_names"] == "Ferries; Ports"
    (tmp_path / "back.csv").write_bytes(table.content)
    [back] = read_documents(tmp_path / "back.csv", strict=True)
    assert (back.id, back.text) == ("a;1", 'Å "ferry",\nline two')
    assert (back.labels, back.rejected) == (("ferries", "ports"), ("buses",))


def test_marc_records_come_back_whole_with_the_reviewed_subjects(ana, marc_record):
    untouched = marc_record("b2", "Bus routes")
    sent = marc_record("b1", "Färjan: the ferry", "buses", "ports") + untouched
    batch = ana.upload("export.mrc", sent)["batch"]["id"]
    record = ana.next(batch)
    ana.judge(record, "ferries", "accept")
    ana.judge(record, "buses", "reject")
    ana("POST", f"records/{record}/finish")
    response = ana.download(batch, format="marc")
    assert response.headers["content-disposition"].endswith("export-reviewed.mrc")
    first, _ = pymarc.MARCReader(response.content)
    assert (first["001"].data, first["245"]["a"]) == ("b1", "Färjan: the ferry")
    assert [field["0"] for field in first.get_fields("650")] == [
        TOPICS + "ports",
        TOPICS + "ferries",
    ]
    assert response.content.endswith(untouched)
    assert "batch of its own" in ana.upload("more.txt", "Ferry", 400, batch=batch)["detail"]
    other = ana.upload_documents(notices(1))
    ana("GET", "download", 400, params={"batch": other, "format": "marc"})


def test_a_pdf_is_a_record(ana, data):
    uploaded = ana.upload("slides.pdf", (data / "formats/pdf/slides.pdf").read_bytes())
    [record] = ana.records(uploaded["batch"]["id"])
    assert record["document_id"] == "slides"
    assert len(ana("GET", f"records/{record['id']}/text").json()["text"]) > 100


def test_files_join_a_batch_and_the_readers_warnings_are_passed_on(ana):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("one.txt", "The first ferry")
        packed.writestr("logo.png", b"\x89PNG\0\0\0\0\0\0\0\0\0\0\0\0")
    uploaded = ana.upload("texts.zip", archive.getvalue())
    [note] = uploaded["notes"]
    assert "such as texts.zip/logo.png" in note
    batch = uploaded["batch"]["id"]
    ana.upload("two.txt", "The second ferry", batch=batch)
    assert [record["document_id"] for record in ana.records(batch)] == ["one", "two"]
    [note] = ana.upload("two.txt", "The second ferry")["notes"]
    assert note == "Records of two.txt that the desk already had, and that keep their verdicts: 1."


@pytest.mark.parametrize(
    ("name", "content", "status", "detail"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n', 400, "a.jsonl, line 2"),
        ("a.csv", "", 400, "a.csv"),
        ("a.txt", " ", 400, "a.txt"),
        ("..", "ferry", 400, "name"),
        ("a" * 300, "ferry", 400, "name"),
        ("a.jsonl", '{"text": "a"}\n' * 10_001, 413, "a.jsonl has more than 10,000 records"),
        ("a.txt", "ferry " * 400_000, 413, "a.txt: the record 'a' has more than 2,000,000"),
        ("a.txt", "ferry " * 600_000, 413, "The request is larger than 3 MB; see --max-upload"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(ana, name, content, status, detail):
    before = ana("GET", "batches").json()
    refusal = ana.upload(name, content, status)["detail"]
    assert detail in refusal
    assert "mltc-" not in refusal  # the temporary folder
    assert ana("GET", "batches").json() == before


def test_a_correction_keeps_the_record_and_a_stale_one_is_refused(ana, ben):
    record = ana.paste(text="The fery sails.", date="2024")
    assert ben.paste(text=" The fery sails.\n", date="2024")["id"] == record["id"]
    ana.judge(record["id"], "ferries", "accept")
    path = f"records/{record['id']}/text"
    review = ana("PUT", path, json={"text": "The ferry sails.", "revision": 1}).json()
    assert review["record"]["document_id"] == record["document_id"]
    assert review["labels"][0]["outcome"] == "accept"
    ben("PUT", path, 409, json={"text": "The fery sank.", "revision": 1})
    assert ana.paste(text="The fery sails.")["document_id"] != record["document_id"]
    ana("POST", "records", 400, json={"text": "a", "date": "2024-13"})


def test_what_is_removed_leaves_queue_and_download_until_it_is_restored(ana):
    batch = ana.upload_documents(notices(1))
    record = ana.next(batch)
    ana.judge(record, "ferries", "accept")
    [document] = ana.downloaded(batch)
    for path in (f"records/{record}/removed", f"batches/{batch}/removed"):
        ana("PUT", path)
        assert document["text"] not in [one["text"] for one in ana.downloaded()]
        offered = ana("POST", f"batches/{batch}/next", 404 if "batch" in path else 200)
        assert not offered.json().get("record")
        ana("DELETE", path)
        assert document["text"] in [one["text"] for one in ana.downloaded()]


def test_each_project_has_its_own_reviews(api, ana, reviewer):
    record, other = ana.paste(text=f"Ferry {next(NUMBERS)}"), reviewer(api, "Ben", "odd")
    for method, path in [
        ("GET", f"records/{record['id']}/text"),
        ("PUT", f"records/{record['id']}/removed"),
        ("POST", f"records/{record['id']}/finish"),
        ("PUT", f"batches/{record['batch']}/removed"),
        ("GET", f"download?batch={record['batch']}"),
    ]:
        other(method, path, 404)
    assert ana("GET", f"records/{record['id']}").json()["record"] == record
    ana("GET", f"records/{2**63}", 400)


def test_annifs_learn_keeps_reviews_and_leaves_the_model_alone(url, ana, models):
    def files():
        return {path: path.stat().st_mtime_ns for path in (models / "news").iterdir()}

    annif, before = AnnifClient(api_base=f"{url}v1/"), files()
    for labels in (["buses", "ports"], ["ferries", "ports"]):
        sent = {"text": "The night boat", "subjects": [{"uri": TOPICS + one} for one in labels]}
        assert annif.learn("news", [sent, {"text": "No subjects"}]).status_code == 204
    [batch] = [one for one in ana("GET", "batches").json() if one["kind"] == "learn"]
    [document] = ana.downloaded(batch["id"], only_finished=True)
    assert (document["text"], set(document["labels"])) == ("The night boat", {"ferries", "ports"})
    assert files() == before
