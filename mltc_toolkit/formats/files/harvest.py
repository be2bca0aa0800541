"""Follows an OAI-PMH harvest over its pages: is it whole, and what is each record's last state?"""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

#: Records wait in memory up to this many bytes, and then in a temporary file.
_IN_MEMORY = 32_000_000


class Header(NamedTuple):
    identifier: str
    datestamp: str


class Harvest:
    """Holds records back until the harvest ends, since a later page may change or delete them."""

    def __init__(self) -> None:
        #: The header of the record that a source is reading, if it has one.
        self.reading: Header | None = None
        self.pages = 0
        #: For each identifier, its latest datestamp and where its record is. None if deleted.
        self._latest: dict[str, tuple[str, int | None]] = {}
        self._spool: SpooledTemporaryFile[bytes] | None = None
        #: The pages that promise a further one, by their resumption tokens.
        self._promised: dict[str, str] = {}
        self._requested: set[str] = set()
        self._has_last_page = False

    def add_page(self, name: str, requested: str, promised: str) -> None:
        """A page answers one resumption token and gives the next. Either may be empty."""
        self.pages += 1
        if requested:
            self._requested.add(requested)
        if promised:
            self._promised[promised] = name
        else:
            self._has_last_page = True

    def unfinished_pages(self) -> list[str]:
        """The names of the pages whose next page is missing."""
        if self._has_last_page and not self._requested:  # some servers never repeat the token
            return []
        return [name for token, name in self._promised.items() if token not in self._requested]

    def hold(self, header: Header, record: object) -> None:
        """Keep the record, unless a later one is known. None deletes it."""
        known, _ = self._latest.get(header.identifier, ("", None))
        if header.datestamp and header.datestamp < known:
            return
        offset = None
        if record is not None:
            self._spool = self._spool or SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
            offset = self._spool.tell()
            pickle.dump(record, self._spool)
        self._latest[header.identifier] = header.datestamp, offset

    @property
    def is_holding(self) -> bool:
        return self._spool is not None

    def release(self) -> Iterator[Any]:
        """The records that were held, in the order in which they first came."""
        if self._spool is None:
            return
        with self._spool as spool:
            for _, offset in self._latest.values():
                if offset is not None:
                    spool.seek(offset)
                    yield pickle.load(spool)
        self._spool = None
        self._latest.clear()
