#!/usr/bin/env bash
# Stores a tiny model that uses mltc-embeddings, with its predictions: store-embeddings.sh FILE.tar.xz
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
archive=$(realpath "$1")
cd "$(mktemp -d)"
head -n 40 "$examples/documents.jsonl" > train.jsonl
sed -n 41,45p "$examples/documents.jsonl" > documents.jsonl

mltc-toolkit fit train.jsonl --method ltr -o model --option features=embeddings \
    --option embeddings.model=Xenova/all-MiniLM-L6-v2 --option embeddings.neighbours=5
mltc-toolkit predict model documents.jsonl --top 3 -o run.trec
tar --owner=0 --group=0 --numeric-owner -cJf "$archive" documents.jsonl model run.trec
