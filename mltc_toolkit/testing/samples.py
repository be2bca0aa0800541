"""The small, generated data that the checks run on."""

import random
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Concept, Thesaurus

_TOPICS = {
    "fishing": "trawlers nets cod quota catch herring",
    "ports": "harbour cranes quay cargo dredging berth",
    "railways": "trains track station signal fares timetable",
    "roads": "lorries tarmac junction traffic bypass potholes",
    "schools": "pupils teachers lessons exams classroom term",
    "dairy": "milk cheese cows butter herd creamery",
}
_FILLER = "the council of and a new report on plans for this year with public money".split()  # noqa: SIM905

CONCEPTS = (
    Concept(id="sea", label="Sea"),
    Concept(id="transport", label="Transport", synonyms=("travel", "getting about")),
    Concept(id="fishing", label="Fishing", synonyms=("trawlers",), parents=("sea",)),
    Concept(id="ports", label="Ports", synonyms=("harbour",), parents=("sea", "transport")),
    Concept(id="railways", label="Railways", parents=("transport",)),
    Concept(id="trams", label="Trams", deprecated=True, successors=("railways",)),
    Concept(id="roads", label="Roads", parents=("transport",)),
    Concept(id="schools", label="Schools"),
    Concept(id="dairy", label="Dairy farming"),
    Concept(id="bees", label="Beekeeping", synonyms=("honey",)),
)
THESAURUS = Thesaurus.from_concepts(CONCEPTS)
#: What an update may do: rename a concept, withdraw one and add one.
CHANGED_THESAURUS = Thesaurus.from_concepts(
    [
        *CONCEPTS[:-2],
        replace(CONCEPTS[-2], deprecated=True),
        replace(CONCEPTS[-1], label="Apiaries"),
        Concept(id="ferries", label="Ferries", parents=("sea",)),
    ]
)

ODD_TEXTS = (
    "",
    " \n\t",
    "?!",
    "2024",
    "Ærø's CAFÉ, naïve Straße",
    "港口与渔业 🐟 القطارات",
    "x" * 3000,
)


def labelled(count: int, seed: int) -> list[Document]:
    """Dated documents with one to three labels, which their words give away."""
    generator = random.Random(seed)
    documents = []
    for number in range(count):
        labels = generator.sample(list(_TOPICS), generator.choice((1, 2, 2, 3)))
        words = [word for label in labels for word in (label, *_TOPICS[label].split())]
        documents.append(
            Document(
                id=f"doc-{seed}-{number}",
                title=" ".join(generator.choices(words, k=3)).capitalize(),
                text=" ".join(generator.choices(3 * words + _FILLER, k=generator.randint(10, 40)))
                + ".",
                labels=tuple(labels),
                date=f"{2000 + generator.randrange(20)}-{generator.randint(1, 12):02}-15",
                metadata={"desk": f"desk {len(labels[0]) % 3}"},
            )
        )
    return documents


TRAINING = labelled(60, 1)
ADDED = [*labelled(12, 2), replace(TRAINING[3], text="Herring quota.", labels=("fishing",))]
REMOVED = [document.id for document in TRAINING[5:25]]
FERRY = Document(id="ferry", title="Ferries", text="A new crossing.", labels=("ferries",))
#: Documents to label: usual ones, and those that lack a part or have no known word.
NEW = [
    *labelled(4, 3),
    Document(id="title only", title="Honey from the harbour", date="2011"),
    *(Document(id=f"odd-{number}", text=text) for number, text in enumerate(ODD_TEXTS)),
]


def table(documents: int, seed: int) -> FeatureTable:
    """Relevance follows the first two features. The third is noise, and the last a constant."""
    generator = np.random.default_rng(seed)
    sizes = generator.integers(6, 12, documents)
    sizes[0] = 1
    values = generator.random((sizes.sum(), 4), np.float32)
    values[:, 3] = 0
    merit = values[:, 0] + values[:, 1] + generator.normal(0, 0.1, len(values))
    return FeatureTable(
        document_ids=[f"doc-{seed}-{number}" for number in range(documents)],
        label_ids=[f"label-{number}" for number in range(12)],
        offsets=offsets_of(sizes),
        labels=np.concatenate([np.sort(generator.permutation(12)[:size]) for size in sizes]),
        grades=(merit > 1.2).astype(np.float32),
        values=values,
        feature_names=["first", "second", "noise", "constant"],
    )
