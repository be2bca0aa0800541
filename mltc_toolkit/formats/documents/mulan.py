"""Mulan's and MEKA's data sets: ready-made features in ARFF."""

import math
import re
from collections.abc import Iterator

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.arff import ArffFile, Attribute
from mltc_toolkit.formats.files.opening import InputFile

_START = re.compile(r"(?:\s|%.*+)*+@relation\s.*\n(?:\s|%.*+)*+@", re.I)
_MEKA_LABELS = re.compile(r"(?:^|[\s:])-C\s+(-?\d{1,9})\b")
_TRUTH = {"1": True, "1.0": True, "true": True, "yes": True}
_TRUTH |= {"0": False, "0.0": False, "false": False, "no": False}


class ArffSource(Source):
    """Mulan's or MEKA's ARFF, sparse or dense: ready-made features and labels."""

    name = "arff"
    kinds = ("text",)
    suffixes = (".arff",)

    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or bool(_START.match(file.head))

    def documents(self, file: InputFile) -> Iterator[Document]:
        arff = ArffFile(file)
        attributes = arff.attributes
        label_positions = self._label_positions(arff, file)
        has_features = any(
            attribute.kind != "string" and at not in label_positions
            for at, attribute in enumerate(attributes)
        )
        # What a sparse row leaves out is the attribute's first value, which need not mean zero.
        implied: dict[int, str | None] = {
            at: attribute.values[0]
            for at, attribute in enumerate(attributes)
            if attribute.values and attribute.values != ("0", "1")
        }
        for line, row in arff.rows():
            labels: list[str] = []
            texts: dict[str, str] = {}
            features: dict[str, float] = {}
            for at, value in (implied | row).items():
                attribute = attributes[at]
                try:
                    if value is None:
                        where = f"'{attribute.name}' in {file.name}, line {line}"
                        self.problems.add("missing values, read as zero", where)
                    elif at in label_positions:
                        if _TRUTH[value.lower()]:
                            labels.append(attribute.name)
                    elif attribute.kind == "string":
                        texts[attribute.name.lower()] = value
                    else:
                        _add_feature(features, attribute, value)
                except (KeyError, ValueError):
                    allowed = "0 or 1" if at in label_positions else _allowed(attribute)
                    cause = f"'{attribute.name}' must be {allowed}, not '{value}'"
                    raise file.error(line, cause) from None
            yield Document(
                id=texts.pop("id", ""),
                title=texts.pop("title", ""),
                text="\n".join(texts.values()),
                labels=tuple(labels),
                features=features if has_features else None,
            )

    def _label_positions(self, arff: ArffFile, file: InputFile) -> set[int]:
        size = len(arff.attributes)
        if found := _MEKA_LABELS.search(arff.relation):
            count = int(found[1])
            if abs(count) > size:
                raise file.error(None, f"@relation has -C {count}, but only {size} attributes")
            return set(range(count) if count >= 0 else range(size + count, size))
        if self.thesaurus is None:
            raise file.error(
                None,
                "nothing says which attributes are labels",
                "Pass Mulan's XML file as --thesaurus, or put MEKA's -C N in the @relation name",
            )
        # Only exact ids: a feature may well be named like a label's name or last segment.
        ids = self.thesaurus.uris
        names = [attribute.name for attribute in arff.attributes]
        present = set(names).intersection(ids)
        for label in ids if present else ():
            if label not in present:
                self.problems.add("labels that are not attributes", f"'{label}' in {file.name}")
        return {at for at, name in enumerate(names) if name in present}


def _add_feature(features: dict[str, float], attribute: Attribute, value: str) -> None:
    """A nominal attribute gives one feature for each value, unless its values are 0 and 1."""
    if attribute.values and value not in attribute.values:
        raise ValueError(value)
    if attribute.values not in ((), ("0", "1"), ("1", "0")):
        features[f"{attribute.name}={value}"] = 1.0
    elif number := float(value):
        if not math.isfinite(number):
            raise ValueError(value)
        features[attribute.name] = number


def _allowed(attribute: Attribute) -> str:
    return f"one of {', '.join(attribute.values[:10])}" if attribute.values else "a finite number"
