"""Identity, uploads, figures and health, through the routes of an app in this process."""

import io
import json
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing

import pymarc
import pytest

from mltc_toolkit import Policy
from mltc_toolkit.server.reloading import Projects

TOPICS = "http://example.org/topics/"


@pytest.fixture
def api(projects, app_for, tmp_path):
    with app_for(projects, tmp_path / "reviews.sqlite") as client:
        yield client


@pytest.fixture
def ana(api, reviewer):
    return reviewer(api, "Ana")


@pytest.fixture
def ben(api, reviewer):
    return reviewer(api, "Ben")


def preview(person, name, content, **reading):
    return person("POST", "preview", params={"name": name, **reading}, content=content).json()


# One record


def test_a_record_in_two_batches_is_one_and_opposite_verdicts_conflict(ana, ben):
    notice = {"id": "n1", "text": "The ferry sails"}
    first = ana.upload_documents([notice])
    second = ben.upload_documents([{"id": "n2", "text": "The bus"}, notice])
    record = ana.next(first)
    assert [one["holder"] for one in ben.records(second)] == [None, "Ana"]
    ana.finish(record, "ferries")
    assert ben.judge(ben.records(second)[1]["id"], "ferries", "reject")["outcome"] == "conflict"
    assert ana.downloaded() == []
    ben.judge(record, "ferries", None)
    ana("PUT", f"batches/{first}/removed")
    assert ana.downloaded() == [{**notice, "labels": ["ferries"]}]


def test_a_copy_of_a_file_is_the_same_record_and_a_namesake_is_not(ana):
    batch = ana.upload("a.txt", "The ferry sails")["batch"]["id"]
    ana.upload("a (1).txt", "The ferry sails", batch=batch)
    ana.upload("a.txt", "Hives on a roof", batch=batch)
    records = ana.records(batch)
    assert ana.paste(text="The ferry sails")["id"] == records[0]["id"]
    for record in records:
        ana.finish(record["id"], "ferries")
    assert [document["id"] for document in ana.downloaded()] == ["a", "a~2"]


def test_learn_tells_documents_apart_by_id_and_text(api, ana):
    def sent(key, text, label):
        return {"document_id": key, "text": text, "subjects": [{"uri": TOPICS + label}]}

    night = "The night boat leaves the old quay at ten"
    first = [sent("A", "Annual report", "buses"), sent("B", "Annual report", "ports")]
    for documents in (
        [*first, sent("C", night, "ports")],
        [sent("C", f"{night} sharp", "ferries")],
    ):
        assert api.post("projects/news/learn", json=documents).status_code == 204
    assert [tuple(document.values()) for document in ana.downloaded()] == [
        ("A", "Annual report", ["buses"]),
        ("B", "Annual report", ["ports"]),
        ("C", f"{night} sharp", ["ferries"]),
    ]


def test_the_same_text_with_another_date_is_a_new_record(ana):
    for date, label in [("2019", "ferries"), ("2020", "buses"), ("", "ports")]:
        ana.finish(ana.paste(text="Annual report", date=date)["id"], label)
    documents = ana.downloaded()
    assert [(one.get("date"), one["labels"]) for one in documents] == [
        ("2019", ["ferries"]),
        ("2020", ["buses"]),
        (None, ["ports"]),
    ]
    assert len({document["id"].partition("~")[0] for document in documents}) == 3


def test_a_file_sent_again_keeps_corrections_and_reopens_only_what_changed(ana):
    rows = [{"id": key, "text": f"The fery to the {key} sails at noon"} for key in "abc"]
    batch = ana.upload_documents(rows)
    records = [record["id"] for record in ana.records(batch)]
    corrected = {"text": "The ferry to the a sails at noon", "revision": 1}
    ana("PUT", f"records/{records[0]}/text", json=corrected)
    for record in records:
        ana.finish(record, "ferries")
    rows[1]["text"] += " today"
    rows[2]["labels"] = ["ports"]
    again = ana.upload("again.jsonl", "\n".join(map(json.dumps, rows)))
    assert "are open again: 2" in again["notes"][-1]
    assert [record["state"] for record in ana.records(batch)] == ["finished", "open", "open"]
    assert [one["text"] for one in ana.downloaded()] == [
        corrected["text"],
        rows[1]["text"],
        rows[2]["text"],
    ]


def test_one_name_in_any_case_is_one_person(api, reviewer, ana):
    batch = ana.upload_documents([{"text": "The ferry"}, {"text": "The bus"}])
    upper, lower = reviewer(api, "Åsa"), reviewer(api, "åsa")
    record = upper.next(batch)
    assert lower.next(batch) == record
    upper.judge(record, "ferries", "accept")
    assert lower.judge(record, "ferries", "reject")["outcome"] == "reject"


