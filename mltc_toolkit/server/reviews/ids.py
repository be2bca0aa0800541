"""The ids and digests that the desk makes from a document's content."""

import hashlib
import json

from mltc_toolkit.core.corpus import Document

#: How an id starts that the desk has made.
MADE = "review-"


def made_id(text: str) -> str:
    """No training document has such an id by chance, and a second review replaces the first."""
    return MADE + hashlib.sha256(text.encode()).hexdigest()[:20]


def digest(title: str, text: str, date: str) -> str:
    return hashlib.sha256(json.dumps([title, text, date]).encode()).hexdigest()[:32]


def digest_of(document: Document) -> str:
    return digest(document.title, document.text, document.date)
