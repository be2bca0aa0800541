"""Documents in Parquet files and in data frames: pandas, Hugging Face, Arrow and Polars."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from numbers import Number
from typing import Any

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.mapping import DocumentMapping
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.records import Record

_ROWS_AT_ONCE = 1000
Rows = Iterable[Mapping[Any, Any]]


class ParquetSource(Source):
    """A Parquet file, whose columns are read as a table's. It needs the extra `parquet`."""

    name = "parquet"
    suffixes = (".parquet",)
    kinds = ("binary",)

    def recognises(self, file: InputFile) -> bool:
        return file.first_bytes.startswith(b"PAR1")

    def documents(self, file: InputFile) -> Iterator[Document]:
        return iter(DocumentMapping(self._records(file), file, self))

    def _records(self, file: InputFile) -> Iterator[Record]:
        parquet, arrow = require("pyarrow.parquet", "parquet"), require("pyarrow", "parquet")
        try:
            with parquet.ParquetFile(file.seekable()) as table:
                batches = table.iter_batches(_ROWS_AT_ONCE)
                yield from _records(_rows_of(batches), _arrow_features(table.schema_arrow))
        except (arrow.ArrowException, OSError, ValueError) as error:
            raise file.error(None, f"the Parquet file is damaged ({error})") from error


class FrameSource(Source):
    """A table in memory. The file that it is asked to read only names it in messages."""

    name = "frame"

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def documents(self, file: InputFile) -> Iterator[Document]:
        return iter(DocumentMapping(_records(*_rows_and_features(self._frame)), file, self))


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
