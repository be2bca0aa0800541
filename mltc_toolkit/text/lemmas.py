"""Dictionary forms of words, from simplemma, for languages that inflect more than stems cover."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.settings import Settings

_WORD = re.compile(r"\w+")
_REMEMBERED = 200_000


def lemma_languages(settings: Settings) -> tuple[str, ...]:
    """The model's languages that simplemma has a dictionary for."""
    return _with_dictionaries(settings.languages)


@cache
def _with_dictionaries(languages: tuple[str, ...]) -> tuple[str, ...]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    codes = dict.fromkeys(map(language_code, languages))
    return tuple(code for code in codes if code in SUPPORTED_LANGUAGES)


def lemmatized(text: str, languages: tuple[str, ...]) -> str:
    if not languages:
        return text
    return " ".join(map(_lemmatizer(languages), _WORD.findall(text)))


@cache
def _lemmatizer(languages: tuple[str, ...]) -> Callable[[str], str]:
    from simplemma import Lemmatizer
    from simplemma.strategies import DefaultStrategy

    # Finnish's dictionary would take 350 MB. A word now takes longer, but only the first time.
    strategy = DefaultStrategy(low_memory=True)
    lemmatizer = Lemmatizer(cache_max_size=0, lemmatization_strategy=strategy)
    return lru_cache(_REMEMBERED)(lambda word: lemmatizer.lemmatize(word, languages))
