"""Generated documents and thesauri, for sizes that no public corpus has. They test cost only."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.thesaurus import Concept, Thesaurus, last_segment

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_DIGITS = "0123456789"
#: The share of a text's words that are invented.
_INVENTED = 0.01


def documents(real: Corpus, thesaurus: Thesaurus, seed: int = 0) -> Iterator[Document]:
    """An endless stream. Each is a real document crossed with another that shares a label."""
    chance = random.Random(seed)
    labelled = [document for document in real if document.labels]
    by_label = defaultdict(list)
    for document in labelled:
        for label in document.labels:
            by_label[label].append(document)
    for number in count(1):
        base = chance.choice(labelled)
        partner = chance.choice(by_label[chance.choice(base.labels)])
        title = _crossed(base.title, partner.title, chance)
        labels = [
            chance.choice(partner.labels) if chance.random() < 0.15 else label
            for label in base.labels
        ]
        if chance.random() < 0.01:  # rare labels keep coming into use
            concept = thesaurus.concept(chance.randrange(len(thesaurus)))
            title = f"{title} {concept.label}"
            labels.append(last_segment(concept.id))
        if len(set(labels)) < len(labels):
            labels = [*labels, *base.labels]
        yield replace(
            base,
            id=f"generated-{seed}-{number}",
            title=title,
            text=_crossed(base.text, partner.text, chance),
            labels=tuple(dict.fromkeys(labels))[: len(base.labels) + 1],
        )


def concepts(real: Thesaurus, size: int, seed: int = 0) -> list[Concept]:
    """The real concepts, and narrower ones whose names put other words before a parent's noun."""
    chance = random.Random(seed)
    made = list(real)
    # Short words such as "of" start no name, and no two concepts share a name or a synonym.
    words = [word for name in real.names for word in re.findall(r"\w+", name) if len(word) > 4]
    taken = {name.lower() for concept in made for name in (concept.label, *concept.synonyms)}
    namespace = made[0].id.removesuffix(last_segment(made[0].id))
    while len(made) < size:
        parent = chance.choice(made)
        synonyms = chance.choices((0, 1, 2, 4), (5, 3, 1, 1))[0]
        names = [_name(parent.label, words, chance) for _ in range(1 + synonyms)]
        if not taken.isdisjoint(map(str.lower, names)):
            continue
        taken.update(map(str.lower, names))
        second = (chance.choice(made).id,) if chance.random() < 0.03 else ()
        made.append(
            Concept(
                id=f"{namespace}g{len(made)}",
                label=names[0],
                synonyms=tuple(names[1:]),
                parents=(parent.id, *second),
            )
        )
    return made


def _crossed(text: str, other: str, chance: random.Random) -> str:
    """As many words as `text`: up to a third from `other`, with new numbers, and a few invented."""
    words = text.split(" ")
    others = other.split(" ")
    size = min(len(words) // 3, len(others))
    place = chance.random()
    start = int(place * (len(words) - size))
    source = int(place * (len(others) - size))
    renumbered = bytes.maketrans(_DIGITS.encode(), "".join(chance.sample(_DIGITS, 10)).encode())
    borrowed = " ".join(others[source : source + size]).encode().translate(renumbered).decode()
    words[start : start + size] = borrowed.split(" ")[:size]
    for _ in range(int(len(words) * _INVENTED + chance.random())):
        words[chance.randrange(len(words))] = _invented_word(chance)
    return " ".join(words)


def _name(broader: str, words: Sequence[str], chance: random.Random) -> str:
    modifiers = (
        _invented_word(chance) if chance.random() < 0.3 else chance.choice(words)
        for _ in range(chance.choice((1, 1, 2, 3)))
    )
    return " ".join((*modifiers, broader.partition(" (")[0].split()[-1]))


def _invented_word(chance: random.Random) -> str:
    """Zipf's law with exponent 1.8, so that the vocabulary grows as text ** (1 / 1.8)."""
    return _word(int(5000 * chance.paretovariate(0.8)))


@cache
def _word(rank: int) -> str:
    word = ""
    while rank:
        rank, syllable = divmod(rank, len(_SYLLABLES))
        word += _SYLLABLES[syllable]
    return word + "k"  # an ending that no stemmer takes off
