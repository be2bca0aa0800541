"""The analyzer plugin kind and its built-ins."""

import threading
from functools import cache

import Stemmer

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.progress import log
from mltc_toolkit.text.words import split_words

# A Snowball stemmer keeps state while it works.
_stemming = threading.Lock()


class Analyzer(Component):
    """Splits text into words and reduces each word to a term."""

    def words(self, text: str) -> list[str]:
        return split_words(text)

    def term(self, word: str) -> str:
        """The word's term, or "" to drop the word. It is asked once for each distinct word."""
        return word


class Plain(Analyzer):
    """Lower-cased words, unstemmed."""

    name = "plain"


class Snowball(Analyzer):
    """Snowball stems in the language of --language; unstemmed where it has none."""

    name = "snowball"

    def term(self, word: str) -> str:
        return _stem(word, self.settings.language)


class Porter(Analyzer):
    """Porter's original English stems."""

    name = "porter"

    def term(self, word: str) -> str:
        return _stem(word, "porter")


def _stem(word: str, language: str) -> str:
    with _stemming:
        stemmer = _stemmer(language)
        return (stemmer.stemWord(word) or word) if stemmer else word


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    code = language.lower().replace("_", "-").partition("-")[0]
    try:
        return Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(code, code), 0)
    except (KeyError, UnicodeError):
        log.info("There is no stemmer for the language '%s', so words stay unstemmed.", language)
        return None
