"""Writes a thesaurus as JSON Lines."""

import json
from dataclasses import asdict

from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.files.output import Destination, open_output

_ALWAYS = ("id", "label", "synonyms", "parents")


def write_thesaurus(thesaurus: Thesaurus, destination: Destination) -> None:
    with open_output(destination) as stream:
        for concept in thesaurus:
            record = {k: value for k, value in asdict(concept).items() if value or k in _ALWAYS}
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")
