"""Documents and concepts in Parquet files and data frames: pandas, Hugging Face, Arrow, Polars."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from numbers import Integral, Number
from typing import Any

from mltc_toolkit.core.corpus import Document, Numbered
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.documents.mapping import DocumentMapping, RecordSource
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.fields import CONCEPT_FIELDS, Columns
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.thesauri.mapping import concepts_from

_ROWS_AT_ONCE = 1000
Rows = Iterable[Mapping[Any, Any]]


class ParquetSource(RecordSource):
    """A Parquet file, whose columns are read as a table's. It needs the extra `parquet`."""

    name = "parquet"
    suffixes = (".parquet",)
    kinds = ("binary",)

    def recognises(self, file: InputFile) -> bool:
        return file.first_bytes.startswith(b"PAR1")

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        return concepts_from(self.records(file), file, self)

    def records(self, file: InputFile) -> Iterator[Record]:
        parquet = require("pyarrow.parquet", "parquet")
        arrow = require("pyarrow", "parquet")
        try:
            with parquet.ParquetFile(file.seekable()) as table:
                batches = table.iter_batches(_ROWS_AT_ONCE)
                yield from _records(_rows_of(batches), _arrow_features(table.schema_arrow))
        except (arrow.ArrowException, OSError, ValueError) as error:
            raise file.error(None, f"the Parquet file is damaged ({error})") from error


class FrameSource(RecordSource):
    """A table in memory. The file that it is asked to read only names it in messages."""

    name = "frame"

    def __init__(self, frame: Any, each_row: bool = False) -> None:
        self._frame = frame
        self._each_row = each_row

    def records(self, file: InputFile) -> Iterator[Record]:
        return _records(*_rows_and_features(self._frame))

    def documents(self, file: InputFile) -> Iterator[Document]:
        mapping = DocumentMapping(self.records(file), file, self)
        mapping.labels.are_needed = not self._each_row
        rows = mapping.rows()
        if _library(self._frame) == "pandas":
            keyed = zip(rows, self._frame.index, strict=True)
            rows = (row if row.id else replace(row, id=_index_id(key)) for row, key in keyed)
        return rows if self._each_row else mapping.joined(rows)

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        """A frame of concepts, or names by id. A pandas index of texts gives ids too."""
        frame = self._frame
        if not is_data_frame(frame):
            rows = [_described(identifier, given) for identifier, given in frame.items()]
            return concepts_from(_records(rows, {}), file, self)
        if _library(frame) == "pandas" and frame.index.inferred_type == "string":
            header = [str(name) for name in (*frame.columns, *frame.index.names)]
            if "concept_id" not in Columns.create(file.settings).locate(CONCEPT_FIELDS, header):
                frame = frame.rename_axis("id")
        return concepts_from(_records(*_rows_and_features(frame)), file, self)


def is_names_by_id(given: object) -> bool:
    """Whether it is a mapping such as `{id: name}`, or a pandas `Series` with ids for its index."""
    if _library(given) == "pandas" and not is_data_frame(given):
        return getattr(getattr(given, "index", None), "inferred_type", None) == "string"
    return isinstance(given, Mapping)


def _described(identifier: object, given: object) -> dict[str, Any]:
    """A concept from its name, from its names with the preferred one first, or from its fields."""
    if isinstance(given, Mapping):
        return {**given, "id": identifier}
    names = list(given) if isinstance(given, list | tuple) else [given]
    return {"id": identifier, "label": next(iter(names), None), "synonyms": names[1:]}


def _index_id(key: object) -> str:
    """A number is only a place in this frame, and names no row of another."""
    if isinstance(key, Integral):
        return Numbered(key)
    return "-".join(map(str, key)) if isinstance(key, tuple) else str(key)


def is_data_frame(given: object) -> bool:
    """Whether it is a table of pandas, Hugging Face, Arrow or Polars. None of them is imported."""
    return _library(given) is not None and any(
        hasattr(type(given), name) for name in ("columns", "column_names")
    )


def _library(given: object) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(given).__mro__)
    return next((p for p in packages if p in ("pandas", "datasets", "pyarrow", "polars")), None)


def _rows_and_features(frame: Any) -> tuple[Rows, Mapping[str, Any]]:
    match _library(frame):
        case "pandas":
            named = [name for name in frame.index.names if name and name not in frame.columns]
            frame = frame.reset_index(named) if named else frame
            rows = frame.itertuples(index=False, name=None)
            return (dict(zip(frame.columns, row, strict=True)) for row in rows), {}
        case "datasets" if isinstance(frame, Mapping):
            raise MltcError(f"Choose one split of the dataset: {', '.join(map(repr, frame))}.")
        case "datasets":
            return frame.with_format(None), frame.features.to_dict() if frame.features else {}
        case "polars":
            return frame.iter_rows(named=True), {}
    return _rows_of(frame.to_batches(_ROWS_AT_ONCE)), _arrow_features(frame.schema)


def _rows_of(batches: Iterable[Any]) -> Rows:
    return (row for batch in batches for row in batch.to_pylist())


def _arrow_features(schema: Any) -> Mapping[str, Any]:
    """Hugging Face describes its columns in the files that it writes."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return described.get("info", {}).get("features", {})


def _records(rows: Rows, features: Mapping[str, Any]) -> Iterator[Record]:
    classes = {column: names for column in features if (names := _class_names(features[column]))}
    for number, row in enumerate(rows, 1):
        fields = {str(column): _as_json(value) for column, value in row.items()}
        for column, names in classes.items():
            is_list = isinstance(row[column], list)
            numbers = row[column] if is_list else [row[column]]
            found = [names[n] for n in numbers if n is not None and 0 <= n < len(names)]
            fields[column] = found if is_list or not found else found[0]
        yield Record.of(number, fields)


def _class_names(feature: Any) -> list[str] | None:
    """The names that the numbers of a `ClassLabel`, or of a list of them, stand for."""
    if isinstance(feature, list):
        return _class_names(feature[0])
    return _class_names(feature["feature"]) if "feature" in feature else feature.get("names")


def _as_json(value: Any) -> Any:
    """As the JSON reader would give it, but with booleans as a table's cells have them."""
    if isinstance(value, str) or value is None:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_as_json, sorted(value) if isinstance(value, set | frozenset) else value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if str(value) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, Number) else str(value)
