#!/usr/bin/env bash
# Stores `stack` models with a history, an option or a plugin: store-variants.sh NAME.tar.xz
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples")
plugins=$(realpath "$(dirname "$0")/release")
archive=$(realpath "$1")
cd "$(mktemp -d)"
head -n 40 "$examples/documents.jsonl" > train.jsonl
sed -n 41,45p "$examples/documents.jsonl" > documents.jsonl
sed -n 46,55p "$examples/documents.jsonl" > more.jsonl
cp "$plugins/examples/name_in_title.py" "$plugins/plugins/mltc-example/mltc_example/length_fit.py" .
printf '\n\nfrom mltc_toolkit.plugin import hookimpl\n\n\n@hookimpl\n' >> length_fit.py
printf 'def register_features(register):\n    register(LengthFit)\n' >> length_fit.py
loaded=(--plugin name_in_title.py --plugin length_fit.py)

mltc-toolkit convert "$examples/thesaurus.ttl" -o changed.jsonl
echo '{"id": "harbours", "label": "harbours"}' >> changed.jsonl
fit() { mltc-toolkit fit train.jsonl --thesaurus "$examples/thesaurus.ttl" "$@"; }
fit -o models/stack-updated
mltc-toolkit update models/stack-updated more.jsonl --remove doc-001 --thesaurus changed.jsonl
fit -o models/stack-no-titles --option keep-titles=false
fit -o models/stack-plugins "${loaded[@]}" --option features=strong,name-in-title,length-fit
for model in models/*; do
    mltc-toolkit predict "$model" documents.jsonl "${loaded[@]}" --format trec -o "runs/${model#*/}"
done
tar --owner=0 --group=0 --numeric-owner -cJf "$archive" documents.jsonl ./*.py models runs
