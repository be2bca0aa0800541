#!/usr/bin/env bash
# Stores a tiny model of each method, with its predictions: store.sh format-N.tar.xz
# test_stored.py picks up every archive of such a name in this folder.
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
archive=$(realpath "$1")
if [ -e "$archive" ]; then
    echo "$archive exists, and what a release stored is never regenerated." >&2
    exit 1
fi
cd "$(mktemp -d)"
head -n 40 "$examples/documents.jsonl" > train.jsonl
sed -n 41,45p "$examples/documents.jsonl" > documents.jsonl
sed -n 46,95p "$examples/documents.jsonl" > more.jsonl
thesaurus=(--thesaurus "$examples/thesaurus.ttl")

for method in stack ltr ltr-lean ltr-paper br pcc crf cbm svm jex bm25-titles; do
    mltc-toolkit fit train.jsonl "${thesaurus[@]}" --method $method -o models/$method
done
mltc-toolkit fit "${thesaurus[@]}" -o models/stack-names-only
sed 's/^{/{"metadata": {"type": "notice"}, /' train.jsonl > typed.jsonl
mltc-toolkit fit typed.jsonl "${thesaurus[@]}" --metadata type -o models/stack-metadata
mltc-toolkit update models/stack --remove doc-001 -o models/stack-calibrated
mltc-toolkit calibrate models/stack-calibrated more.jsonl
mltc-toolkit fit train.jsonl "${thesaurus[@]}" --shareable -o models/shareable
python - "$examples/documents.jsonl" > kinds.jsonl <<'END'
import json, sys
notices = list(map(json.loads, open(sys.argv[1])))[95:]
for notice in notices[:80]:
    print(json.dumps({"id": notice["id"], "text": notice["title"], "labels": notice["labels"]}))
for three in zip(*[iter(notices[80:170])] * 3):
    labels = sorted({label for notice in three for label in notice["labels"]})
    text = " ".join(notice["text"] for notice in three)
    print(json.dumps({"id": three[0]["id"], "text": text, "labels": labels}))
END
mltc-toolkit fit kinds.jsonl "${thesaurus[@]}" -o models/stack-kinds
for model in models/*; do
    mltc-toolkit predict "$model" documents.jsonl --format trec -o "runs/${model#*/}"
done

mltc-toolkit extract documents.jsonl --profiles train.jsonl --candidates 20 -o features.letor
for ranker in adarank svmrank lambdamart gbdt; do
    mltc-toolkit train features.letor --ranker $ranker -o rankers/$ranker
    mltc-toolkit rank features.letor --model rankers/$ranker -o runs/$ranker
done
# The network takes thousands of relevant rows, so these are repeated as other documents'.
for copy in $(seq 100 399); do
    sed -E "s/ #.*//; s/qid:/qid:$copy/" features.letor
done > many.letor
mltc-toolkit train many.letor --ranker gbdt-mlp --option gbdt.trees=10 -o rankers/gbdt-mlp
mltc-toolkit rank features.letor --model rankers/gbdt-mlp -o runs/gbdt-mlp
tar --owner=0 --group=0 --numeric-owner -cJf "$archive" documents.jsonl features.letor* models rankers runs
