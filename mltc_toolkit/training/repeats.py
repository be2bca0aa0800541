"""Makes one document of the records that an input has for it, by the rule in `core.identity`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.identity import Wording, given_id, has_id, numbered_ids, superseded
from mltc_toolkit.core.progress import log
from mltc_toolkit.training.shards import ShardedCorpus, records_of, subset

#: A record is compared with this many of the last documents with its id, since a column that
#: was mistaken for the ids may give one to thousands.
MOST_NAMESAKES = 20


def without_repeats(corpus: Corpus) -> Corpus:
    """Each document at its last record, with an id of its own."""
    records = records_of(corpus)
    uses = Counter(given_id(record.id) for record in records)
    if len(uses) == len(records):
        return corpus
    namesakes = defaultdict(list)
    for row, record in enumerate(records):
        if has_id(record) and uses[given_id(record.id)] > 1:
            namesakes[given_id(record.id)].append(row)
    kept = dict(enumerate(records))
    for rows in namesakes.values():
        _supersede(kept, rows, corpus)
    if replaced := len(records) - len(kept):
        log.info("Records that replace an earlier one of the same document: %d.", replaced)
    renamed = _with_distinct_ids(list(kept.values()))
    distinct = subset(corpus, np.array(list(kept)))
    return replace(distinct, records=renamed) if isinstance(distinct, ShardedCorpus) else renamed


def _supersede(kept: dict[int, Document], rows: list[int], corpus: Corpus) -> None:
    """Of some rows with one id, take those that a later one revises out of `kept`."""
    latest: dict[int, Wording] = {}
    for row in rows:
        wording = Wording.of(corpus[row])
        earlier = wording.revised_among(latest)
        if earlier is not None:
            kept[row] = superseded(kept.pop(earlier), kept[row])
            del latest[earlier]
        elif len(latest) == MOST_NAMESAKES:
            del latest[min(latest)]
        latest[row] = wording


def _with_distinct_ids(records: Sequence[Document]) -> list[Document]:
    taken = {record.id for record in records}
    spare_ids: dict[str, Iterator[str]] = {}
    renamed = []
    for record in records:
        if record.id in spare_ids:
            spare = next(spare for spare in spare_ids[record.id] if spare not in taken)
            taken.add(spare)
            renamed.append(replace(record, id=spare))
        else:
            spare_ids[record.id] = numbered_ids(record.id)
            renamed.append(record)
    return renamed
