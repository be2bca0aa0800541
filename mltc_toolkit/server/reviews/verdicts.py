"""What each reviewer said of a record's labels. A verdict can end, but is never overwritten."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, Literal

from pydantic import BaseModel, Field

from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.reviews.database import insert, timestamp

Choice = Literal["accept", "reject"]
#: How a label came before the reviewer: in the decided set, further down the ranking, by a
#: search, or with the record.
Origin = Literal["recommended", "suggested", "added", "given"]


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
    history: list[Verdict] = field(default_factory=list)

    @property
    def standing(self) -> list[Verdict]:
        return [verdict for verdict in self.history if verdict.ended_at is None]

    @property
    def outcome(self) -> Choice | Literal["conflict"] | None:
        choices = {verdict.verdict for verdict in self.standing}
        return "conflict" if len(choices) > 1 else next(iter(choices), self.given)


def judged_labels(db: Connection, record: int, thesaurus: Thesaurus) -> dict[str, LabelVerdicts]:
    """By id, as the model spells it. A label that the model lacks keeps its stored id."""
    labels: dict[str, LabelVerdicts] = {}
    query = "SELECT labels, rejected FROM documents WHERE record = ?"
    accepted, rejected = map(json.loads, db.execute(query, [record]).fetchone())
    for label in accepted:
        _entry(labels, label, thesaurus).given = "accept"
    for label in rejected:
        _entry(labels, label, thesaurus).given = "reject"
    for row in db.execute("SELECT * FROM verdicts WHERE record = ? ORDER BY id", [record]):
        _entry(labels, row["label"], thesaurus).history.append(Verdict(**row))
    return labels


def _entry(labels: dict[str, LabelVerdicts], spelling: str, thesaurus: Thesaurus) -> LabelVerdicts:
    position = thesaurus.find(spelling)
    key = spelling if position is None else thesaurus.ids[position]
    return labels.setdefault(key, LabelVerdicts(position))


class Judge:
    """One reviewer at work on one record."""

    def __init__(self, db: Connection, record: int, reviewer: str, thesaurus: Thesaurus) -> None:
        self._db, self._record, self._reviewer, self._thesaurus = db, record, reviewer, thesaurus
        self.labels = judged_labels(db, record, thesaurus)

    def knows(self, label: str) -> bool:
        return label in self.labels or self._thesaurus.find(label) is not None

    def has_judged(self, label: str) -> bool:
        history = _entry(self.labels, label, self._thesaurus).history
        return any(verdict.reviewer == self._reviewer for verdict in history)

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
            is_changed = verdict.reviewer == self._reviewer and verdict.verdict != choice
            if is_changed or verdict.id in overrules:
                self._end(verdict)
        if choice is None or any(own.reviewer == self._reviewer for own in judged.standing):
            return
        if judged.position is not None:
            label, name = (
                self._thesaurus.uris[judged.position],
                self._thesaurus.names[judged.position],
            )
        elif judged.history:
            name = judged.history[-1].name
        fields: dict[str, Any] = {
            "label": label,
            "name": name or label,
            "verdict": choice,
            "origin": origin,
            "reviewer": self._reviewer,
            "time": time or timestamp(),
        }
        row = insert(self._db, "verdicts", record=self._record, **fields)
        judged.history.append(Verdict(id=row, **fields))

    def _end(self, verdict: Verdict) -> None:
        verdict.ended_by, verdict.ended_at = self._reviewer, timestamp()
        self._db.execute(
            "UPDATE verdicts SET ended_by = ?, ended_at = ? WHERE id = ?",
            [verdict.ended_by, verdict.ended_at, verdict.id],
        )
