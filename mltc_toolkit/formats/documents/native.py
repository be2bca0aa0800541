"""The quick way through JSON Lines in the toolkit's own format, which needs no mapping."""

from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import msgspec

from mltc_toolkit.core.corpus import Document, with_fields
from mltc_toolkit.formats.documents.dates import is_iso
from mltc_toolkit.formats.documents.label_cells import is_binary
from mltc_toolkit.formats.languages import iso_code
from mltc_toolkit.formats.records.fields import NESTED, is_dspace, is_row_number
from mltc_toolkit.formats.records.records import Records

_Plain = str | tuple[str, ...]
#: The format's own keys, with their types and defaults. Any other key is metadata.
_FIELDS: dict[str, tuple[Any, Any]] = {
    **dict.fromkeys(("id", "title", "text", "date", "language"), (str, "")),
    **dict.fromkeys(("labels", "rejected"), (tuple[str, ...], ())),
    **dict.fromkeys(("none_applies", "unfinished"), (bool, False)),
    "metadata": (dict[str, _Plain], {}),
}
_is_iso = lru_cache(maxsize=1 << 16)(is_iso)


class NativeBlocks:
    """Gives the documents that `DocumentMapping` would give for a block of lines, or declines."""

    def __init__(self, records: Records) -> None:
        self._records = records
        #: The keys met so far, each with the attribute that it is decoded into.
        self._keys: dict[str, str] = {}
        #: The keys of `metadata`, in order.
        self._nested: dict[str, None] = {}
        self._decoder = self._new_decoder()

    def documents(self, block: bytes) -> list[Document] | None:
        try:
            rows = self._rows(block)
        except (ValueError, RecursionError):  # also for a key that msgspec takes no name from
            return None
        columns = {key: list(map(attrgetter(name), rows)) for key, name in self._keys.items()}
        self._nested |= dict.fromkeys(chain.from_iterable(columns.get("metadata", ())))
        is_plain = (
            not self._records.has_named_columns
            and self._keys_are_plain()
            and all(map(_is_iso, set(columns.get("date", ())) - {""}))
            and all(map(iso_code, set(columns.get("language", ())) - {""}))
            and not is_binary(next(filter(None, columns.get("labels", ())), ()))
        )
        return _documents(columns, len(rows)) if is_plain else None

    def _rows(self, block: bytes) -> list[Any]:
        try:
            return self._decoder.decode_lines(block)
        except msgspec.ValidationError:  # perhaps for a new key
            for key in chain.from_iterable(msgspec.json.Decoder(dict).decode_lines(block)):
                self._keys.setdefault(key, f"key{len(self._keys)}")
            self._decoder = self._new_decoder()
            return self._decoder.decode_lines(block)

    def _new_decoder(self) -> msgspec.json.Decoder[Any]:
        fields = [(name, *_FIELDS.get(key, (_Plain, ""))) for key, name in self._keys.items()]
        names = {name: key for key, name in self._keys.items()}
        return msgspec.json.Decoder(
            msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=True, gc=False)
        )

    def _keys_are_plain(self) -> bool:
        """Whether each field is under its own name, and nothing else would fill one."""
        keys = [key for key in self._keys if key != "metadata"]
        header = (*keys, *(NESTED + key for key in self._nested))
        if header in self._records.layouts:
            return True
        layout = {key: [at] for at, key in enumerate(keys) if key in _FIELDS}
        could_be_labels = "labels" not in layout and len(keys) > len(layout) + 1
        if could_be_labels or not layout.keys() & {"text", "title"}:
            return False
        if self._nested.keys() & keys or any(is_dspace(k) or is_row_number(k) for k in header):
            return False
        if self._records.located(header) != layout:
            return False
        self._records.layout(header)  # which notes the unread keys, and answers the next block
        return True


def _documents(columns: dict[str, list[Any]], count: int) -> list[Document]:
    metadata = columns.get("metadata") or [{} for _ in range(count)]
    for key in [key for key in columns if key not in _FIELDS]:
        deque(map(dict.__setitem__, metadata, repeat(key), columns[key]), maxlen=0)
    fields: dict[str, Iterable[Any]] = {
        **{key: columns[key] for key in columns.keys() & _FIELDS},
        **{key: map(str.strip, columns[key]) for key in columns.keys() & {"title", "text"}},
        "metadata": metadata,
    }
    return with_fields([Document()] * count, **fields)
