#!/usr/bin/env bash
# Stores a tiny model of each method, with its predictions: store.sh format-N.tar.xz
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
archive=$(realpath "$1")
cd "$(mktemp -d)"
head -n 40 "$examples/documents.jsonl" > train.jsonl
sed -n 41,45p "$examples/documents.jsonl" > documents.jsonl

for method in stack ltr ltr-lean br pcc crf cbm svm jex bm25-titles; do
    mltc-toolkit fit train.jsonl --thesaurus "$examples/thesaurus.ttl" --method $method -o models/$method
    mltc-toolkit predict models/$method documents.jsonl --format trec -o runs/$method
done
mltc-toolkit extract documents.jsonl --profiles train.jsonl --candidates 20 -o features.letor
for ranker in adarank svmrank lambdamart gbdt; do
    mltc-toolkit train features.letor --ranker $ranker -o rankers/$ranker
    mltc-toolkit rank features.letor --model rankers/$ranker -o runs/$ranker
done
tar --owner=0 --group=0 --numeric-owner -cJf "$archive" documents.jsonl features.letor* models rankers runs
