"""Makes one sound thesaurus from the concepts that sources read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.choosing import choose, reads, recognise
from mltc_toolkit.formats.files.containers import members
from mltc_toolkit.formats.files.html_text import plain_text
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean_name
from mltc_toolkit.formats.marc.learning import without_doubles
from mltc_toolkit.formats.records.cells import unbracketed
from mltc_toolkit.formats.thesauri.naming import Naming


def thesaurus_from(
    files: Sequence[InputFile], problems: Problems, source: Source | None = None
) -> Thesaurus:
    """A `source` is taken without asking."""
    concepts: dict[str, Concept] = {}
    for file in files:
        file.problems = problems
        concept = None
        given = source.concepts(file) if source else _concepts(file, problems)
        for concept in map(_cleaned, given):
            if (earlier := concepts.get(concept.id)) is not None:
                has_two_names = len({concept.label, earlier.label} - {""}) == 2
                is_repeated = concept == earlier or has_two_names
                if is_repeated and not concept.marc_field:  # many records use one subject
                    problems.add("repeated concept ids", f"'{concept.id}' in {file.name}")
                concept = _cleaned(_merged(earlier, concept))
            concepts[concept.id] = concept
        if concept is None:
            problems.report()  # they may say why
            raise file.error(None, "it holds no concepts")
    concepts = without_doubles(concepts)
    naming = Naming(concepts.values(), files[0].settings.languages)
    thesaurus = naming.applied(Thesaurus.from_concepts(concepts.values()))
    naming.report(", ".join(file.name for file in files))
    links = (link for each in concepts.values() for link in (*each.parents, *each.successors))
    if not all(link in concepts for link in links):
        linked = Thesaurus.from_concepts(_linked(concepts.values(), thesaurus, problems))
        thesaurus = replace(thesaurus, parents=linked.parents, successors=linked.successors)
    for loop in thesaurus.loops():
        problems.add("loops in the hierarchy", ", ".join(thesaurus.ids[at] for at in loop[:10]))
    return thesaurus


def _concepts(file: InputFile, problems: Problems) -> Iterator[Concept]:
    with members(file) as inside:
        for member in [file] if inside is None else inside:
            member.problems = problems
            alone = inside is None or len(inside) == 1
            source = choose(member, "concepts") if alone else recognise(member, "concepts")
            # Beside other files, plain text is more likely a README than a list of labels.
            if source and reads(source, "concepts") and (alone or source.name != "text"):
                source.problems = problems
                yield from source.concepts(member)
            else:
                problems.add("skipped files that hold no thesaurus", member.name)


def _cleaned(concept: Concept) -> Concept:
    if _is_clean(concept):
        return concept
    label, *synonyms = _distinct((concept.label, *concept.synonyms))
    definitions = {tag: _words(text) for tag, text in concept.definition_by_language.items()}
    return replace(
        concept,
        id=clean_name(concept.id),
        label=label,
        synonyms=tuple(synonyms),
        parents=_ids(concept.parents),
        notation=clean_name(concept.notation),
        definition=_words(concept.definition),
        definition_by_language={tag: text for tag, text in definitions.items() if text},
        successors=_ids(concept.successors),
        names={tag: _distinct(row) for tag, row in concept.names.items() if any(row)},
        schemes=_ids(concept.schemes),
        collections=_ids(concept.collections),
        types=_ids(concept.types),
    )


def _is_clean(concept: Concept) -> bool:
    """Most concepts need no change, which shows more quickly in all their texts at once."""
    names = sum(concept.names.values(), ())
    has_synonyms = concept.synonyms or len(names) != len(concept.names)
    if has_synonyms or concept.definition or concept.definition_by_language:
        return False
    links = (*concept.parents, *concept.successors)
    groups = (*concept.schemes, *concept.collections, *concept.types)
    optional = filter(None, (concept.label, concept.notation))
    texts = " ".join((concept.id, *optional, *names, *links, *groups))
    return "<" not in texts and clean_name(texts) == texts


def _words(text: str) -> str:
    return clean_name(plain_text(text))


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    """Clean names, each once. Only the first, the preferred one, may be empty."""
    return tuple(dict.fromkeys([clean_name(names[0]), *filter(None, map(clean_name, names[1:]))]))


def _ids(given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (unbracketed(clean_name(other)) for other in given)))


def _merged(first: Concept, second: Concept) -> Concept:
    """A table may give a concept one row for each parent. A second name becomes a synonym."""
    names = dict(first.names)
    for tag, row in second.names.items():
        earlier = names.get(tag, ("",))
        names[tag] = (earlier[0] or row[0], *earlier[1:], *row)
    return Concept(
        id=first.id,
        label=first.label or second.label,
        synonyms=(*first.synonyms, second.label, *second.synonyms),
        parents=first.parents + second.parents,
        notation=first.notation or second.notation,
        definition=first.definition or second.definition,
        definition_by_language={**second.definition_by_language, **first.definition_by_language},
        deprecated=first.deprecated or second.deprecated,
        successors=first.successors + second.successors,
        names=names,
        schemes=first.schemes + second.schemes,
        collections=first.collections + second.collections,
        types=first.types + second.types,
        marc_field=first.marc_field or second.marc_field,
    )


def _linked(concepts: Iterable[Concept], known: Thesaurus, problems: Problems) -> list[Concept]:
    """A table may name a parent in any way that a document may name a label."""

    def resolved(links: tuple[str, ...], concept: Concept) -> Iterator[str]:
        for link in links:
            # A comma or a space separates links only if the whole does not name a concept.
            parts = [link] if known.find(link) is not None else _parts(link, known)
            for part in parts:
                if (position := known.find(part)) is not None:
                    yield known.ids[position]
                else:
                    problems.add("links to unknown concepts", f"'{part}' from '{concept.id}'")

    return [
        replace(
            concept,
            parents=tuple(resolved(concept.parents, concept)),
            successors=tuple(resolved(concept.successors, concept)),
        )
        for concept in concepts
    ]


def _parts(link: str, known: Thesaurus) -> list[str]:
    parts = [unbracketed(part.strip()) for part in link.split("," if "," in link else None)]
    return parts if any(known.find(part) is not None for part in parts) else [link]
