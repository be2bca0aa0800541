"""Gold labels as TREC qrels."""

import re

from mltc_toolkit.core.run import Run
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.base import Source

_JUDGEMENT = re.compile(r"\s*[^\s{]\S*\s+Q?[\d.]+\s+\S+\s+[-+]?\d+\s*")


class QrelsSource(Source):
    """TREC qrels: gold labels without text."""

    name = "qrels"
    suffixes = (".qrels", ".qrel")

    def recognises(self, file: InputFile) -> bool:
        if file.suffix in self.suffixes:
            return True
        lines = [line for line in file.head.split("\n", 50)[:50] if line.strip()[:1] not in "#"]
        matches = [bool(_JUDGEMENT.fullmatch(line)) for line in lines]
        return bool(matches) and matches[0] and 2 * sum(matches) >= len(matches)

    def judgements(self, file: InputFile) -> Run:
        from mltc_toolkit.formats.runs.trec import read_qrels

        return read_qrels(file)
