"""An audit's findings, with their names and reasons."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.thesaurus import Thesaurus, fold_name
from mltc_toolkit.model.audit.evidence import Pairs

Kind = Literal["doubtful", "missing"]

#: A label that goes with less than this share of another's records is not worth naming beside it.
_TELLING_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class Finding:
    """One label of one record that a person should look at.

    Attributes:
        document: The record's id.
        label: The label's id.
        finding: "doubtful" if the record has the label, and "missing" if it lacks it.
        score: From 0.5 to 1: the higher, the surer the finding.
        name: The label's name.
        title: The record's title, or the start of its text.
        reason: The evidence, in words.
    """

    document: str
    label: str
    finding: Kind
    score: float
    name: str
    title: str
    reason: str


def findings_of(
    kind: Kind,
    pairs: Pairs,
    scores: np.ndarray,
    chosen: np.ndarray,
    corpus: Corpus,
    thesaurus: Thesaurus,
) -> Iterator[Finding]:
    for at in chosen.tolist():
        document, label = corpus[pairs.rows[at]], pairs.labels[at]
        reasons = [
            _probability(pairs.probabilities[at]),
            _mention(document, label, thesaurus),
            _company(pairs, at, thesaurus),
        ]
        yield Finding(
            document=str(document.id),
            label=thesaurus.ids[label],
            finding=kind,
            score=round(float(scores[at]), 4),
            name=thesaurus.names[label],
            title=document.title or " ".join(document.text[:200].split()),
            reason=" ".join(filter(None, reasons)),
        )


def _probability(probability: float) -> str:
    if probability < 0.01:
        return "The text makes it less than 1% likely."
    return f"The text makes it {min(probability, 0.99):.0%} likely."


def _mention(document: Document, label: int, thesaurus: Thesaurus) -> str:
    text = fold_name(document.full_text)
    for name in thesaurus.all_names(label):
        folded = fold_name(name)
        if folded in text and re.search(rf"(?<!\w){re.escape(folded)}(?!\w)", text):
            return f"It says '{name}'."
    return ""


def _company(pairs: Pairs, at: int, thesaurus: Thesaurus) -> str:
    uses, companion, share = int(pairs.uses[at]), pairs.companions[at], pairs.shares[at]
    if not uses:
        return "None of the records that the model learned from has it."
    if companion >= 0 and share >= _TELLING_SHARE:
        return f"About {share:.0%} of the records with '{thesaurus.names[companion]}' have it."
    if not pairs.have_company[at]:
        return ""
    how_often = "never" if companion < 0 else "seldom"
    return f"The model saw it on {uses:,} records, {how_often} with this one's other labels."
