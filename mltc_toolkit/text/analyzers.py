"""The analyzer plugin kind and its built-ins."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module

import Stemmer

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.progress import log
from mltc_toolkit.text.words import split_words

#: The modules that split words by earlier rules, for the models that were fitted with them.
_EARLIER_RULES = {1: "mltc_toolkit.model.migrations.words"}
_CURRENT_RULES = 2

# A Snowball stemmer keeps state while it works.
_stemming = threading.Lock()


@dataclass
class Analysis(Component):
    """How text becomes terms."""

    name = "analysis"
    #: The analyzer that reduces words to terms.
    analyzer: str = "snowball"
    #: The version of the rules that split text into words. A model keeps the one it was fitted by.
    word_rules: int = _CURRENT_RULES

    def __post_init__(self) -> None:
        self.check("word_rules", 1 <= self.word_rules <= _CURRENT_RULES, "1 or 2")


class Analyzer(Component):
    """Splits text into words and reduces each word to a term.

    A model has one instance for each of its languages, which `self.settings.language` names.

    Examples:
        >>> class Prefix(Analyzer):
        ...     name = "prefix"
        ...     def term(self, word):
        ...         return word[:5]
        >>> analyzer = Prefix()
        >>> [analyzer.term(word) for word in analyzer.words("U.K. fisheries")]
        ['uk', 'fishe']
    """

    def words(self, text: str) -> list[str]:
        """The text's words: by default in lower case, and n-grams in scripts without spaces."""
        if self._earlier_rules:
            return list(filter(None, self._earlier_rules(text).split("\0")))
        return split_words(text, self.settings.language)

    def term(self, word: str) -> str:
        """The word's term, or "" to drop the word. Its answers are remembered."""
        return word

    @property
    def splits_as_usual(self) -> bool:
        """Whether `words` follows the current rules, which the tokenizer applies much faster."""
        return type(self).words is Analyzer.words and not self._earlier_rules

    def packed_words(self, text: str) -> str:
        """`words`, with NUL characters between them."""
        if type(self).words is Analyzer.words and self._earlier_rules:
            return self._earlier_rules(text)
        return "\0".join(self.words(text))

    @cached_property
    def _earlier_rules(self) -> Callable[[str], str] | None:
        module = _EARLIER_RULES.get(Analysis.create(self.settings).word_rules)
        return import_module(module).packed_words if module else None


class Plain(Analyzer):
    """Lower-cased words, unstemmed."""

    name = "plain"


class Snowball(Analyzer):
    """Snowball stems in each text's language; unstemmed where it has none."""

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
    try:
        return Stemmer.Stemmer(language_code(language), 0)
    except (KeyError, UnicodeError):
        log.info("There is no stemmer for the language '%s', so words stay unstemmed.", language)
        return None
