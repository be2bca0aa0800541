"""Breaks an evaluation down by its labels' frequency, or by a field of its documents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.runs.evaluation.judged import Judged

#: The runs, as they are judged in each group.
Groups = dict[str, list[Judged]]

FREQUENCY = "frequency"
#: The most training documents of each band's labels, but for the last band.
BANDS = 0, 5, 50
MOST_GROUPS = 1000
_NO_VALUE = "(none)"


def by_frequency(runs: Sequence[Judged], frequencies: np.ndarray, bands: Sequence[int]) -> Groups:
    """A band without a gold label is left out."""
    starts = [0, *(end + 1 for end in bands)]
    bounds = zip(starts, bands, strict=False)
    names = [str(start) if start == end else f"{start}-{end}" for start, end in bounds]
    names.append(f"{starts[-1]}+")
    band_of = np.searchsorted(bands, frequencies)
    return {
        names[band]: [replace(judged, band=band_of == band) for judged in runs]
        for band in np.unique(band_of[runs[0].gold.labels]).tolist()
    }


def by_field(runs: Sequence[Judged], documents: Sequence[Document], field: str) -> Groups:
    """A document with several values is in the group of each. Dates are grouped by year."""
    members = defaultdict(list)
    for row, document in enumerate(documents):
        for value in _fields(document).get(field) or [_NO_VALUE]:
            members[value].append(row)
    if members.keys() == {_NO_VALUE}:
        known = sorted({name for document in documents for name in _fields(document)})
        raise MltcError(
            f"--by {field}: no gold document has that field. "
            f"Known: {', '.join([FREQUENCY, *known])}. With qrels, add --documents DOCS."
        )
    if len(members) > MOST_GROUPS:
        raise MltcError(
            f"--by {field} would make {len(members):,} groups, and the limit is {MOST_GROUPS:,}."
        )
    return {
        value: [judged.take(np.array(members[value])) for judged in runs]
        for value in sorted(members, key=lambda value: (value == _NO_VALUE, value))
    }


def _fields(document: Document) -> dict[str, list[str]]:
    """The distinct values of each field that has any."""
    fields = {}
    built_in = {"language": document.language, "date": document.date[:4]}
    for name, value in (*document.metadata.items(), *built_in.items()):
        listed = [value] if isinstance(value, str) else value
        if values := [entry for entry in dict.fromkeys(listed) if entry]:
            fields[name] = values
    return fields
