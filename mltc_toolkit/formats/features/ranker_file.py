"""A saved ranker: its own text, with `##` lines that name the ranker and its features."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.output import Destination, open_output

_HEADER = re.compile(
    r"^## mltc-toolkit ranker: (.*)\n"
    r"## mltc-toolkit features: (.*)\n"
    r"(?:## mltc-toolkit selected: (.*)\n)?",
    re.M,
)


@dataclass(frozen=True)
class RankerFile:
    text: str
    #: Both are None for a model that another program saved.
    ranker: str | None
    feature_names: Sequence[str] | None
    #: The features that the ranker takes, if not all of them.
    selected: Sequence[str] | None = None


def write_ranker_file(saved: RankerFile, destination: Destination) -> None:
    header = f"## mltc-toolkit ranker: {saved.ranker}\n" if saved.feature_names else ""
    for key, names in (("features", saved.feature_names), ("selected", saved.selected)):
        if names:
            # LightGBM would take a line with "=" for one of its settings.
            listed = json.dumps(list(names)).replace("=", "\\u003d")
            header += f"## mltc-toolkit {key}: {listed}\n"
    # RankLib and LightGBM know their files by the first line, and skip ours after it.
    cut = saved.text.find("\n") + 1
    with open_output(destination) as stream:
        stream.write(saved.text[:cut] + header + saved.text[cut:])


def read_ranker_file(file: InputFile) -> RankerFile:
    with file.text() as stream:
        text = stream.read()
    if not (header := _HEADER.search(text)):
        return RankerFile(text.lstrip(), None, None)

    def names_in(group: int, known: Sequence[str] | None = None) -> list[str]:
        with suppress(ValueError):
            names = json.loads(header[group])
            are_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
            if are_names and names and set(names) <= set(known or names):
                return names
        line = text.count("\n", 0, header.start(group)) + 1
        raise file.error(line, "the list of feature names is damaged", "Train the ranker again")

    features = names_in(2)
    selected = None if header[3] is None else names_in(3, features)
    model = text[: header.start()] + text[header.end() :]
    return RankerFile(model, header[1].strip(), features, selected)