def test_a_verdict_that_arrives_twice_undoes_no_later_one(ana):
    record = ana.paste(text="The ferry")
    for verdict, key in [("accept", "1"), ("reject", "2"), ("accept", "1")]:
        judged = ana.judge(record["id"], "ferries", verdict, key=key)
    assert judged["outcome"] == "reject"
    ana("POST", f"records/{record['id']}/verdicts?added_at=2020", 409, json=[])


# Uploads


def test_a_preview_shows_the_columns_and_a_correction_changes_them(ana):
    table = (
        "Shelfmark,Annotation,Category,Themen,Added\n"
        "QB 12,The ferry sails to the island at noon,Leaflet,Ferries,01/02/2024\n"
        "QB 13,The bus stops at the harbour,Poster,Buses; Lighthouses,03/02/2024\n"
    )
    shown = preview(ana, "list.csv", table)
    fields = {"id": ["Shelfmark"], "title": [], "text": ["Annotation"], "labels": [], "date": []}
    assert (shown["fault"], shown["table"]["fields"]) == ("", fields)
    assert (shown["records"], shown["labelled"], shown["known"]) == (2, 0, 0)

    reading = {"labels": "Themen", "date": "Added"}
    shown = preview(ana, "list.csv", table, **reading)
    assert shown["table"]["dates_are_ambiguous"]
    assert shown["first"][1]["labels"] == [
        {"label": "Buses", "is_known": True},
        {"label": "Lighthouses", "is_known": False},
    ]
    assert "day or with the month" in ana.upload("list.csv", table, 400, **reading)["detail"]
    assert ana("GET", "batches").json() == []

    batch = ana.upload("list.csv", table, date_order="dmy", **reading)["batch"]["id"]
    ana.finish(ana.next(batch))
    [document] = ana.downloaded(batch)
    assert (document["id"], document["date"]) == ("QB 12", "2024-02-01")
    assert document["labels"] == ["ferries"]
    shown = preview(ana, "list.csv", table, date_order="dmy", **reading)
    assert (shown["known"], shown["finished"]) == (2, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Titel;Kurztext\nFähre;Die Fähre fährt\n".encode("cp1252")),
        ("a.csv", b"id,text\n1,a,b,c\n"),
        ("a.csv", b"text,tags,topic\nThe ferry,Ferries,Ports\n"),
        ("a.xml", b"<shelf><book/></shelf>"),
    ],
)
def test_no_message_speaks_of_the_command_line(ana, name, content):
    shown = preview(ana, name, content)
    said = " ".join([shown["fault"], *shown["notes"]])
    assert name in said
    assert "--" not in said


def test_a_german_header_gives_a_title_and_a_text(ana):
    [shown] = preview(ana, "a.csv", "Titel;Kurztext\nDie Fähre nach Orsay;Sie fährt\n")["first"]
    assert (shown["title"], shown["text"]) == ("Die Fähre nach Orsay", "Sie fährt")


def test_a_batch_names_the_files_that_have_not_arrived_and_can_be_renamed(ana):
    batch = ana("POST", "empty-batch", json={"name": "May", "awaited": ["a.txt", "b.txt"]}).json()[
        "id"
    ]
    assert ana.upload("a.txt", "The ferry", batch=batch)["batch"]["awaited"] == ["b.txt"]
    change = {"name": "Theses, vol. 2", "forgotten": ["b.txt"]}
    assert ana("PATCH", f"batches/{batch}", json=change).json()["awaited"] == []
    assert (
        ana.download(batch).headers["content-disposition"].endswith("Theses-vol-2-reviewed.jsonl")
    )
    ana("PUT", f"batches/{batch}/removed")
    assert "was removed" in ana.upload("b.txt", "The bus", 404, batch=batch)["detail"]


def test_marc_that_came_zipped_is_downloaded_under_its_forms_name(ana, marc_record):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("one.mrc", marc_record("b1", "The ferry"))
    batch = ana.upload("export.zip", archive.getvalue())["batch"]["id"]
    response = ana.download(batch, format="marc")
    assert response.headers["content-disposition"].endswith("export-reviewed.mrc")
    assert response.content == marc_record("b1", "The ferry")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a failure could open a device")
def test_a_users_file_name_never_names_a_file(ana):
    named, listening = [], True

    def note(event, arguments):
        if listening and event == "open" and "aux" in str(arguments[0]):
            named.append(arguments[0])

    sys.addaudithook(note)
    try:
        batch = ana.upload("aux.csv", "id,text\na,The ferry\n")["batch"]
        ana.upload("aux.jsonl", '{"text": "a"}\n' * 10_001, 413)
    finally:
        listening = False
    assert (batch["name"], batch["records"]["open"], named) == ("aux.csv", 1, [])


# Figures


