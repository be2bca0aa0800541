import csv
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from mltc_toolkit import Document, MltcError, audit, read_documents, read_thesaurus


@pytest.fixture(scope="module")
def audited(examples, tmp_path_factory):
    """The example records, with a wrong label planted on ten and a right one removed from ten."""
    folder = tmp_path_factory.mktemp("audit")
    documents = list(read_documents(examples / "documents.jsonl"))
    wrong = [one.id for one in documents if one.labels and "ferries" not in one.labels][::25][:10]
    lacking = [one.id for one in documents if "ferries" in one.labels and one.labels[1:]][:10]

    def changed(document):
        labels = {*document.labels} ^ ({"ferries"} if document.id in wrong + lacking else set())
        rejected = ("ferries",) if document.id == lacking[0] else ()
        return replace(document, labels=tuple(sorted(labels)), rejected=rejected)

    catalogue = [*map(changed, documents), Document(id="new", text="Ferry fares will rise.")]
    # Copies would vouch for a wrong label, if they were in another fold.
    first = next(one for one in catalogue if one.id == wrong[0])
    catalogue += [replace(first, id=f"copy-{number}") for number in range(6)]
    thesaurus = read_thesaurus(examples / "thesaurus.ttl")
    files = {"output": folder / "findings.csv", "batch": folder / "batch.jsonl"}
    findings = audit(catalogue, thesaurus=thesaurus, **files)
    return findings, catalogue, wrong, lacking, folder


def found(findings, kind):
    return {one.document for one in findings if (one.finding, one.label) == (kind, "ferries")}


def test_planted_errors_are_found_in_short_lists(audited):
    findings, catalogue, wrong, lacking, _ = audited
    assert len(found(findings, "doubtful") & {*wrong}) >= 8
    assert {wrong[0], "copy-0"} <= found(findings, "doubtful")
    assert len(found(findings, "missing") & {*lacking}) >= 4  # of nine; seeds give 4 to 7
    assert found(findings, "missing").isdisjoint([lacking[0], "new"])
    labels = {document.id: document.labels for document in catalogue}
    for kind in ("doubtful", "missing"):
        listed = [one for one in findings if one.finding == kind]
        assert len(listed) <= 0.15 * sum(map(len, labels.values()))
        assert all((one.label in labels[one.document]) == (kind == "doubtful") for one in listed)
        assert [one.score for one in listed] == sorted((one.score for one in listed), reverse=True)


def test_the_spreadsheet_has_names_and_reasons(audited):
    findings, *_, folder = audited
    with (folder / "findings.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert list(rows[0])[:4] == ["document", "label", "finding", "score"]
    assert len(rows) == len(findings)
    ferries = [row for row in rows if (row["label"], row["finding"]) == ("ferries", "missing")]
    assert {row["name"] for row in ferries} == {"Ferries"}
    assert all("% likely" in row["reason"] and row["title"] for row in rows)


def test_the_batch_has_the_records_with_their_findings(audited):
    findings, catalogue, *_, folder = audited
    batch = list(read_documents(folder / "batch.jsonl"))
    listed = {
        (document.id, label, kind)
        for document in batch
        for kind in ("doubtful", "missing")
        for label in document.metadata.get(f"audit_{kind}", ())
    }
    assert listed == {(one.document, one.label, one.finding) for one in findings}
    assert batch[0].id == max(findings, key=lambda one: one.score).document
    original = next(document for document in catalogue if document.id == batch[0].id)
    assert (batch[0].text, batch[0].labels) == (original.text, original.labels)


def test_the_command_writes_a_workbook_without_a_thesaurus(cli, examples, monkeypatch):
    monkeypatch.setattr("mltc_toolkit.stages.audit._FOLDS", 2)  # each costs a fit
    lines = (examples / "documents.jsonl").read_text("utf-8").splitlines(keepends=True)
    Path("few.jsonl").write_text("".join(lines[:40]), "utf-8")
    cli("audit", "few.jsonl", "--share", 0.02, "-o", "findings.xlsx")
    header, *rows = openpyxl.load_workbook("findings.xlsx").active.values
    assert header[2] == "finding" and 1 <= len(rows) <= 6
    assert "would replace" in cli("audit", "few.jsonl", "--batch", "few.jsonl", status=2).err


def test_too_few_records_are_refused():
    with pytest.raises(MltcError, match="at least 20 labelled records, not 1"):
        audit([Document(id="a", text="Cod", labels=("fish",))])
