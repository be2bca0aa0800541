# Environments other than .venv's. Each lies in build/, and CI runs none of them.
.PHONY: pecos

PECOS ?= build/pecos

# The peer of benchmarks/speed.py. It needs NumPy 1, and XR-Linear does without its PyTorch.
pecos: $(PECOS)/installed

$(PECOS)/installed:
	$(BASE_PYTHON) -m venv $(PECOS)
	$(PECOS)/bin/pip install --quiet 'numpy<2' 'scipy==1.13.*' scikit-learn
	$(PECOS)/bin/pip install --quiet --no-deps libpecos==1.2.8
	@touch $@
