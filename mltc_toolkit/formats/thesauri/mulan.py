"""Mulan's XML list of labels."""

from collections.abc import Iterator

from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.markup import read_xml, root_name
from mltc_toolkit.formats.files.opening import InputFile


class MulanLabelsSource(Source):
    """Mulan's XML file, which names an ARFF file's labels and may nest them."""

    name = "mulan-labels"
    kinds = ("text", "xml")

    def recognises(self, file: InputFile) -> bool:
        return root_name(file) == "labels"

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        root = read_xml(file)
        parents = {child: label.get("name", "") for label in root.iter("label") for child in label}
        for label in root.iter("label"):
            if not (name := label.get("name", "").strip()):
                raise file.error(None, "a <label> has no name")
            yield Concept(id=name, parents=(parents[label],) if label in parents else ())
