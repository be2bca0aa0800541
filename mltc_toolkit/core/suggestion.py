"""What a classifier says about one document."""

from dataclasses import dataclass

from mltc_toolkit.core.explanation import Explanation


@dataclass(slots=True)  # not frozen, which would take three times as long to make
class Suggestion:
    id: str
    name: str
    #: A probability, for the methods that give one.
    score: float
    #: Whether the label is in the set that the method would assign.
    decided: bool
    explanation: Explanation | None = None
    #: The concept's class number, if it has one.
    notation: str = ""


@dataclass(frozen=True, slots=True)
class Suggestions:
    #: The document's id.
    id: str
    #: Best first.
    labels: list[Suggestion]
    #: "unknown-words" if the model knows too few of the text's words to give labels, "unfamiliar"
    #: if the text is too unlike those that it learned from for a label to be decided, and
    #: "unknown-language:CODE" if the text is in a language that the model was not fitted for.
    doubts: tuple[str, ...] = ()
