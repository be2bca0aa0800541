"""How many planted errors `audit` finds, and its cost beside `fit`: docs/results/libraries.md."""

import csv
import json
import random
import tempfile
from gzip import open as open_gzip
from pathlib import Path

from harness import parser, print_table, toolkit

ERRORS = 200


def plant_errors(records, seed):
    """Remove right labels, and add wrong ones, drawn as often as the catalogue uses them."""
    chance = random.Random(seed)
    assignments = [(record, label) for record in records for label in record["labels"]]
    right = {(record["id"], label) for record, label in assignments}
    planted = {"doubtful": set(), "missing": set()}
    for record, label in chance.sample(assignments, ERRORS):
        record["labels"].remove(label)
        planted["missing"].add((record["id"], label))
    while len(planted["doubtful"]) < ERRORS:
        record = chance.choice(records)
        _, label = chance.choice(assignments)
        if (record["id"], label) not in right and label not in record["labels"]:
            record["labels"].append(label)
            planted["doubtful"].add((record["id"], label))
    return planted


def finding_rows(findings, planted, assignments):
    for kind, errors in planted.items():
        listed = [(row["document"], row["label"]) for row in findings if row["finding"] == kind]
        found = len(errors.intersection(listed)) / ERRORS
        found_early = len(errors.intersection(listed[:1000])) / ERRORS
        yield kind, len(listed), len(listed) / assignments, found, found_early


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0, help="of the planted errors")
    arguments.add_argument("--keep", type=Path, help="a folder for the catalogue and the findings")
    given = arguments.parse_args()
    corpus = given.data / "eurlex57k"
    with open_gzip(corpus / "2002-2006/profiles.jsonl.gz", "rt", encoding="utf-8") as stream:
        records = list(map(json.loads, stream))
    planted = plant_errors(records, given.seed)
    assignments = sum(len(record["labels"]) for record in records)
    with tempfile.TemporaryDirectory() as temporary:
        folder = given.keep or Path(temporary)
        catalogue = folder / "catalogue.jsonl"
        with catalogue.open("w", encoding="utf-8") as stream:
            stream.writelines(json.dumps(record) + "\n" for record in records)
        inputs = catalogue, "--thesaurus", corpus / "eurovoc.ttl"
        fit = toolkit("fit", *inputs, "-o", folder / "model", "-q")
        audit = toolkit("audit", *inputs, "-o", folder / "findings.csv")
        with (folder / "findings.csv").open(encoding="utf-8", newline="") as stream:
            findings = list(csv.DictReader(stream))
    print_table(
        ["List", "Findings", "Share of all labels", "Errors found", "In the first 1,000"],
        finding_rows(findings, planted, assignments),
    )
    print_table(
        ["Command", "CPU seconds", "Ratio", "Peak MB"],
        [
            (
                name,
                round(cost.cpu_seconds),
                f"{cost.cpu_seconds / fit.cpu_seconds:.1f}",
                round(cost.megabytes),
            )
            for name, cost in {"fit": fit, "audit": audit}.items()
        ],
    )


if __name__ == "__main__":
    main()
