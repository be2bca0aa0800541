"""How the model's recommendations compare with the subjects that finished records ended with."""

import json
from datetime import date
from sqlite3 import Connection
from typing import Literal

from pydantic import BaseModel, Field

from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.reviews.database import update
from mltc_toolkit.server.reviews.records import STATE
from mltc_toolkit.server.reviews.verdicts import judged_labels, with_outcome

Period = Literal["day", "week", "month"]

#: The SQL for the first day of the period in which a record was finished. Weeks start on Monday.
_STARTS: dict[Period, str] = {
    "day": "date(finished_at)",
    "week": "date(finished_at, '-6 days', 'weekday 1')",
    "month": "date(finished_at, 'start of month')",
}
#: The shortest period is taken of which there are at most this many.
_MOST_PERIODS = 40
_CHOSEN_BATCHES = """SELECT id FROM batches
    WHERE model = :model AND iif(:batch IS NULL, removed_at IS NULL, id = :batch)"""
_FINISHED = f"""WITH finished AS (
    SELECT id, finished_at, recommendations.* FROM records
    LEFT JOIN recommendations ON record = id
    WHERE id IN (SELECT record FROM entries WHERE batch IN ({_CHOSEN_BATCHES}))
    AND {STATE} = 'finished'
), counted AS (SELECT * FROM finished WHERE record IS NOT NULL)"""
_SUMS = """count(*) AS records, total(json_array_length(labels)) AS recommended,
    total(subjects) AS subjects, total(kept) AS kept"""


class Counts(BaseModel):
    records: int = Field(description="Finished records without a conflict.")
    recommended: int = Field(description="The labels that the model recommended for them.")
    subjects: int = Field(description="Their final subjects, with those that they came with.")
    kept: int = Field(description="The labels that are both.")


class BatchCounts(Counts):
    batch: int
    name: str


class PeriodCounts(Counts):
    start: date = Field(description="The period's first day, in UTC.")


class VersionCounts(Counts):
    version: int
    modified: str = Field(description="When that version was fitted or updated.")


class Figures(BaseModel):
    total: Counts = Field(description="A record that is in several batches counts once.")
    uncounted: int = Field(description="Finished records whose recommendations nobody noted.")
    batches: list[BatchCounts]
    period: Period
    periods: list[PeriodCounts]
    versions: list[VersionCounts]


def note_recommendations(
    db: Connection, record: int, version: int, modified: str, labels: list[str]
) -> None:
    """The first note stays, since a later version may have learned the record itself."""
    db.execute(
        "INSERT OR IGNORE INTO recommendations (record, version, modified, labels) "
        "VALUES (?, ?, ?, ?)",
        [record, version, modified, json.dumps(list(dict.fromkeys(labels)))],
    )


def recount(db: Connection, record: int, thesaurus: Thesaurus) -> None:
    """Compare the noted recommendations with the record's subjects as they stand now."""
    row = db.execute("SELECT labels FROM recommendations WHERE record = ?", [record]).fetchone()
    if row is None:
        return
    subjects = with_outcome(judged_labels(db, record, thesaurus), "accept")
    kept = set(subjects) & set(json.loads(row["labels"]))
    update(db, "recommendations", record, kept=len(kept), subjects=len(subjects))


def figures(db: Connection, model: str, batch: int | None) -> Figures:
    """Of one batch, or of all that are not removed."""

    def select(query: str) -> list[dict]:
        return list(map(dict, db.execute(f"{_FINISHED} {query}", {"model": model, "batch": batch})))

    [total] = select(
        f"""SELECT {_SUMS}, (SELECT count(*) FROM finished) - count(*) AS uncounted,
        coalesce(julianday(max(finished_at)) - julianday(min(finished_at)), 0) AS days
        FROM counted"""
    )
    period = _period_for(total["days"])
    batches = select(
        f"""SELECT batch, name, {_SUMS} FROM counted JOIN entries USING (record)
        JOIN batches ON batches.id = batch WHERE batch IN ({_CHOSEN_BATCHES})
        GROUP BY batch ORDER BY batch DESC"""
    )
    periods = select(f"SELECT {_STARTS[period]} AS start, {_SUMS} FROM counted GROUP BY 1")
    versions = select(
        f"""SELECT version, modified, {_SUMS} FROM counted
        GROUP BY modified, version ORDER BY modified DESC, version DESC"""
    )
    return Figures(
        total=Counts(**total),
        uncounted=total["uncounted"],
        batches=[BatchCounts(**row) for row in batches],
        period=period,
        periods=[PeriodCounts(**row) for row in periods],
        versions=[VersionCounts(**row) for row in versions],
    )


def _period_for(days: float) -> Period:
    if days <= _MOST_PERIODS:
        return "day"
    return "week" if days <= 7 * _MOST_PERIODS else "month"
