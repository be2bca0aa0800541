"""Writes feature tables as LETOR, or in LightGBM's dialect, with their side files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.escaping import escape_id
from mltc_toolkit.formats.files.output import Destination, is_stdout, open_binary_output

#: Each dialect's id for the first feature.
FIRST_FEATURE = {"letor": 1, "lightgbm": 0}
_ROWS_AT_ONCE = 50_000


def side_file(path: Path, extension: str) -> Path:
    return path.with_name(f"{path.name}.{extension}")


def as_written(table: FeatureTable) -> FeatureTable:
    """The table with the values that writing and reading it would give."""
    from mltc_toolkit.formats.features.letor_kernels import rounded

    return replace(table, values=rounded(_finite_values(table)))


def _finite_values(table: FeatureTable) -> np.ndarray:
    with np.errstate(over="ignore"):
        values = np.require(table.values, np.float32, ["C", "W"])
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise MltcError(
            f"The feature '{table.feature_names[column]}' is {values[row, column]} for the "
            f"document '{table.document_ids[table.rows[row]]}'. LETOR values must be finite."
        )
    return values


def encode_rows(table: FeatureTable, first_qid: int = 1, dialect: str = "letor") -> bytes:
    """A table's lines. Its documents take the qids from `first_qid` on."""
    from mltc_toolkit.formats.features.letor_kernels import LONGEST_NUMBER, format_rows

    values = _finite_values(table)
    documents = table.rows
    grades, grade_of = np.unique(table.grades, return_inverse=True)
    labels, label_of = np.unique(table.labels, return_inverse=True)
    parts = [([f"{grade:.7g}" for grade in grades.tolist()], grade_of)]
    if dialect == "letor":
        parts += [
            ([f" qid:{first_qid + number}" for number in range(len(table))], documents),
            ([f" # {escape_id(document)}" for document in table.document_ids], documents),
            ([f" {escape_id(table.label_ids[label])}\n" for label in labels.tolist()], label_of),
        ]
    else:
        parts += [([text], np.zeros_like(documents)) for text in ("", "", "\n")]

    width = values.shape[1]
    pieces = [f" {FIRST_FEATURE[dialect] + column}:".encode() for column in range(width)]
    row_pieces = np.empty((len(values), len(parts)), np.int64)
    for place, (texts, choice) in enumerate(parts):
        row_pieces[:, place] = len(pieces) + choice
        pieces += map(str.encode, texts)
    cuts = offsets_of([len(piece) for piece in pieces])
    room = np.diff(cuts)[row_pieces].sum() + len(values) * (cuts[width] + width * LONGEST_NUMBER)
    out = np.empty(room, np.uint8)
    text = np.frombuffer(b"".join(pieces), np.uint8)
    return out[: format_rows(values, row_pieces, text, cuts, out)].tobytes()


@dataclass
class LetorWriter:
    _rows: BinaryIO
    #: Where LightGBM's dialect keeps the group sizes and the ids.
    _groups: tuple[BinaryIO, BinaryIO] | None

    def write(self, table: FeatureTable, encoded: bytes) -> None:
        """Add a batch and what `encode_rows` made of it."""
        self._rows.write(encoded)
        if self._groups:
            sizes, ids = self._groups
            sizes.write(b"".join(b"%d\n" % size for size in table.sizes if size))
            labels = {i: escape_id(table.label_ids[i]) for i in np.unique(table.labels).tolist()}
            documents = [escape_id(document) for document in table.document_ids]
            pairs = zip(table.rows.tolist(), table.labels.tolist(), strict=True)
            ids.write("".join(f"{documents[row]} {labels[i]}\n" for row, i in pairs).encode())


@contextmanager
def letor_writer(
    destination: Destination,
    feature_names: Sequence[str],
    settings_record: Mapping[str, Any] | None = None,
    dialect: str = "letor",
) -> Iterator[LetorWriter]:
    """Streams batches to a file. It and its side files appear only if all goes well.

    `settings_record` is read at the end. Standard output and pipes get no side files.
    """
    if dialect not in FIRST_FEATURE:
        raise MltcError(f"Unknown dialect '{dialect}'. Known: {', '.join(FIRST_FEATURE)}.")
    path = Path(destination or "-")
    is_stream = is_stdout(destination) or (path.exists() and not path.is_file())
    if dialect == "lightgbm" and (is_stream or path.suffix.lower() == ".gz"):
        raise MltcError("LightGBM reads a plain file with side files. Give -o FILE, without .gz.")
    with ExitStack() as outputs:

        def beside(extension: str) -> BinaryIO:
            return outputs.enter_context(open_binary_output(side_file(path, extension)))

        # The rows open last and so close first: if they fail, no side file is replaced.
        description = None if is_stream else beside("json")
        groups = (beside("query"), beside("ids")) if dialect == "lightgbm" else None
        yield LetorWriter(outputs.enter_context(open_binary_output(destination)), groups)
        if description:
            record = {
                "dialect": dialect,
                "features": list(feature_names),
                "settings": dict(settings_record or {}),
            }
            description.write(json.dumps(record, indent=2, ensure_ascii=False).encode() + b"\n")


def write_letor(
    table: FeatureTable,
    destination: Destination,
    settings_record: Mapping[str, Any] | None = None,
    dialect: str = "letor",
    first_qid: int = 1,
) -> None:
    step = max(1, _ROWS_AT_ONCE * len(table) // max(1, len(table.values)))
    with letor_writer(destination, table.feature_names, settings_record, dialect) as writer:
        for start in range(0, len(table), step):
            batch = table.take(np.arange(start, min(start + step, len(table))))
            writer.write(batch, encode_rows(batch, first_qid + start, dialect))
