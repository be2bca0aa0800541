"""Where a model comes from: when it was fitted, on what, and what has changed it since."""

import hashlib
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from xxhash import xxh3_64_hexdigest

from mltc_toolkit import __version__
from mltc_toolkit.core.component import State
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.files.names import without_gz

#: More files than these are recorded as one.
_MOST_FILES = 20
_CHUNK = 1 << 20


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


def describe_files(paths: Sequence[Path]) -> tuple[State, ...]:
    """A folder counts as its files' bytes in the order of their names. A pipe is not recorded."""
    paths = [path for path in paths if path.is_file() or path.is_dir()]
    if len(paths) > _MOST_FILES:
        return (_checksummed(f"{len(paths):,} files", paths),)
    return tuple(_checksummed(path.absolute().name, [path]) for path in paths)


def _checksummed(name: str, paths: Sequence[Path]) -> State:
    files = [file for path in paths for file in (path, *sorted(path.rglob("[!.]*")))]
    digest = hashlib.sha256()
    size = 0
    for file in filter(Path.is_file, files):
        with suppress(OSError), file.open("rb") as stream:
            while chunk := stream.read(_CHUNK):
                digest.update(chunk)
                size += len(chunk)
    return {"name": name, "size": size, "sha256": digest.hexdigest()}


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

    def without_files_of(self, ids: Collection[str]) -> Self:
        """A document that was a file of its own has that file's name as its id."""
        kept = (file for file in self.files if without_gz(Path(file["name"])).stem not in ids)
        return replace(self, files=tuple(kept))

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Self:
        return replace(cls(**state), files=tuple(state["files"]))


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

    def without_files_of(self, ids: Collection[str]) -> Self:
        fit, *updates = (event.without_files_of(ids) for event in (self.fit, *self.updates))
        return type(self)(fit, tuple(updates))

    def save(self) -> State:
        return {"fit": self.fit.save(), "updates": [event.save() for event in self.updates]}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Event.load(state["fit"]), tuple(map(Event.load, state["updates"])))


def removals(provenance: State | None) -> set[tuple[int, str]]:
    """The place and time of each update that removed documents, from a saved `Provenance`."""
    updates = provenance["updates"] if provenance else ()
    return {(place, event["time"]) for place, event in enumerate(updates) if event["removed"]}
