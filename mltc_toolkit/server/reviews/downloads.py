"""What reviews teach, as files: JSON Lines and CSV for `update`, and MARC for the catalogue."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from sqlite3 import Connection, Row

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import require
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.writing import TABLE_HEADER, json_line, table_row
from mltc_toolkit.formats.files.spreadsheet import csv_writer
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews import records
from mltc_toolkit.server.reviews.uploads import SentFile
from mltc_toolkit.server.reviews.verdicts import judged_labels, with_outcome


@dataclass(frozen=True)
class Reviewed:
    #: With the labels that stand accepted and rejected.
    document: Document
    #: Its ids in the batch's MARC file.
    source_ids: list[str]
    reviewers: list[str]


@dataclass
class Gathered:
    """The records that someone has judged or finished, and how many others there are."""

    reviewed: list[Reviewed] = field(default_factory=list)
    conflicts: int = 0
    untouched: int = 0


def gather(db: Connection, model: str, batch: int | None, thesaurus: Thesaurus) -> Gathered:
    """Of one batch, or of all that are not removed. A record in several of them comes once."""
    rows = db.execute(
        f"""SELECT records.id, finished_by, source_ids, min(entries.id) AS place,
            EXISTS (SELECT 1 FROM standing_verdicts WHERE record = records.id) AS is_judged
        FROM {records.ENTERED} JOIN batches ON batches.id = batch
        WHERE model = :model AND records.removed_at IS NULL
            AND iif(:batch IS NULL, batches.removed_at IS NULL, batch = :batch)
        GROUP BY records.id ORDER BY place""",
        {"model": model, "batch": batch},
    )
    found = Gathered()
    for row in rows:
        if not (row["finished_by"] or row["is_judged"]):
            found.untouched += 1
        elif reviewed := _reviewed(db, row, thesaurus):
            found.reviewed.append(reviewed)
        else:
            found.conflicts += 1
    return found


def _reviewed(db: Connection, row: Row, thesaurus: Thesaurus) -> Reviewed | None:
    """A finished record gives its whole set, any other its verdicts. None in a conflict."""
    labels = judged_labels(db, row["id"], thesaurus)
    if with_outcome(labels, "conflict"):
        return None
    accepted = with_outcome(labels, "accept")
    is_finished = row["finished_by"] is not None
    document = replace(
        records.document_of(db, row["id"]),
        labels=accepted,
        rejected=with_outcome(labels, "reject"),
        none_applies=is_finished and not accepted,
        unfinished=not is_finished,
    )
    names = [verdict.reviewer for judged in labels.values() for verdict in judged.standing]
    reviewers = {name.casefold(): name for name in [*names, row["finished_by"]] if name}
    return Reviewed(document, json.loads(row["source_ids"]), sorted(reviewers.values()))


def as_json_lines(found: Sequence[Reviewed]) -> bytes:
    return "".join(map(json_line, _with_distinct_ids(found))).encode()


def as_csv(found: Sequence[Reviewed], project: Project, language: str) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""

    def name(label: str) -> str:
        position = project.thesaurus.index.get(label)
        return label if position is None else project.thesaurus.name_in(position, language)

    text = io.StringIO()
    writer = csv_writer(text)
    writer.writerow([*TABLE_HEADER, "accepted_names", "reviewers"])
    for one, document in zip(found, _with_distinct_ids(found), strict=True):
        names = "; ".join(map(name, document.labels))
        writer.writerow([*table_row(document), names, "; ".join(one.reviewers)])
    return text.getvalue().encode("utf-8-sig")


def as_marc(
    found: Sequence[Reviewed], project: Project, sent: SentFile, only_reviewed: bool
) -> tuple[bytes, str]:
    """The uploaded file in its own form, with the reviewed records changed; and its extension."""
    require("pymarc", "catalogue")
    from mltc_toolkit.formats.marc.enriching import write_reviewed

    reviews = {source_id: one.document for one in found for source_id in one.source_ids}
    stream = io.BytesIO()
    file = sent.opened(project.reading)
    form = write_reviewed(file, stream, project.thesaurus, reviews, only_reviewed)
    return stream.getvalue(), form.suffix


def _with_distinct_ids(found: Sequence[Reviewed]) -> list[Document]:
    """Two files may each have had a row 20. `update` knows `20~2` for another document of id 20."""
    copies: Counter[str] = Counter()
    taken = {one.document.id for one in found}
    documents = []
    for one in found:
        given = document_id = one.document.id
        copies[given] += 1
        while copies[given] > 1 and document_id in taken:
            document_id += f"~{copies[given]}"
        taken.add(document_id)
        documents.append(replace(one.document, id=document_id))
    return documents
