"""TREC runs (`DOCUMENT Q0 LABEL RANK SCORE TAG`) and qrels (`DOCUMENT 0 LABEL GRADE`)."""

import math
import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from mltc_toolkit.core.run import Run, id_keys
from mltc_toolkit.formats.escaping import escape_id, unescape_id
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import Destination, open_output

_FIELD = re.compile(r"[^ \t]+")
_PAIRS_PER_WRITE = 100_000


@dataclass(frozen=True)
class _Layout:
    name: str
    fields: tuple[str, ...]
    #: The field that holds the pair's number, and what that number must be.
    value: str
    expected: str
    valid: Callable[[float], bool]
    #: Whether a pair may stand twice with the same number.
    merges: bool


_RUN = _Layout(
    name="a TREC run",
    fields=("DOCUMENT", "Q0", "LABEL", "RANK", "SCORE", "TAG"),
    value="SCORE",
    expected="a finite number",
    valid=math.isfinite,
    merges=False,
)
_QRELS = _Layout(
    name="a qrels file",
    fields=("DOCUMENT", "0", "LABEL", "GRADE"),
    value="GRADE",
    expected="a whole number",
    valid=float.is_integer,
    merges=True,
)


def read_run(file: InputFile) -> Run:
    """Documents keep the file's order. Labels are ordered by score: the rank field is ignored."""
    return _read(file, _RUN)


def read_qrels(file: InputFile) -> Run:
    """Every judgement, with its grade as the score."""
    return _read(file, _QRELS)


def write_run(run: Run, destination: Destination, tag: str = "mltc") -> None:
    with open_output(destination) as stream:
        stream.writelines(_run_chunks(run, tag))


def run_lines(run: Run, tag: str = "mltc") -> str:
    """The text of a run file, for writers that stream batches of documents."""
    return "".join(_run_chunks(run, tag))


def write_qrels(gold: Run, destination: Destination) -> None:
    with open_output(destination) as stream:
        stream.writelines(_chunks(gold, "0", _grades, "\n"))


def number_in(text: str) -> float:
    """NaN for what is no number. Python alone would take `1_0` for one."""
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _run_chunks(run: Run, tag: str) -> Iterator[str]:
    return _chunks(run, "Q0", _ranks_and_scores, f" {escape_id(tag)}\n")


def _chunks(
    run: Run, second_field: str, values: Callable[[Run, slice], list[Any]], ending: str
) -> Iterator[str]:
    """A bounded number of lines at a time, joined from columns, as that is three times as fast."""
    starts = [f"{escape_id(document)} {second_field} " for document in run.document_ids]
    documents = np.array(starts, object)
    labels = np.array(id_keys(run.label_ids), object)
    for start in range(0, len(run.scores), _PAIRS_PER_WRITE):
        part = slice(start, start + _PAIRS_PER_WRITE)
        columns = [documents[run.rows[part]], labels[run.labels[part]], *values(run, part), ending]
        cells = np.empty((len(columns[0]), len(columns)), object)
        for at, column in enumerate(columns):
            cells[:, at] = column
        yield "".join(cells.ravel().tolist())


def _grades(gold: Run, part: slice) -> list[Any]:
    return [[f" {grade:.0f}" for grade in gold.scores[part].tolist()]]


def _ranks_and_scores(run: Run, part: slice) -> list[Any]:
    ranks = run.ranks[part]
    scores = run.scores[part]
    spaced = np.array([f" {rank} " for rank in range(1, ranks.max() + 2)], object)
    # Five times as fast as `repr`, and with the same digits wherever there is no exponent.
    decimals = msgspec.json.encode(scores.tolist()).decode()[1:-1].split(",")
    has_no_exponent = (abs(scores) >= 1e-4) & (abs(scores) < 1e16)
    for at in np.flatnonzero(~has_no_exponent).tolist():
        decimals[at] = repr(float(scores[at]))
    return [spaced[ranks], decimals]


def _read(file: InputFile, layout: _Layout) -> Run:
    document_index: dict[str, int] = {}
    label_index: dict[str, int] = {}
    rows = array("q")
    labels = array("q")
    numbers = array("q")
    values = array("d")
    width = len(layout.fields)
    column = layout.fields.index(layout.value)
    for number, line in file.lines():
        # str.split would also cut at a no-break space, which trec_eval keeps inside an id.
        fields = line.split() if line.isascii() else _FIELD.findall(line)
        if fields[0][0] == "#":
            continue
        if len(fields) != width:
            raise file.error(
                number,
                f"{layout.name} has {width} fields on a line, but this line has {len(fields)}",
                f"Write {' '.join(layout.fields)}, with %20 for a space inside an id",
            )
        value = number_in(fields[column])
        if not layout.valid(value):
            raise file.error(
                number,
                f"the {layout.value.lower()} '{fields[column]}' is not {layout.expected}",
                f"Write {' '.join(layout.fields)}, with no header line and no decimal comma",
            )
        rows.append(document_index.setdefault(fields[0], len(document_index)))
        labels.append(label_index.setdefault(fields[2], len(label_index)))
        numbers.append(number)
        values.append(value)
    if not values:
        raise file.error(None, f"expected {layout.name}, but it is empty")

    document_ids = list(map(unescape_id, document_index))
    label_ids = list(map(unescape_id, label_index))
    row = np.asarray(rows)
    label = np.asarray(labels)
    score = np.asarray(values)
    _, kept, pair = np.unique(row * len(label_ids) + label, return_index=True, return_inverse=True)
    first = kept[pair]
    clashes = score != score[first] if layout.merges else first != np.arange(len(first))
    if clashes.any():
        at = clashes.argmax()
        raise file.error(
            numbers[at],
            f"document '{document_ids[row[at]]}' already has the label '{label_ids[label[at]]}' "
            f"on line {numbers[first[at]]}" + (", with another grade" if layout.merges else ""),
            "Keep one of the two lines",
        )
    return Run.from_pairs(document_ids, label_ids, row[kept], label[kept], score[kept])
