"""How fast documents and a thesaurus of EuroVoc's size are read, beside json and rdflib."""

import gzip
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Cost, measure, parser, print_table

LANGUAGES = "bg cs da de el en es et fi fr ga hr hu it lt lv mt nl pl pt ro sk sl sv"
CONCEPTS = 7000
SHORT_DOCUMENTS = 2_000_000
PREFIXES = {
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xl": "http://www.w3.org/2008/05/skos-xl#",
    "dct": "http://purl.org/dc/terms/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "ex": "http://example.org/thesaurus/",
}

READ_THESAURUS = (
    "import sys; from mltc_toolkit.formats import read_thesaurus; "
    "print(len(read_thesaurus(sys.argv[1])), 'concepts')"
)
RDFLIB = "import sys, rdflib; print(len(rdflib.Graph().parse(sys.argv[1])), 'triples')"
READ_DOCUMENTS = (
    "import sys; from mltc_toolkit.formats import read_documents; "
    "print(sum(1 for _ in read_documents(sys.argv[1])), 'documents')"
)
JSON_LOADS = (
    "import sys, json, gzip; "
    "print(sum(1 for line in gzip.open(sys.argv[1], 'rt') if json.loads(line)), 'lines')"
)


def skos_xl() -> Iterator[str]:
    """Turtle shaped like EuroVoc, where each label is a resource with statements of its own."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnoprstuvyäéő", k=8)) for _ in range(20_000)]
    yield from (f"@prefix {prefix}: <{iri}> ." for prefix, iri in PREFIXES.items())
    for concept in range(CONCEPTS):
        yield f"ex:c{concept} a skos:Concept ; skos:inScheme ex:scheme ."
        if concept >= 100:
            yield f"ex:c{concept} skos:broader ex:c{chance.randrange(concept // 2)} ."
        for language in LANGUAGES.split():
            for number, kind in enumerate(["prefLabel", "altLabel", "altLabel"]):
                label = f"ex:l{concept}-{language}-{number}"
                text = f'"{" ".join(chance.choices(words, k=2))}"@{language}'
                yield f"ex:c{concept} xl:{kind} {label} ; skos:{kind} {text} ."
                yield f"{label} a xl:Label ; xl:literalForm {text} ;"
                yield '    dct:created "2015-06-01" ; owl:versionInfo "4.4" .'


def row(task: str, reader: str, script: str, path: Path) -> tuple[object, ...]:
    cost: Cost = measure(sys.executable, "-c", script, path)
    figures = (f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.megabytes:.0f}")
    return task, reader, cost.output.strip(), *figures


def rows(data: Path, scratch: Path, with_rdflib: bool) -> Iterator[tuple[object, ...]]:
    thesaurus = scratch / "thesaurus.ttl"
    with thesaurus.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{line}\n" for line in skos_xl())
    yield row("SKOS-XL", "mltc-toolkit", READ_THESAURUS, thesaurus)
    if with_rdflib:
        yield row("SKOS-XL", "rdflib", RDFLIB, thesaurus)

    titles = scratch / "titles.jsonl.gz"
    with gzip.open(titles, "wt", compresslevel=1) as packed:
        for number in range(SHORT_DOCUMENTS):
            packed.write(f'{{"id": "d{number}", "title": "Title {number}", "labels": ["a"]}}\n')
    for task, path in (("EURLEX57K", data / "eurlex57k/train.jsonl.gz"), ("Titles", titles)):
        yield row(task, "mltc-toolkit", READ_DOCUMENTS, path)
        yield row(task, "json.loads alone", JSON_LOADS, path)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--no-rdflib", action="store_true", help="skip it: it needs minutes")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Input", "Reader", "Read", "Seconds", "CPU seconds", "Peak MB"],
            rows(arguments.data, Path(scratch), not arguments.no_rdflib),
        )


if __name__ == "__main__":
    main()
