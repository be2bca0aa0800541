"""How fast documents and a thesaurus of EuroVoc's size are read, beside json and rdflib."""

import gzip
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harness import Cost, measure, parser, print_table, timed

from mltc_toolkit import read_documents

LANGUAGES = "bg cs da de el en es et fi fr ga hr hu it lt lv mt nl pl pt ro sk sl sv"
#: rdflib would need minutes for as many as EuroVoc has.
CONCEPTS = 7000
CONCEPTS_FOR_RDFLIB = 700
SHORT_DOCUMENTS = 500_000
REPEATS = 7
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


def skos_xl(concepts: int) -> Iterator[str]:
    """Turtle shaped like EuroVoc, where each label is a resource with statements of its own."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnoprstuvyäéő", k=8)) for _ in range(20_000)]
    yield from (f"@prefix {prefix}: <{iri}> ." for prefix, iri in PREFIXES.items())
    for concept in range(concepts):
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


def thesaurus_rows(data: Path, scratch: Path, limit: int | None) -> Iterator[tuple[object, ...]]:
    thesaurus = scratch / "thesaurus.ttl"
    for size in (CONCEPTS_FOR_RDFLIB, CONCEPTS):
        with thesaurus.open("w", encoding="utf-8") as stream:
            stream.writelines(f"{line}\n" for line in skos_xl(min(limit or size, size)))
        yield row("SKOS-XL", "mltc-toolkit", READ_THESAURUS, thesaurus)
        if size == CONCEPTS_FOR_RDFLIB:
            yield row("SKOS-XL", "rdflib", RDFLIB, thesaurus)
    yield row("GND", "mltc-toolkit", READ_THESAURUS, data / "tib-sid/gnd.ttl.gz")


def document_rows(data: Path, scratch: Path, limit: int | None) -> Iterator[tuple[object, ...]]:
    """Each input as it is and gzipped, since unpacking costs both readers the same."""
    title = '{{"id": "d{0}", "title": "Title {0}", "labels": ["a"]}}\n'
    for task, lines in {
        "EURLEX57K": lines_of(data / "eurlex57k/train.jsonl.gz"),
        "TIB-SID": lines_of(data / "tib-sid/train.jsonl.gz"),
        "Titles": map(title.format, range(SHORT_DOCUMENTS)),
    }.items():
        plain = scratch / "documents.jsonl"
        packed = scratch / "documents.jsonl.gz"
        with plain.open("w", encoding="utf-8") as stream:
            stream.writelines(islice(lines, limit))
        packed.write_bytes(gzip.compress(plain.read_bytes(), 1))
        for form, path in (("plain", plain), ("gzipped", packed)):
            counts, *times = zip(*(both_readers(path) for _ in range(REPEATS)), strict=True)
            ours, peer = map(min, times)
            yield task, form, f"{counts[0]:,}", f"{ours:.2f}", f"{peer:.2f}", f"{ours / peer:.2f}"


def both_readers(path: Path) -> tuple[int, float, float]:
    """They take turns, so that a slow spell of the machine hits both."""
    count, ours = timed(lambda: sum(1 for _ in read_documents(path)))
    _, peer = timed(lambda: sum(1 for _ in map(json.loads, lines_of(path))))
    return count, ours, peer


def lines_of(path: Path) -> Iterator[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as stream:
        yield from stream


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--limit", type=int, help="at most this many records, for a trial")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Input", "Reader", "Read", "Seconds", "CPU seconds", "Peak MB"],
            thesaurus_rows(arguments.data, Path(scratch), arguments.limit),
        )
        print_table(
            ["Input", "Form", "Documents", "mltc-toolkit (s)", "json.loads (s)", "Ratio"],
            document_rows(arguments.data, Path(scratch), arguments.limit),
        )


if __name__ == "__main__":
    main()
