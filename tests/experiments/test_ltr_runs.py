import csv
import json
from pathlib import Path

import mltc_toolkit as mt
from mltc_toolkit.runs.reports.plots import Plot


def test_an_outside_run_makes_one_more_system_and_is_not_resumed_when_it_changes(
    cli, examples, monkeypatch
):
    monkeypatch.setattr(Plot, "image", lambda plot, extension: b"<svg/>")
    lines = (examples / "documents.jsonl").read_text().splitlines()[:80]
    Path("docs.jsonl").write_text("\n".join(lines))
    records = list(map(json.loads, lines))

    def precisions(run):
        mt.write_run(run, "peer.trec")
        systems = ("--methods", "ltr", "--rankers", "", "--run-feature", "peer=peer.trec")
        cli("experiment", "ltr", "docs.jsonl", *systems, "-o", "study")
        with Path("study/tables/plain.csv").open(encoding="utf-8") as stream:
            return {row["System"]: float(row["MAP"]) for row in csv.DictReader(stream)}

    informed = precisions({r["id"]: dict.fromkeys(r["labels"], -5.0) for r in records})
    assert informed["ltr"] < 0.9 and informed["ltr+peer"] == 1
    assert precisions({r["id"]: {"ferries": 1} for r in records})["ltr+peer"] < 0.9
