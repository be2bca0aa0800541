"""What each reviewer said of a record's labels. A verdict can end, but is never overwritten."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, Literal

from pydantic import BaseModel, Field

from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.reviews.database import insert, timestamp, update
from mltc_toolkit.server.reviews.reviewer import Reviewer

Choice = Literal["accept", "reject"]
#: How a label came before the reviewer: in the decided set, further down the ranking, by a
#: search, or with the record.
Origin = Literal["recommended", "suggested", "added", "given"]
#: What a machine said of a label in the uploaded file: an earlier run wrote it into the record, or
#: an audit found it probably missing or probably wrong. Only a person's verdict makes that count.
Hint = Literal["earlier", "missing", "doubtful"]
Outcome = Choice | Literal["conflict"]


class Verdict(BaseModel):
    id: int
    label: str = Field(description="The thesaurus's own id.")
    name: str = Field(description="The label's name at the time.")
    verdict: Choice
    origin: Origin
    reviewer: str
    time: str
    ended_by: str | None = Field(None, description="Who took it back or overruled it.")
    ended_at: str | None = None


@dataclass
class LabelVerdicts:
    """All that is known of one label of a record."""

    #: Its position in the thesaurus that is served now, if it is there.
    position: int | None
    #: What the record said of it when it came in.
    given: Choice | None = None
    hint: Hint | None = None
    history: list[Verdict] = field(default_factory=list)

    @property
    def standing(self) -> list[Verdict]:
        return [verdict for verdict in self.history if verdict.ended_at is None]

    @property
    def outcome(self) -> Outcome | None:
        choices = {verdict.verdict for verdict in self.standing}
        return "conflict" if len(choices) > 1 else next(iter(choices), self.given)


def judged_labels(db: Connection, record: int, thesaurus: Thesaurus) -> dict[str, LabelVerdicts]:
    """By id, as the model spells it. A label that the model lacks keeps its stored id."""
    labels: dict[str, LabelVerdicts] = {}
    query = "SELECT labels, rejected, hints FROM documents WHERE record = ?"
    accepted, rejected, hints = map(json.loads, db.execute(query, [record]).fetchone())
    for label in accepted:
        _entry(labels, label, thesaurus).given = "accept"
    for label in rejected:
        _entry(labels, label, thesaurus).given = "reject"
    for label, hint in hints.items():
        _entry(labels, label, thesaurus).hint = hint
    for row in db.execute("SELECT * FROM verdicts WHERE record = ? ORDER BY id", [record]):
        _entry(labels, row["label"], thesaurus).history.append(Verdict(**row))
    return labels


def with_outcome(labels: Mapping[str, LabelVerdicts], outcome: Outcome) -> tuple[str, ...]:
    return tuple(label for label, judged in labels.items() if judged.outcome == outcome)


def is_first_arrival(db: Connection, record: int, key: str) -> bool:
    """A verdict that is sent twice must not undo one that came in between."""
    return db.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?)", [record, key]).rowcount > 0


def _entry(labels: dict[str, LabelVerdicts], spelling: str, thesaurus: Thesaurus) -> LabelVerdicts:
    position = thesaurus.find(spelling)
    key = spelling if position is None else thesaurus.ids[position]
    return labels.setdefault(key, LabelVerdicts(position))


class Judge:
    """One reviewer at work on one record."""

    def __init__(
        self, db: Connection, record: int, reviewer: Reviewer, thesaurus: Thesaurus
    ) -> None:
        self._db = db
        self._record = record
        self._reviewer = reviewer
        self._thesaurus = thesaurus
        self.labels = judged_labels(db, record, thesaurus)

    def knows(self, label: str) -> bool:
        return label in self.labels or self._thesaurus.find(label) is not None

    def has_judged(self, label: str) -> bool:
        return any(map(self._is_mine, _entry(self.labels, label, self._thesaurus).history))

    def give(
        self,
        label: str,
        choice: Choice | None,
        origin: Origin,
        *,
        overrules: Collection[int] = (),
        name: str = "",
        time: str = "",
    ) -> None:
        """Replace the reviewer's verdict; None takes it back. Others' stand unless overruled."""
        judged = _entry(self.labels, label, self._thesaurus)
        for verdict in judged.standing:
            is_changed = self._is_mine(verdict) and verdict.verdict != choice
            if is_changed or verdict.id in overrules:
                self._end(verdict)
        if choice is None or any(map(self._is_mine, judged.standing)):
            return
        if judged.position is not None:
            label = self._thesaurus.uris[judged.position]
            name = self._thesaurus.names[judged.position]
        elif judged.history:
            name = judged.history[-1].name
        fields: dict[str, Any] = {
            "label": label,
            "name": name or label,
            "verdict": choice,
            "origin": origin,
            "reviewer": self._reviewer.name,
            "time": time or timestamp(),
        }
        row = insert(self._db, "verdicts", record=self._record, **fields)
        judged.history.append(Verdict(id=row, **fields))

    def _is_mine(self, verdict: Verdict) -> bool:
        return self._reviewer.is_called(verdict.reviewer)

    def _end(self, verdict: Verdict) -> None:
        verdict.ended_by = self._reviewer.name
        verdict.ended_at = timestamp()
        update(
            self._db, "verdicts", verdict.id, ended_by=verdict.ended_by, ended_at=verdict.ended_at
        )
