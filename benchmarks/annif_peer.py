"""Annif's MLLM, Omikuji Bonsai and their mean, on Finnish texts. It runs in Annif's environment.

annif_peer.py VOCABULARY TITLES TEXTS SCORED FOLDER writes each one's top five as a TREC run.
"""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

PROJECTS = {
    "mllm": {"backend": "mllm", "analyzer": "simplemma(fi)"},
    "bonsai": {
        "backend": "omikuji",
        "analyzer": "snowball(finnish)",
        "cluster_balanced": "False",
        "cluster_k": "100",
        "max_depth": "3",
    },
    "ensemble": {"backend": "ensemble", "sources": "mllm,bonsai"},
}
YSO = "http://www.yso.fi/onto/yso/"


def records(path: Path) -> list[dict]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def as_tsv(source: Path, target: str) -> str:
    with Path(target).open("w", encoding="utf-8") as stream:
        for record in records(source):
            subjects = " ".join(f"<{YSO}{label}>" for label in record["labels"])
            print(" ".join(record["text"].split()), subjects, sep="\t", file=stream)
    return target


def annif(*arguments: str) -> None:
    subprocess.run([Path(sys.executable).with_name("annif"), *arguments], check=True)


def main(vocabulary: Path, titles: Path, texts: Path, scored: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    with Path("projects.cfg").open("w") as stream:
        for name, settings in PROJECTS.items():
            lines = (f"{key}={value}" for key, value in settings.items())
            print(f"[{name}]", "language=fi", "vocab=yso", *lines, sep="\n", file=stream)
    Path("yso.tsv").write_bytes(gzip.decompress(vocabulary.read_bytes()))
    annif("load-vocab", "yso", "yso.tsv", "--language", "fi", "--force")
    annif("train", "mllm", as_tsv(texts, "texts.tsv"))
    annif("train", "bonsai", as_tsv(titles, "titles.tsv"))

    from annif.corpus import Document
    from annif.registry import AnnifRegistry

    registry = AnnifRegistry("projects.cfg", "data", init_projects=False)
    documents = records(scored)
    for name in PROJECTS:
        project = registry.get_project(name)
        with Path(f"{name}.trec").open("w") as stream:
            for document in documents:
                (best,) = project.suggest([Document(text=document["text"])]).filter(limit=5)
                for rank, found in enumerate(best, 1):
                    label = project.subjects[found.subject_id].uri.removeprefix(YSO)
                    print(document["id"], "Q0", label, rank, found.score, name, file=stream)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
