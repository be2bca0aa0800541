# Every target sets up what it needs in .venv. `make BASE_PYTHON=python3.12 ...` picks the Python.
BASE_PYTHON ?= python3
VENV ?= .venv
PYTHON := $(VENV)/bin/python
TOOLKIT := $(VENV)/bin/mltc-toolkit
INSTALL := $(PYTHON) -m pip install --quiet --constraint constraints.txt --editable
# Kernels are compiled after installing, by the pinned Numba, and not while the package is built.
export HATCH_BUILD_NO_HOOKS := true

.PHONY: demo install install-all install-encoder test lint docs

demo: install
	$(TOOLKIT) split examples/documents.jsonl -o demo
	$(TOOLKIT) extract demo/train.jsonl $(DEMO_LABELS) -o demo/train.letor
	$(TOOLKIT) extract demo/test.jsonl $(DEMO_LABELS) -o demo/test.letor
	$(TOOLKIT) train demo/train.letor -o demo/ranker.txt
	$(TOOLKIT) rank demo/test.letor --model demo/ranker.txt -o demo/ranked.trec
	$(TOOLKIT) propagate demo/ranked.trec --cooccurrence demo/profiles.jsonl -o demo/propagated.trec
	$(TOOLKIT) threshold demo/propagated.trec --method top --k 3 -o demo/labels.trec
	@echo; echo "The labels of the first documents:"; head -n 12 demo/labels.trec; echo
	$(TOOLKIT) evaluate demo/ranked.trec demo/propagated.trec demo/labels.trec --gold demo/test.jsonl -m P@3 -m R@3 -m MAP
	@echo "The example corpus is model-written: its scores show that the commands work, no more."
DEMO_LABELS := --profiles demo/profiles.jsonl --thesaurus examples/thesaurus.ttl

install: $(VENV)/installed
install-all: $(VENV)/installed-all
# What the tests of plugins/mltc-embeddings need; they skip without it. To avoid gigabytes of CUDA on
# Linux, first install the CPU build of the torch in constraints.txt.
install-encoder: $(VENV)/installed-encoder

# Set MLTC_DATA to a folder of real corpora (see benchmarks/README.md) to test on those too.
test: install-all java-test
	$(PYTHON) -m pytest --numprocesses 2 --dist loadfile

lint: install-all
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Rewrites the generated pages, and builds the manual into site/. Any warning fails it.
docs: install-all
	$(PYTHON) docs/write_commands.py
	$(PYTHON) docs/write_options.py
	$(PYTHON) -m mkdocs build --strict

$(PYTHON):
	$(BASE_PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) .
	$(PYTHON) -m tools.compile_kernels
	@touch $@

$(VENV)/installed-all: $(VENV)/installed
	$(INSTALL) '.[test,docs,java,report,serve,catalogue,cluster]'
	@touch $@

$(VENV)/installed-encoder: $(VENV)/installed
	$(PYTHON) -m pip install --quiet --constraint constraints.txt torch sentence-transformers onnxruntime
	@touch $@

include java.mk machines.mk
