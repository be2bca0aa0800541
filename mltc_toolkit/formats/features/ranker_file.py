"""A saved ranker: its own text, with two `##` lines that name the ranker and its features."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.output import Destination, open_output

_HEADER = re.compile(r"^## mltc-toolkit ranker: (.*)\n## mltc-toolkit features: (.*)\n", re.M)


@dataclass(frozen=True)
class RankerFile:
    text: str
    #: Both are None for a model that another program saved.
    ranker: str | None
    feature_names: Sequence[str] | None


def write_ranker_file(saved: RankerFile, destination: Destination) -> None:
    # LightGBM would take a line with "=" for one of its settings.
    names = json.dumps(list(saved.feature_names or ())).replace("=", "\\u003d")
    header = f"## mltc-toolkit ranker: {saved.ranker}\n## mltc-toolkit features: {names}\n"
    # RankLib and LightGBM know their files by the first line, and skip ours after it.
    cut = saved.text.find("\n") + 1
    with open_output(destination) as stream:
        stream.write(saved.text[:cut] + header + saved.text[cut:])


def read_ranker_file(file: InputFile) -> RankerFile:
    with file.text() as stream:
        text = stream.read()
    if not (header := _HEADER.search(text)):
        return RankerFile(text.lstrip(), None, None)
    try:
        names = json.loads(header[2])
    except ValueError:
        names = None
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        line = text.count("\n", 0, header.start(2)) + 1
        raise file.error(line, "the list of feature names is damaged", "Train the ranker again")
    return RankerFile(text[: header.start()] + text[header.end() :], header[1].strip(), names)
