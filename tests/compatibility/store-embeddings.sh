#!/usr/bin/env bash
# Stores a tiny model that uses mltc-embeddings, with its predictions:
#     store-embeddings.sh FILE.tar.xz FLAGS-OF-FIT...
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
archive=$(realpath "$1")
shift
cd "$(mktemp -d)"
head -n 40 "$examples/documents.jsonl" > train.jsonl
sed -n 41,45p "$examples/documents.jsonl" > documents.jsonl

mltc-toolkit fit train.jsonl -o model "$@"
mltc-toolkit predict model documents.jsonl --top 3 -o run.trec
tar --owner=0 --group=0 --numeric-owner -cJf "$archive" documents.jsonl model run.trec
