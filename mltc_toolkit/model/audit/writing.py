"""Writes an audit's findings as a spreadsheet, and as a batch for the review desk."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.files.names import extension
from mltc_toolkit.formats.files.output import open_binary_output, open_output
from mltc_toolkit.formats.files.spreadsheet import csv_writer
from mltc_toolkit.model.audit.findings import Finding
from mltc_toolkit.training.shards import records_of

_COLUMNS = [column.name for column in fields(Finding)]


def write_table(findings: Sequence[Finding], output: Location) -> None:
    rows = map(astuple, findings)
    if extension(Path(output)) == ".xlsx":
        from mltc_toolkit.formats.files.workbook import write_workbook

        with open_binary_output(output) as binary:
            write_workbook(binary, "Findings", _COLUMNS, rows)
        return
    with open_output(output) as stream:
        writer = csv_writer(stream)
        for row in (_COLUMNS, *rows):
            writer.writerow(row)


def write_batch(findings: Sequence[Finding], corpus: Corpus, output: Location) -> None:
    write_documents(_with_findings(corpus, findings), output)


def _with_findings(corpus: Corpus, findings: Sequence[Finding]) -> Iterator[Document]:
    """The records in the order of their surest findings, which their metadata lists."""
    listed: dict[str, dict[str, tuple[str, ...]]] = {}
    for finding in sorted(findings, key=lambda finding: -finding.score):
        labels = listed.setdefault(finding.document, {})
        key = f"audit_{finding.finding}"
        labels[key] = (*labels.get(key, ()), finding.label)
    rows = {str(record.id): row for row, record in enumerate(records_of(corpus))}
    for identifier, labels in listed.items():
        document = corpus[rows[identifier]]
        yield replace(document, metadata={**document.metadata, **labels})
