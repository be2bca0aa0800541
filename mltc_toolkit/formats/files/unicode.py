"""Text as the rest of the toolkit expects it."""

import unicodedata
from contextlib import suppress


def clean(text: str) -> str:
    """With accents composed, and with U+FFFD for half of a surrogate pair, which UTF-8 lacks."""
    if text.isascii():
        return text
    with suppress(UnicodeEncodeError):
        text.encode("latin-1")  # a quick copy, which shows that every accent is composed
        return text
    try:
        text.encode("utf-16")  # which is the quickest to find half of a pair
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", text)


def clean_name(name: str) -> str:
    """A label or its name, with single plain spaces between its words."""
    return " ".join((name if name.isascii() else clean(name)).split())
