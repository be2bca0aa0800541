"""Which model a batch belongs to.

A batch follows its model's identity, wherever the folder goes. A model also takes over the batches
that another left at its place, as when a link is turned to a new fit, unless their labels are from
another thesaurus. Version 1 of the database knew a place only by the folder's name.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews.database import Database, update
from mltc_toolkit.server.reviews.intake import Intake

#: How many of a batch's labels are looked up in the thesaurus.
_SAMPLE = 100


def settle(database: Database, projects: Iterable[Project]) -> None:
    """Let the projects take over what is theirs, and say what they leave."""
    with database.transaction() as db:
        for project in projects:
            adopt_batches(db, project)
            if left := _left_at_place(db, project):
                message = "Batches under the name '%s' that wait for a model with their labels: %d."
                log.info(message, project.id, len(left))


def _left_at_place(db: Connection, project: Project) -> list[int]:
    """The batches that were made where the project is, for another or an unknown model."""
    rows = db.execute(
        """SELECT id FROM batches WHERE model IS NOT :model
        AND iif(folder IS NULL, project = :name, folder = :folder) ORDER BY id""",
        {"model": project.identity, "name": project.id, "folder": project.place},
    )
    return [row["id"] for row in rows]


def adopt_batches(db: Connection, project: Project) -> None:
    for batch in _left_at_place(db, project):
        if _suits(db, batch, project.thesaurus):
            update(db, "batches", batch, model=project.identity, folder=project.place)
            Intake(db, project.identity, project.thesaurus).merge_repeats(batch)


def _suits(db: Connection, batch: int, thesaurus: Thesaurus) -> bool:
    """Whether the thesaurus has any label that was judged in the batch, or none was."""
    rows = db.execute(
        "SELECT DISTINCT label FROM entries JOIN verdicts USING (record) WHERE batch = ? LIMIT ?",
        [batch, _SAMPLE],
    ).fetchall()
    return not rows or any(thesaurus.find(row["label"]) is not None for row in rows)
