"""Where new fields go among those of a record."""

from itertools import accumulate

from pymarc import Field


def insert(fields: list[Field], added: list[Field]) -> None:
    """Fields with one tag stay together, and in their order."""
    for tag in sorted({field.tag for field in added}):
        place = _place([field.tag for field in fields], tag)
        fields[place:place] = [field for field in added if field.tag == tag]


def _place(tags: list[str], tag: str) -> int:
    """Exports are seldom sorted: systems put local and lately added fields anywhere."""
    same = [at for at, other in enumerate(tags) if other == tag]
    if same:
        return same[-1] + 1
    subjects = [at for at, other in enumerate(tags) if other[0] == tag[0] == "6"]
    if subjects:
        earlier = [at for at in subjects if tags[at] < tag]
        return earlier[-1] + 1 if earlier else subjects[0]
    # Of the places with the fewest fields on the wrong side, the one after the nearest tag.
    misplaced = list(accumulate((1 if other > tag else -1 for other in tags), initial=0))
    fewest = min(misplaced)
    best = [at for at, count in enumerate(misplaced) if count == fewest]
    return max(best, key=lambda at: tags[at - 1] if at else "")
