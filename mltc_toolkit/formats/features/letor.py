"""LETOR files: rows of features, grouped by qid, and named by their comments."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of, position_in_group
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.pairs import factorize
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.escaping import unescape_id
from mltc_toolkit.formats.features.letor_rows import Rows, read_rows
from mltc_toolkit.formats.features.letor_writing import (
    FIRST_FEATURE,
    encode_rows,
    letor_writer,
    side_file,
    write_letor,
)
from mltc_toolkit.formats.files.opening import InputFile

__all__ = ["Letor", "LetorFile", "encode_rows", "letor_writer", "read_letor", "write_letor"]

#: A side file's feature names, the id of the first, and how the rows were extracted.
_Description = tuple[list[str] | None, int, dict[str, Any]]
_DOCID = re.compile(r"\bdocid\s*[=:]\s*(\S+)", re.IGNORECASE)


@dataclass
class Letor(Component):
    """How LETOR files without a side file are read."""

    name = "letor"
    #: The id of the first feature.
    first_feature: Literal[0, 1] = 1


@dataclass(frozen=True, eq=False)
class LetorFile:
    """A file's table, and where its rows came from."""

    name: str
    table: FeatureTable
    #: For each row of the table, its place among the file's rows and its line.
    places: np.ndarray
    lines: np.ndarray
    #: In the file's order.
    qids: Sequence[str]
    first_id: int

    @classmethod
    def read(cls, file: InputFile, settings: Settings | None = None) -> "LetorFile":
        settings = settings or Settings()
        undescribed: _Description = (None, Letor.create(settings).first_feature, {})
        names, first_id, provenance = _description(file) or undescribed
        rows = read_rows(file, first_id, len(names) if names else None)
        if not rows.values.shape[1]:
            raise file.error(None, "has no FEATURE:VALUE pairs")
        if not all(rows.qids):
            rows = _with_lightgbm_groups(file, rows)
        document_ids, documents, item_names = _identify(rows)
        offsets = offsets_of(np.bincount(documents))
        places = np.argsort(documents, kind="stable")
        values = rows.values
        returns = np.flatnonzero(np.diff(documents) < 0) + 1
        if len(returns):
            values = values[places]
            problems = Problems(settings.strict)
            for row in returns.tolist():
                where = f"qid {rows.qids[row]} in {file.name}, line {rows.lines[row]}"
                problems.add("qids that return after other rows", where)
            problems.report()
        if item_names is None:
            labels = position_in_group(offsets)
            label_ids = [str(number + 1) for number in range(labels.max() + 1)]
        else:
            label_ids, labels = factorize(item_names)
            labels = labels[places]
        document_ids = list(map(unescape_id, document_ids))
        label_ids = list(map(unescape_id, label_ids))
        names = names or [str(first_id + column) for column in range(values.shape[1])]
        grades = rows.grades[places].astype(np.float32)
        table = FeatureTable(
            document_ids, label_ids, offsets, labels, grades, values, names, provenance
        )
        return cls(file.name, table, places, rows.lines[places], rows.qids, first_id)

    @classmethod
    def of(cls, table: FeatureTable, name: str) -> "LetorFile":
        """A table as if it had been written and read."""
        places = np.arange(len(table.values))
        first_id = 0 if list(table.feature_names[:1]) == ["0"] else 1
        qids = list(map(str, (table.rows + 1).tolist()))
        return cls(name, table, places, places + 1, qids, first_id)

    @property
    def feature_ids(self) -> list[str]:
        return [str(self.first_id + column) for column in range(len(self.table.feature_names))]

    def error(self, line: int | None, cause: str, remedy: str = "") -> InputError:
        return InputError(self.name, line, cause, remedy)

    def unknown_feature(self, wanted: str) -> InputError:
        names = list(self.table.feature_names)
        ids = self.feature_ids
        remedy = f"Its ids run from {ids[0]} to {ids[-1]}"
        if names != ids:
            remedy += f", and its names are {', '.join(names)}"
        return self.error(None, f"has no feature '{wanted}'", remedy)

    def check_graded(self) -> None:
        """Refuse rows that no ranker could learn from or be judged on."""
        changes = np.diff(np.maximum(self.table.grades, 0)) != 0
        if not (changes & (np.diff(self.table.rows) == 0)).any():
            cause = "no document has a relevant row and a less relevant one"
            raise self.error(None, cause, "Extract the features from labelled documents")

    def feature(self, wanted: str) -> np.ndarray:
        """The values of the feature with this name or id."""
        for known in (self.table.feature_names, self.feature_ids):
            if wanted in known:
                return self.table.values[:, known.index(wanted)]
        raise self.unknown_feature(wanted)

    def to_run(self, scores: np.ndarray) -> Run:
        """The table's rows ranked by their scores. Unlike training, this needs distinct ids."""
        table = self.table
        document_ids, documents = factorize(table.document_ids)
        documents = documents[table.rows]
        pairs = documents * len(table.label_ids) + table.labels
        order = np.argsort(pairs, kind="stable")
        if len(repeats := np.flatnonzero(np.diff(pairs[order]) == 0)):
            first, second = order[repeats[0] : repeats[0] + 2]
            raise self.error(
                int(self.lines[second]),
                f"repeats '{table.label_ids[table.labels[first]]}' for "
                f"'{document_ids[documents[first]]}' from line {self.lines[first]}",
                "A run holds each pair once, so remove one row",
            )
        return Run.from_pairs(document_ids, table.label_ids, documents, table.labels, scores)


