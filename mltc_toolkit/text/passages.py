"""Cuts a long text into passages, at the ends of sentences and lines."""

import re

#: A text with more characters than these, some five pages, is long.
LONG_TEXT = 15_000
_BOUNDARY = re.compile(r"[.!?…]\s+|[。！？\n]\s*")
#: A passage without a boundary ends at this many times its least length.
_LONGEST = 6


def passages(text: str, length: int) -> list[str]:
    """At least one. Each has at least `length` characters, unless the whole text has fewer."""
    found = []
    start = 0
    while len(text) - start >= 2 * length:
        limit = min(start + _LONGEST * length, len(text))
        if boundary := _BOUNDARY.search(text, start + length, limit):
            end = boundary.end()
        elif limit < len(text):
            end = text.rfind(" ", start + length, limit) + 1 or limit
        else:
            break
        if len(text) - end < length:
            break
        found.append(text[start:end].strip())
        start = end
    return [*found, text[start:].strip()]
