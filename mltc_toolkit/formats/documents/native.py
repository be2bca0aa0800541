"""The quick way through JSON Lines in the toolkit's own format, which needs no mapping."""

from functools import lru_cache
from typing import Any

import msgspec

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.documents.dates import is_iso
from mltc_toolkit.formats.documents.label_cells import is_binary
from mltc_toolkit.formats.languages import iso_code
from mltc_toolkit.formats.records.fields import NESTED
from mltc_toolkit.formats.records.records import Header, Records

_OWN = {"id", "title", "text", "labels", "date", "language", "rejected", "metadata"}
_is_iso = lru_cache(maxsize=1 << 16)(is_iso)


class NativeBlocks:
    """Gives what `DocumentMapping` would give, or declines."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def documents(self, objects: list[dict[str, Any]]) -> list[Document] | None:
        keys = dict.fromkeys(key for header in dict.fromkeys(map(tuple, objects)) for key in header)
        if not self._is_own(_header(keys, objects)):
            return None
        extra = [key for key in keys if key not in _OWN]
        for record in objects if extra else ():
            own = {key: record[key] for key in extra if key in record}
            record["metadata"] = record["metadata"] | own if "metadata" in record else own
        for key in keys.keys() & {"title", "text"}:
            for record in objects:
                if type(text := record.get(key)) is str:
                    record[key] = text.strip()
        try:
            documents = msgspec.convert(objects, list[Document])
        except msgspec.ValidationError:
            return None
        is_plain = (
            all(map(_is_iso, {document.date for document in documents} - {""}))
            and all(map(iso_code, {document.language for document in documents} - {""}))
            and not is_binary(next((d.labels for d in documents if d.labels), ()))
        )
        return documents if is_plain else None

    def _is_own(self, header: Header | None) -> bool:
        """Whether each field is under its own name, and nothing else would fill one."""
        if (
            header is None
            or not {"labels", "id"} & set(header)
            or not {"text", "title"} & set(header)
        ):
            return False
        layout = self._records.located(header)
        own = {key: [at] for at, key in enumerate(header) if key in _OWN}
        if layout != own or ("labels" not in own and len(header) > len(own) + 1):
            return False  # further keys might be columns of labels
        self._records.layout(header)
        return True


def _header(keys: dict[str, None], objects: list[dict[str, Any]]) -> Header | None:
    if "metadata" not in keys:
        return tuple(keys)
    metadata = [record["metadata"] for record in objects if "metadata" in record]
    if set(map(type, metadata)) != {dict}:
        return None
    nested = dict.fromkeys(key for own in dict.fromkeys(map(tuple, metadata)) for key in own)
    return (*(key for key in keys if key != "metadata"), *(NESTED + key for key in nested))
