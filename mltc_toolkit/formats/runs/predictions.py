"""Reads runs: TREC's, and the suggestions that `predict` and Annif write."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from mltc_toolkit.core.run import Run
from mltc_toolkit.formats.files import tables
from mltc_toolkit.formats.files.containers import members
from mltc_toolkit.formats.files.json_values import json_values
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.formats.runs import trec

_ANNIF_LINE = re.compile(r"<([^\t]+)>\t(?:.*\t)?([^\t]+)")
_ANNIF_HEADING = "Suggestions for "
#: The header is among this many first rows.
_TITLE_ROWS = 6
_COLUMNS = ("document", "label", "score")


class _Entry(NamedTuple):
    """A suggested label. Without a label, it says that the document's suggestions start here."""

    file: InputFile
    line: int | None
    document: str
    label: str | None = None
    score: object = None


def read_run(file: InputFile) -> Run:
    """A run in whichever form the file or folder has it."""
    if not file.is_folder and tables.is_workbook(file):
        return _collect(file, _from_rows(file, _first_sheet(file)))
    with members(file) as inside:
        if inside is not None:
            suggested = [member for member in inside if member.suffix == ".annif"]
            if not suggested:
                raise file.error(None, "holds no .annif files", "`annif index` writes them")
            return _collect(file, chain.from_iterable(map(_from_annif, suggested)))
    first_line = file.head.lstrip().partition("\n")[0]
    if re.match(r'\s*(\[\s*)?\{\s*"', file.head):
        return _collect(file, _from_json(file))
    if file.suffix == ".annif" or first_line.startswith(_ANNIF_HEADING):
        return _collect(file, _from_annif(file))
    for delimiter in tables.DELIMITERS:
        if any(map(_is_header, tables.sample_rows(file, delimiter, _TITLE_ROWS))):
            return _collect(file, _from_rows(file, tables.delimited_rows(file, delimiter)))
    return trec.read_run(file)


def _from_annif(file: InputFile) -> Iterator[_Entry]:
    """`annif index` names a file after its document, and `annif suggest` gives each a heading."""
    document = file.stem
    if not file.head.lstrip().startswith(_ANNIF_HEADING):
        yield _Entry(file, None, document)
    for number, line in file.lines():
        if line.startswith(_ANNIF_HEADING):
            path = line.removeprefix(_ANNIF_HEADING).strip()
            document = PureWindowsPath(path).stem  # which knows both kinds of slash
            yield _Entry(file, number, document)
        elif fields := _ANNIF_LINE.fullmatch(line.strip()):
            yield _Entry(file, number, document, fields[1], fields[2])
        else:
            remedy = "Annif writes <URI>, a name and a score, with tabs between them"
            raise file.error(number, "is not a suggestion", remedy)


def _from_json(file: InputFile) -> Iterator[_Entry]:
    """A record without an id gets its number, as its document did."""
    for number, (line, record) in enumerate(json_values(file), 1):
        match record:
            case {"results": list(labels)}:
                document = record.get("document_id")
                key = "uri"
            case {"labels": list(labels)}:
                document = record.get("id")
                key = "id"
            case _:
                remedy = "Give what `predict` or `annif index` wrote, or a TREC run"
                raise file.error(line, "the record has no list of labels or results", remedy)
        document = str(document or number)
        yield _Entry(file, line, document)
        for label in labels:
            if not (isinstance(label, dict) and label.get(key) and "score" in label):
                remedy = "A run holds suggestions. Labelled documents are gold labels"
                raise file.error(line, f"a label lacks its '{key}' or its 'score'", remedy)
            yield _Entry(file, line, document, str(label[key]), label["score"])


def _first_sheet(file: InputFile) -> tables.Rows:
    for _, rows in islice(tables.sheets(file), 1):
        yield from rows


def _is_header(row: list[str]) -> bool:
    return {cell.strip().lower() for cell in row} >= set(_COLUMNS)


def _from_rows(file: InputFile, rows: tables.Rows) -> Iterator[_Entry]:
    header = next((row for _, row in rows if _is_header(row)), None)
    if header is None:
        raise file.error(None, f"has no columns named {', '.join(_COLUMNS)}")
    names = [cell.strip().lower() for cell in header]
    columns = [names.index(name) for name in _COLUMNS]
    for line, row in rows:
        if len(row) <= max(columns) or any(row[len(header) :]):
            raise file.error(line, f"has {len(row)} cells, but the header has {len(header)}")
        document, label, score = (clean(row[at]).strip() for at in columns)
        if not document or (score and not label):
            raise file.error(line, "the row lacks its document or its label")
        yield _Entry(file, line, document, label or None, score)


def _collect(source: InputFile, entries: Iterable[_Entry]) -> Run:
    scores: dict[str, dict[str, float]] = {}
    for file, line, document, label, score in entries:
        remedy = "Give each document an id of its own, and each of its labels once"
        if label is None:
            if document in scores:
                raise file.error(line, f"the document '{document}' occurs twice", remedy)
            scores[document] = {}
        elif label in scores.setdefault(document, {}):
            raise file.error(line, f"document '{document}' already has the label '{label}'", remedy)
        else:
            scores[document][label] = _number(score, file, line)
    if not scores:
        raise source.error(None, "expected suggestions, but it has none")
    return Run.from_dict(scores)


def _number(score: Any, file: InputFile, line: int | None) -> float:
    if not math.isfinite(number := trec.number_in(str(score))):
        cause = f"the score '{score}' is not a finite number"
        raise file.error(line, cause, "Write it with a decimal point")
    return number
