import csv
import json
import re
import runpy
import shutil
import sys
from pathlib import Path

import openpyxl
import pymarc

from mltc_toolkit import Classifier, Document, Suggestion, Suggestions, Thesaurus
from mltc_toolkit.formats.files import workbook
from mltc_toolkit.formats.runs.suggestions import WRITERS


def test_the_guide_runs(cli, examples, monkeypatch):
    shutil.copytree(examples, "examples")
    page = (examples.parent / "docs/catalogue.md").read_text().replace("\\\n", " ")
    outputs = []
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *arguments = line.split()
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(arguments[0], run_name="__main__")
        else:
            outputs.append(cli(*arguments).out)
    records = {r["001"].data: r for r in pymarc.MARCReader(Path("enriched.mrc").read_bytes())}
    subject, provenance = records["new-002"]["650"], records["new-002"]["883"]
    assert (len(records), subject["a"], subject["8"]) == (5, "Ferries", provenance["8"])
    assert provenance["a"].endswith(" subjects") and 0.5 < float(provenance["c"]) <= 1
    scores = [float(field["c"]) for one in records.values() for field in one.get_fields("883")]
    assert min(scores) >= 0.5
    # The model is the same after its updates, and replaces its subjects within the run's scope.
    cli("predict", "subjects", "enriched.mrc", "--only", "budget", "--top", 1, "-o", "again.mrc")
    cli("predict", "subjects", "again.mrc", "--exclude", "ferries", "--cutoff", 1, "-o", "last.mrc")
    for name, expected in {"again.mrc": {"Ferries", "Budget"}, "last.mrc": {"Ferries"}}.items():
        (record,) = (
            r for r in pymarc.MARCReader(Path(name).read_bytes()) if "002" in r["001"].data
        )
        assert {field["a"] for field in record.get_fields("650")} & {
            "Ferries",
            "Budget",
        } == expected
    assert openpyxl.load_workbook("to-check.xlsx").active.max_row == 26
    assert re.search(r"Gold covered.*\n0\.7 ", "".join(outputs), re.DOTALL)


def test_the_example_export_has_date_and_language_where_marc_21_puts_them(examples):
    as_record = runpy.run_path(str(examples / "write_marc.py"))["as_record"]
    document = Document(id="1", title="Fähren", date="1999-05-01", language="de")
    fixed = as_record(document, Thesaurus.from_concepts([]), "local")["008"].data
    assert (len(fixed), fixed[7:11], fixed[35:38]) == (40, "1999", "ger")


def test_marc_gets_the_labels_that_json_lines_gets(cli, examples):
    model = Classifier("svm", thesaurus=examples / "thesaurus.ttl").fit(
        examples / "documents.jsonl"
    )
    model.save("m")
    export = runpy.run_path(str(examples / "write_marc.py"))
    new = examples / "new-documents.jsonl"
    export["write_marc"](export["read_documents"](new), model.thesaurus_, "local", Path("new.mrc"))
    lines = cli("predict", "m", new, "--top", 3).out.splitlines()
    cli("predict", "m", "new.mrc", "--top", 3, "-o", "out.json")
    records = list(pymarc.JSONReader(Path("out.json").read_text()))
    assert [[field["a"] for field in record.get_fields("650")] for record in records] == [
        [label["name"] for label in json.loads(line)["labels"]] for line in lines
    ]
    assert "would replace" in cli("predict", "m", "new.mrc", "-o", "new.mrc", status=2).err


FOUND = [
    Suggestions("007", [Suggestion("=A1", 'a "b"\x07', 0.25, True, notation="004.10")]),
    Suggestions("008", []),
]


def test_every_table_has_the_notation_and_keeps_text_as_text(tmp_path):
    for name in ("jsonl", "csv", "xlsx"):
        WRITERS[name](FOUND, tmp_path / f"a.{name}", False)
    label = {"id": "=A1", "name": 'a "b"\x07', "score": 0.25, "notation": "004.10"}
    records = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    assert records == [{"id": "007", "labels": [label]}, {"id": "008", "labels": []}]
    assert (
        next(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))["notation"] == "004.10"
    )
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(sheet.values)[1:] == [
        ("007", "=A1", 'a "b" ', 0.25, "004.10"),
        ("008", *[None] * 4),
    ]
    assert sheet["B2"].data_type == "s"


def test_rows_past_a_sheet_s_end_go_on_to_another(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_ROWS_PER_SHEET", 2)
    WRITERS["xlsx"](FOUND * 2 + FOUND[:1], tmp_path / "a.xlsx", False)
    assert [sheet.max_row for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")] == [3, 3, 2]
