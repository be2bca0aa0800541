"""Where a model comes from: when it was fitted, on what, and what has changed it since."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from xxhash import xxh3_64_hexdigest

from mltc_toolkit import __version__
from mltc_toolkit.core.component import State
from mltc_toolkit.core.thesaurus import Thesaurus


def _now() -> str:
    """SOURCE_DATE_EPOCH, the convention of reproducible builds, stands in for the clock."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    time = datetime.fromtimestamp(int(fixed), UTC) if fixed.isdecimal() else datetime.now(UTC)
    return time.isoformat(timespec="seconds")


def describe_thesaurus(thesaurus: Thesaurus | None, file: str | None) -> State | None:
    """Its checksum covers ids and preferred names, so it is the same in every file format."""
    if thesaurus is None:
        return None
    concepts = sorted(map("\t".join, zip(thesaurus.uris, thesaurus.names, strict=True)))
    checksum = xxh3_64_hexdigest("\n".join(concepts).encode(errors="surrogatepass"))
    return {"file": file, "concepts": len(thesaurus), "checksum": checksum}


@dataclass(frozen=True, kw_only=True)
class Event:
    """One change of a model. What a format 1 model did not record is None."""

    #: The command that did it, such as "fit" or "update".
    action: str
    #: In ISO 8601, as UTC.
    time: str | None = field(default_factory=_now)
    #: The toolkit's version.
    version: str = __version__
    #: How many documents it was given, and how many it removed.
    documents: int | None = 0
    removed: int = 0
    #: The thesaurus that it was given, if any: its `file`, its `concepts` and their `checksum`.
    thesaurus: State | None = None
    #: The files of documents that it was given: each one's `name`, `size` and `sha256`.
    files: tuple[State, ...] = ()

    def save(self) -> State:
        return {
            "action": self.action,
            "time": self.time,
            "version": self.version,
            "documents": self.documents,
            "removed": self.removed,
            "thesaurus": self.thesaurus,
            "files": list(self.files),
        }

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(
            action=state["action"],
            time=state["time"],
            version=state["version"],
            documents=state["documents"],
            removed=state["removed"],
            thesaurus=state["thesaurus"],
            files=tuple(state["files"]),
        )


@dataclass(frozen=True)
class Provenance:
    """A model's fit, and the changes since, oldest first."""

    fit: Event = field(default_factory=lambda: Event(action="fit"))
    updates: tuple[Event, ...] = ()

    @property
    def modified(self) -> datetime | None:
        """The time of the last fit or update. A format 1 model did not record it."""
        time = (self.fit, *self.updates)[-1].time
        return datetime.fromisoformat(time) if time else None

    def after(self, event: Event) -> Self:
        return type(self)(self.fit, (*self.updates, event))

    def save(self) -> State:
        return {"fit": self.fit.save(), "updates": [event.save() for event in self.updates]}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Event.load(state["fit"]), tuple(map(Event.load, state["updates"])))
