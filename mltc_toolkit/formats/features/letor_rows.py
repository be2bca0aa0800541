"""Parses the lines of a LETOR or SVMlight file, a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.opening import InputFile

#: Rankers take dense rows, so one wild feature id would fill the memory.
MOST_FEATURES = 10_000
_BLOCK = 1 << 21
_LAYOUT = "A row reads: 1 qid:7 1:0.52 2:0 # comment"


@dataclass
class Rows:
    """In the file's order. A missing qid or comment is empty."""

    lines: np.ndarray
    grades: np.ndarray
    values: np.ndarray
    qids: list[str]
    comments: list[str]


def read_rows(file: InputFile, first_id: int, named: int | None) -> Rows:
    """`named` is the number of features, if a side file says."""
    blocks = list(_blocks(file, first_id, named))
    total = sum(len(block.lines) for block in blocks)
    if not total:
        raise file.error(None, "has no rows of features", _LAYOUT)
    values = np.zeros((total, named or max(b.values.shape[1] for b in blocks)), np.float32)
    start = 0
    for block in blocks:
        rows, width = block.values.shape
        values[start : start + rows, :width] = block.values
        start += rows
    return Rows(
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.grades for block in blocks]),
        values,
        [qid for block in blocks for qid in block.qids],
        [comment for block in blocks for comment in block.comments],
    )


def _blocks(file: InputFile, first_id: int, named: int | None) -> Iterator[Rows]:
    from mltc_toolkit.formats.features import letor_kernels as kernels

    first_line = 1
    room = named or 1
    limit = named or MOST_FEATURES
    with file.text() as stream:
        while block := stream.read(_BLOCK):
            raw = (block + stream.readline()).removesuffix("\n").encode() + b"\n"
            text = np.frombuffer(raw, np.uint8)
            count = np.count_nonzero(text == kernels.NEWLINE)
            lines = np.empty(count, np.int64)
            grades = np.empty(count)
            notes = np.empty(len(text), np.uint8)
            while True:
                values = np.zeros((count, room), np.float32)
                fault, at, rows, width, noted = kernels.parse_rows(
                    text, first_id, lines, grades, values, notes
                )
                if fault != kernels.OUT_OF_RANGE or not 0 < width <= limit:
                    break
                room = min(max(width, 2 * room), limit)
            if fault:
                token = re.split(rb"[ \t\n]", raw[at : at + 60])[0].decode(errors="replace")
                raise _error(file, first_line + raw.count(b"\n", 0, at), fault, token, named)
            texts = notes[:noted].tobytes().decode().split("\n")
            lines += first_line
            yield Rows(
                lines[:rows], grades[:rows], values[:rows, :width], texts[:-1:2], texts[1::2]
            )
            first_line += int(count)


def _error(file: InputFile, line: int, fault: int, token: str, named: int | None) -> InputError:
    from mltc_toolkit.formats.features import letor_kernels as kernels

    feature, _, value = token.partition(":")
    if fault == kernels.BAD_GRADE:
        return file.error(line, f"the grade {token!r} is not a finite number", _LAYOUT)
    if fault == kernels.BAD_PAIR:
        return file.error(line, f"{token!r} is not a FEATURE:VALUE pair", _LAYOUT)
    if fault == kernels.BAD_VALUE:
        cause = f"feature {feature} has the value {value!r}"
        return file.error(line, cause, "Values are finite single-precision numbers, such as 0.52")
    if fault == kernels.REPEATED:
        return file.error(line, f"feature {feature} occurs twice", "Keep one value")
    if int(feature) == 0:
        remedy = "If the file counts from 0, add --option letor.first-feature=0"
        return file.error(line, "has feature 0, but feature ids start at 1", remedy)
    if named:
        cause = f"has feature {feature}, but the .json file beside it names only {named} features"
        return file.error(line, cause, "Remove that file if it is out of date")
    cause = f"the feature id {feature} is above {MOST_FEATURES:,}"
    return file.error(line, cause, "Rankers take dense rows, so number the features without gaps")
