"""The analyzer plugin kind and its built-ins."""

import threading
from dataclasses import dataclass
from functools import cache, cached_property

import Stemmer

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.progress import log
from mltc_toolkit.text.earlier_word_rules import EARLIER_RULES
from mltc_toolkit.text.word_rules import WordRules

# A Snowball stemmer keeps state while it works.
_stemming = threading.Lock()


@dataclass
class Analysis(Component):
    """How text becomes terms."""

    name = "analysis"
    #: The analyzer that reduces words to terms.
    analyzer: str = "snowball"
    #: The version of the rules that split text into words. A model keeps the one it was fitted by.
    word_rules: int = WordRules.version
    #: The languages whose words `snowball` leaves as they are. A model keeps those that had no
    #: stemmer when it was fitted.
    unstemmed: str = ""

    def __post_init__(self) -> None:
        is_known = 1 <= self.word_rules <= WordRules.version
        self.check("word_rules", is_known, f"from 1 to {WordRules.version}")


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
        return self.rules.words(text, self.settings.language)

    def term(self, word: str) -> str:
        """The word's term, or "" to drop the word. Its answers are remembered."""
        return word

    def terms(self, words: list[str]) -> list[str]:
        """`term` for many words."""
        return list(map(self.term, words))

    @property
    def splits_as_usual(self) -> bool:
        """Whether `words` is left to the `rules`, which the tokenizer applies much faster."""
        return type(self).words is Analyzer.words and self.rules.has_spans

    def packed_words(self, text: str) -> str:
        """`words`, with NUL characters between them."""
        return "\0".join(self.words(text))

    @cached_property
    def rules(self) -> WordRules:
        """The rules that the model was fitted by."""
        version = Analysis.create(self.settings).word_rules
        return EARLIER_RULES.get(version, WordRules())


class Plain(Analyzer):
    """Lower-cased words, unstemmed."""

    name = "plain"


class Snowball(Analyzer):
    """Snowball stems in each text's language; unstemmed where it has none."""

    name = "snowball"

    def term(self, word: str) -> str:
        return self._stems([word])[0]

    def terms(self, words: list[str]) -> list[str]:
        is_usual = type(self).term is Snowball.term
        return self._stems(words) if is_usual else super().terms(words)

    def _stems(self, words: list[str]) -> list[str]:
        return words if self._is_unstemmed else stems(words, self.settings.language) or words

    @cached_property
    def _is_unstemmed(self) -> bool:
        unstemmed = Analysis.create(self.settings).unstemmed.split(",")
        return language_code(self.settings.language) in unstemmed


class Porter(Analyzer):
    """Porter's original English stems."""

    name = "porter"

    def term(self, word: str) -> str:
        return (stems([word], "porter") or [word])[0]


def stems(words: list[str], language: str) -> list[str] | None:
    """The words' Snowball stems. None if the language has no stemmer."""
    with _stemming:
        stemmer = _stemmer(language)
        if stemmer is None:
            return None
        return [stem or word for stem, word in zip(stemmer.stemWords(words), words, strict=True)]


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(language_code(language), 0)
    except (KeyError, UnicodeError):
        log.info("There is no stemmer for the language '%s', so words stay unstemmed.", language)
        return None
