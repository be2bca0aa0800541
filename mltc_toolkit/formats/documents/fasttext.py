"""fastText's training format."""

import re
from collections.abc import Iterator

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import first_lines
from mltc_toolkit.formats.records.tables import has_header

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


class FastTextSource(Source):
    """fastText's format: on each line a text, and labels that start with `__label__`."""

    name = "fasttext"
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        # Prose may speak of the prefix, but does not start or end most of its lines with it.
        lines = [line.split() for line in first_lines(file)]
        labelled = [bool(_LABEL.match(words[0]) or _LABEL.match(words[-1])) for words in lines]
        return any(labelled) and 2 * sum(labelled) >= len(lines) and not has_header(file)

    def documents(self, file: InputFile) -> Iterator[Document]:
        for _, line in file.lines():
            yield Document(text=_LABEL.sub("", line).strip(), labels=tuple(_LABEL.findall(line)))
