"""Notices when the installed Snowball stemmers are not those that a model was fitted with.

A model knows its terms only as hashes of stems. So it keeps some common words with their stems,
and stems them again when it is opened.
"""

from collections import Counter
from importlib.metadata import version
from pathlib import Path

from mltc_toolkit.core.component import State, key_of
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.languages import language_code
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.text.analyzers import Analysis, Snowball, stems
from mltc_toolkit.text.word_rules import WordRules

_SAMPLED_DOCUMENTS = 300
_SAMPLED_CHARACTERS = 1000
_WORDS = 300
#: A word in fewer documents might tell of one of them.
_FEWEST_DOCUMENTS = 5
_SHORTEST_WORD = 5
#: A model is refused if more than this share of its sample has other stems now.
_TOLERATED = 0.1


def sample_stems(corpus: Corpus, thesaurus: Thesaurus, settings: Settings) -> State | None:
    """For each language, the words' stems, or None if it has no stemmer."""
    if Analysis.create(settings).analyzer != Snowball.name:
        return None
    step = 1 + len(corpus) // _SAMPLED_DOCUMENTS
    texts = (document.full_text[:_SAMPLED_CHARACTERS] for document in corpus[::step])
    frequencies = Counter(word for text in texts for word in distinct_words(text))
    common = [word for word, count in frequencies.most_common(_WORDS) if count >= _FEWEST_DOCUMENTS]
    named = distinct_words(" ".join(thesaurus.names[:: 1 + len(thesaurus) // _WORDS]))
    words = [*common, *named][:_WORDS]
    by_language = {language_code(tag): stems(words, tag) for tag in settings.languages}
    return {"made_by": f"PyStemmer {version('PyStemmer')}", "words": words, "stems": by_language}


def distinct_words(text: str) -> list[str]:
    """Those that are long enough to have an ending."""
    words = dict.fromkeys(WordRules().words(text))
    return [word for word in words if len(word) >= _SHORTEST_WORD and word.isalpha()]


def stem_as_fitted(state: State, source: Path) -> None:
    """Set a stored model's options so that it stems as it did, or say that it cannot."""
    if not (sample := state["stems"]):
        return
    options = state["components"][key_of(Analysis)]["options"]
    unstemmed = options.get("unstemmed", "").split(",")
    for language, expected in sample["stems"].items():
        if language in unstemmed:
            continue
        found = stems(sample["words"], language)
        if expected is None and found is not None:
            unstemmed.append(language)
        elif expected != found:
            _report(sample, language, found or sample["words"], source)
    options["unstemmed"] = ",".join(filter(None, unstemmed))


def _report(sample: State, language: str, found: list[str], source: Path) -> None:
    expected = sample["stems"][language]
    share = sum(old != new for old, new in zip(expected, found, strict=True)) / max(1, len(found))
    cause = (
        f"the model was fitted with {sample['made_by']}, and the installed one gives {share:.0%} "
        f"of common words in '{language}' other stems, which the model does not know"
    )
    problem = InputError(source, None, cause, "Install that version, or run fit --like")
    if share > _TOLERATED:
        raise problem
    if share:
        log.warning("%s", problem)
