"""What counts as a word, and which spellings are the same word."""

import re
import unicodedata
from collections.abc import Sequence

from mltc_toolkit.core.languages import language_code
from mltc_toolkit.text.word_breaks import Spans, character_class, without_joiners, word_spans

#: Languages in which the small letter of I is ı.
_TURKIC = ("tr", "az")
#: Vietnamese's five tone marks, as combining characters.
_TONE = "[\u0300\u0301\u0303\u0309\u0323]"
_TONE_ON_FIRST_VOWEL = re.compile(f"(?<=o){_TONE}[ae]|(?<=u){_TONE}y")
_FINAL_Y = re.compile(f"(?<=[hklmst])y(?={_TONE}?(?:\0|$))")


class WordRules:
    """A model stores terms, so any change here needs a new `version`."""

    version = 3
    #: Whether `words` follows from `spans` and `normalized`, which are much faster to apply.
    has_spans = True

    def words(self, text: str, language: str = "") -> list[str]:
        """Lower-cased runs of letters, marks and digits; character n-grams in some scripts."""
        return [word for word, _ in self.located(text, language)]

    def located(self, text: str, language: str = "") -> list[tuple[str, tuple[int, int]]]:
        """Each word with its start and end in the text."""
        _, starts, ends = self.spans(text)
        spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
        words = self.normalized([text[start:end] for start, end in spans], language)
        return list(zip(words, spans, strict=True))

    def spans(self, text: str) -> Spans:
        return word_spans(text, character_class)

    def normalized(self, written: Sequence[str], language: str) -> list[str]:
        """Words in lower case and Unicode's NFKC, without the punctuation that was inside them."""
        if not written:
            return []
        joined = "\0".join(word if word.isalnum() else without_joiners(word) for word in written)
        joined = unicodedata.normalize("NFKC", joined)
        # Two joiners hide among the letters: the apostrophe U+02BC, and the dot of the Catalan ŀ.
        joined = joined.replace("\u02bc", "").replace("·", "")
        if language_code(language) in _TURKIC:
            joined = joined.replace("I", "ı")
        joined = joined.lower().replace("i\u0307", "i")
        if language_code(language) == "vi":
            joined = _one_vietnamese_spelling(joined)
        return joined.split("\0")


def _one_vietnamese_spelling(words: str) -> str:
    """Both `hóa` and `hoá` are in use, and both `kỹ` and `kĩ`. This gives the latter."""
    words = unicodedata.normalize("NFD", words)
    words = _TONE_ON_FIRST_VOWEL.sub(lambda match: match[0][::-1], words)
    words = _FINAL_Y.sub("i", words)
    return unicodedata.normalize("NFC", words)
