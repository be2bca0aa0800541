"""The words of a title or an abstract that has HTML or JATS in it."""

import re
import warnings
from html.entities import html5

_NAME = r"[a-zA-Z][\w.:-]*+"
_ATTRIBUTE = rf"""\s++{_NAME}\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_FLAG = r"\s++(?:nowrap|noshade|compact|controls|allowfullscreen|download|hidden)\b"
#: What may be markup: a tag, a comment or an entity; and else a bare `<` or `&`.
_TOKEN = re.compile(
    rf"</?(?P<tag>{_NAME})(?P<attributes>(?:{_ATTRIBUTE}|{_FLAG})*+)\s*+(?P<empty>/?)>"
    r"|(?P<comment><!--(?:(?!<!--).)*?-->|<!\[(?:end)?if[^<>]*+>)"
    r"|&(?P<entity>#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w++;)|[<&]",
    re.S,
)
_ENTITY = re.compile(r"&#?\w++;")
_CLOSING_TAG = re.compile(rf"</({_NAME})\s*+>")
#: A paragraph need not be closed, but starts only where a sentence can.
_OPEN_PARAGRAPH = re.compile(r"(?:\A|[.!?:>])\s*+<(?:p|li)>", re.I)
#: The tags that end a line.
_BLOCKS = re.compile(
    r"(\w+:)?(p|br|break|hr|div|h\d|[uod]l|li|d[dt]|t[dhr]|table|caption|blockquote|pre"
    r"|sec|section|title|label|list-item|para|abstract|abstracttext)"
)
#: Repositories escape markup again that was escaped already.
_ROUNDS = 3


def plain_text(text: str) -> str:
    """Text without markup is given back as it is, with any `<` or `&` that it has."""
    for _ in range(_ROUNDS):
        may_be_markup = ("<" in text and ">" in text) or ("&" in text and _ENTITY.search(text))
        if not may_be_markup or (html := _as_html(text)) is None:
            break
        from bs4 import BeautifulSoup

        with warnings.catch_warnings(action="ignore"):  # such as that it looks like a URL
            words = BeautifulSoup(html, "html.parser").get_text()
        lines = (" ".join(line.split()) for line in words.split("\n"))
        text = "\n".join(filter(None, lines))
    return text


def _as_html(text: str) -> str | None:
    """The text with every `<` and `&` escaped that is no markup. None if none of them is."""
    tags = {"br", "hr", "wbr", *map(str.lower, _CLOSING_TAG.findall(text))}
    if _OPEN_PARAGRAPH.search(text):
        tags |= {"p", "li"}
    has_markup = False

    def escaped(token: re.Match[str]) -> str:
        nonlocal has_markup
        tag = (token["tag"] or "").lower()
        entity = token["entity"] or ""
        is_tag = tag in tags or token["empty"] or '="' in (token["attributes"] or "")
        if not (is_tag or token["comment"] or entity.startswith("#") or entity in html5):
            return token[0].replace("&", "&amp;").replace("<", "&lt;")
        has_markup = True
        if token["comment"]:
            return ""
        return f"\n{token[0]}" if _BLOCKS.fullmatch(tag) else token[0]

    html = _TOKEN.sub(escaped, text)
    return html if has_markup else None
