"""`manifest.json`: which model a folder holds, its current version, and the others it keeps."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from mltc_toolkit.formats.files import parts

FORMAT = "mltc-toolkit model"
VERSION = 3

_MOST_VERSIONS = 5
#: Beyond the last two, versions are kept while all of them take at most this many times the room
#: of the largest.
_MOST_ROOM = 2.5


class NewerFormatError(ValueError):
    """The folder was written by a later release."""


@dataclass(frozen=True)
class Version:
    """One saved state of a model."""

    #: Rises with each save to the folder.
    number: int
    #: The version that it replaced.
    previous: int | None
    #: The format that `state` is in. A version stays as the release that saved it wrote it.
    state_format: int
    #: JSON values, which name the files that hold the arrays.
    state: Any
    #: The size of each of those files.
    files: dict[str, int]

    def __post_init__(self) -> None:
        for name in self.files:
            if not re.fullmatch(parts.NAME, name):
                raise ValueError(f"it names the file '{name}'")


@dataclass(frozen=True)
class Manifest:
    #: The same through all updates, refits and copies of a folder.
    identity: str
    current: Version
    #: The other versions that the folder keeps, the last in use first.
    others: tuple[Version, ...] = ()

    @property
    def versions(self) -> tuple[Version, ...]:
        return self.current, *self.others

    @property
    def files(self) -> dict[str, int]:
        """The sizes of the files of all its versions."""
        return _files_of(self.versions)

    def find(self, number: int | None) -> Version | None:
        return next((version for version in self.versions if version.number == number), None)

    def switched_to(self, version: Version) -> Self:
        others = tuple(other for other in self.versions if other.number != version.number)
        return replace(self, current=version, others=others)

    def pruned(self) -> Self:
        """Without the versions that there is no room for."""
        kept = self.versions[:_MOST_VERSIONS]
        room = _MOST_ROOM * max(sum(version.files.values()) for version in kept)
        while len(kept) > 2 and sum(_files_of(kept).values()) > room:
            kept = kept[:-1]
        return replace(self, others=kept[1:])

    def dumps(self) -> str:
        values = {
            "format": FORMAT,
            "version": VERSION,
            "identity": self.identity,
            **vars(self.current),
            "others": [vars(version) for version in self.others],
        }
        return json.dumps(values | {"checksum": checksum(values)}, indent=1) + "\n"

    @classmethod
    def loads(cls, content: bytes) -> Self:
        values = json.loads(content)
        stored_format = values["version"]
        if values["format"] != FORMAT:
            raise ValueError("it is another program's")
        if stored_format > VERSION:
            cause = f"the model has format {stored_format}, and this release reads {VERSION}"
            raise NewerFormatError(cause)
        if stored_format > 1 and values.pop("checksum") != checksum(values):
            raise ValueError("its checksum does not match")
        if stored_format < 3:  # one version, and no identity
            only = Version(1, None, stored_format, values["state"], values["files"])
            return cls(checksum(only.state), only)
        return cls(values["identity"], _version(values), tuple(map(_version, values["others"])))


def checksum(values: Any) -> str:
    """Of the values, not the bytes, so that other line endings do no harm."""
    return xxh3_64_hexdigest(json.dumps(values).encode())


def _version(values: dict[str, Any]) -> Version:
    return Version(
        number=int(values["number"]),
        previous=values["previous"],
        state_format=values["state_format"],
        state=values["state"],
        files={name: int(size) for name, size in values["files"].items()},
    )


def _files_of(versions: Iterable[Version]) -> dict[str, int]:
    return {name: size for version in versions for name, size in version.files.items()}