def test_figures_count_finished_records_against_all_that_was_recommended(
    ana, new_documents, tmp_path
):
    documents = [*new_documents[:3], {**new_documents[3], "labels": ["beekeeping"]}]
    batch = ana.upload_documents(documents)
    ana.upload_documents(documents[:1])
    records = [record["id"] for record in ana.records(batch)]
    recommended = [
        [
            label["id"]
            for label in ana("GET", f"records/{record}/suggestions?limit=0").json()["results"]
            if label["decided"]
        ]
        for record in records
    ]
    ana.finish(records[0], recommended[0][0])
    ana.finish(records[1], recommended[1][0], "beekeeping")
    ana.judge(records[2], recommended[2][0], "accept")  # not finished
    ana.finish(records[3])
    offered = sum(len(recommended[row]) for row in (0, 1, 3))
    total = {"records": 3, "recommended": offered, "subjects": 4, "kept": 2}
    assert offered > 4
    assert ana("GET", "figures").json()["total"] == total

    ana.judge(records[1], recommended[1][0], "reject")
    later = {"version": 7, "modified": "2030-01-01T00:00:00Z", "labels": ["ports", "buses"]}
    ana("POST", f"records/{records[2]}/finish", json=later)
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite")) as db, db:
        for record, day in zip(records, ["03-02", "03-08", "03-09", "06-01"], strict=True):
            db.execute(
                "UPDATE records SET finished_at = ? WHERE id = ?", [f"2026-{day}T23:00", record]
            )
    figures = ana("GET", "figures").json()
    assert [(row["version"], row["records"], row["kept"]) for row in figures["versions"]] == [
        (7, 1, 0),
        (1, 3, 1),
    ]
    assert [row["records"] for row in figures["batches"]] == [1, 4]
    weeks = [(row["start"], row["records"]) for row in figures["periods"]]
    assert weeks == [("2026-03-02", 2), ("2026-03-09", 1), ("2026-06-01", 1)]


# Models and health


def test_reviews_follow_their_model_and_not_its_name(models, app_for, reviewer, tmp_path):
    def batches_of(folder, text=""):
        with app_for(Projects([tmp_path / folder], Policy), tmp_path / "reviews.sqlite") as api:
            ana = reviewer(api, "Ana", (tmp_path / folder).name)
            if text:
                ana.upload(f"{text}.txt", text)
            return [batch["name"] for batch in ana("GET", "batches").json()]

    shutil.copytree(models / "news", tmp_path / "topics/model")
    shutil.copytree(models / "odd", tmp_path / "classes/model")
    assert batches_of("topics/model", "ferry") == ["ferry.txt"]
    assert batches_of("classes/model", "metsä") == ["metsä.txt"]
    (tmp_path / "topics/model").rename(tmp_path / "renamed")
    assert batches_of("renamed") == ["ferry.txt"]


def test_the_desk_reads_and_writes_records_as_the_model_does(
    app_for, reviewer, marc_record, cli, tmp_path
):
    rows = [
        f"{n},{text},{label}"
        for n, (text, label) in enumerate([("ferry port", "sea"), ("bus road", "land")] * 10)
    ]
    (tmp_path / "old.csv").write_text("\n".join(["Nr,Inhalt,Fach", *rows]))
    options = ["columns.text=Inhalt", "columns.labels=Fach", "marc.vocabulary=routes"]
    cli("fit", "old.csv", "--method", "br", "-o", "m", *(f"--option={one}" for one in options))
    with app_for(Projects([tmp_path / "m"], Policy), tmp_path / "reviews.sqlite") as api:
        ana = reviewer(api, "Ana", "m")
        [shown] = preview(ana, "new.csv", "Bemerkung,Inhalt,Fach\nA long remark,A ferry,sea")[
            "first"
        ]
        assert (shown["text"], shown["labels"][0]["label"]) == ("A ferry", "sea")
        batch = ana.upload("new.mrc", marc_record("b1", "The ferry"))["batch"]["id"]
        ana.finish(ana.next(batch), "sea")
        [record] = pymarc.MARCReader(ana.download(batch, format="marc").content)
    assert record["650"]["2"] == "routes"


def test_a_full_disk_shows_in_health_and_keeps_no_download_back(api, ana, tmp_path):
    resource = pytest.importorskip("resource")
    ana.finish(ana.paste(text="The ferry")["id"], "ferries")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    size = (tmp_path / "reviews.sqlite").stat().st_size
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        health = api.get("http://localhost/health").json()
        ana("POST", "records", 503, json={"text": "The bus " * 5000})
        assert len(ana.downloaded()) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (health["status"], health["reviews"]) == ("degraded", "unavailable")
    assert api.get("http://localhost/health").json()["status"] == "ok"


def test_a_replaced_review_file_is_used_at_once(ana, tmp_path):
    ana.finish(ana.paste(text="The ferry")["id"], "ferries")
    shutil.copy(tmp_path / "reviews.sqlite", tmp_path / "backup")
    ana.finish(ana.paste(text="The bus")["id"], "buses")
    (tmp_path / "backup").replace(tmp_path / "reviews.sqlite")
    ana.finish(ana.paste(text="The quay")["id"], "ports")
    assert [document["text"] for document in ana.downloaded()] == ["The ferry", "The quay"]