def read_letor(file: InputFile, settings: Settings | None = None) -> FeatureTable:
    """Without a side file, the features are named by their ids."""
    return LetorFile.read(file, settings).table


def _beside(file: InputFile, extension: str) -> InputFile | None:
    """A side file. It still counts after the rows alone were gzipped."""
    if file.path.name in ("", "-"):
        return None
    for path in (file.path, file.path.with_name(file.path.name.removesuffix(".gz") or "-")):
        if side_file(path, extension).is_file():
            return InputFile(side_file(path, extension))
    return None


def _description(file: InputFile) -> _Description | None:
    if (side := _beside(file, "json")) is None:
        return None
    try:
        with side.text() as stream:
            record = json.load(stream)
        names = record["features"]
        if isinstance(names, list) and names and all(isinstance(name, str) for name in names):
            first_id = FIRST_FEATURE[record.get("dialect", "letor")]
            return names, first_id, dict(record.get("settings") or {})
    except (ValueError, KeyError, TypeError):
        pass
    remedy = 'It should hold {"features": ["NAME", ...]}. Without it, features go by their ids'
    raise side.error(None, f"does not describe the features of {file.name}", remedy)


def _with_lightgbm_groups(file: InputFile, rows: Rows) -> Rows:
    """LightGBM's dialect has its group sizes in FILE.query, and our ids in FILE.ids."""
    groups = _beside(file, "query")
    if groups is None or any(rows.qids):
        remedy = "Put qid:N after each grade, or LightGBM's group sizes in a .query file beside it"
        raise file.error(int(rows.lines[rows.qids.index("")]), "the row has no qid", remedy)
    sizes = []
    for number, line in groups.lines():
        if not line.strip().isdecimal():
            raise groups.error(number, f"{line[:40]!r} is not a number of rows")
        sizes.append(int(line))
    ids = _beside(file, "ids")
    comments = [line for _, line in ids.lines()] if ids else rows.comments
    for side, count in ((groups, sum(sizes)), (ids, len(comments))):
        if side and count != len(rows.qids):
            cause = f"covers {count:,} rows, but {file.name} has {len(rows.qids):,}"
            raise side.error(None, cause, "Write the files again, together")
    qids = [qid for number, size in enumerate(sizes, 1) for qid in [str(number)] * size]
    return replace(rows, qids=qids, comments=comments)


def _identify(rows: Rows) -> tuple[list[str], np.ndarray, list[str] | None]:
    """The document ids, each row's document, and each row's label if the comments name one."""
    qids, queries = factorize(rows.qids)
    matches = list(map(_DOCID.search, rows.comments)) if _DOCID.search(rows.comments[0]) else []
    if matches and all(matches):
        return qids, queries, [match[1] for match in matches if match]

    # Our comments are `DOCUMENT LABEL`. One split of all of them is much faster than one each.
    words = " \0 ".join(rows.comments).split()
    if len(words) == 3 * len(queries) - 1 and set(words[2::3]) <= {"\0"}:
        names, documents = factorize(words[::3])
        # Joined files repeat their qids or their documents, so a group is a pair of both.
        pairs, groups = _pairs(queries, documents)
        same_qid = np.diff(queries) == 0
        changes_within_qids = np.count_nonzero(np.diff(documents)[same_qid])
        follows_qids = 2 * changes_within_qids < same_qid.sum()
        if (follows_qids and len(names) > 1) or len(pairs) == len(qids) == len(names):
            return [names[document] for document in documents[pairs].tolist()], groups, words[1::3]

    firsts = [(comment.split(maxsplit=1) or [""])[0] for comment in rows.comments]
    _, items = factorize(firsts)
    distinct_pairs, _ = _pairs(queries, items)
    are_ids = all(firsts) and len(distinct_pairs) == len(firsts)
    return qids, queries, firsts if are_ids else None


def _pairs(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row where each distinct pair first occurs, ascending, and each row's pair."""
    keys = left * (right.max() + 1) + right
    _, firsts, pair_of = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[pair_of]
