# Environments other than .venv's. Each lies in build/, and CI runs none of them.
.PHONY: annif pecos test-lowest test-windows

BUILD ?= build
PECOS ?= $(BUILD)/pecos
UV := $(BUILD)/uv/bin/uv
EXTRAS := --extra serve --extra catalogue --extra pandas --extra parquet --extra report --extra cluster
TEST_TOOLS := pytest hypothesis httpx annif-client axe-playwright-python websockets

# The peer of benchmarks/speed.py. It needs NumPy 1, and XR-Linear does without its PyTorch.
pecos: $(PECOS)/installed

$(PECOS)/installed:
	$(BASE_PYTHON) -m venv $(PECOS)
	$(PECOS)/bin/pip install --quiet 'numpy<2' 'scipy==1.13.*' scikit-learn
	$(PECOS)/bin/pip install --quiet --no-deps libpecos==1.2.8
	@touch $@

# The peer of benchmarks/evidence.py.
annif: $(BUILD)/annif/installed

$(BUILD)/annif/installed:
	$(BASE_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet 'annif[omikuji]==1.5.0'
	@touch $@

# The quick tests, with each dependency at the lowest version that pyproject.toml allows.
LOWEST_TESTS ?= tests/test_machines.py tests/formats tests/text tests/runs/reports \
	tests/cli/test_fit_and_predict.py tests/model/test_estimator.py \
	$(addprefix tests/server/,test_api.py test_database.py test_desk.py test_reviews.py)
test-lowest: $(BUILD)/lowest/installed
	MLTC_DATA= $(BUILD)/lowest/bin/python -m pytest $(LOWEST_TESTS)

$(BUILD)/lowest/installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BASE_PYTHON) $(@D)
	$(UV) pip compile --quiet --python $(@D) --resolution lowest-direct --only-binary :all: \
		$(EXTRAS) pyproject.toml > $(@D)/versions.txt
	$(UV) pip install --quiet --python $(@D) -r $(@D)/versions.txt --editable . $(TEST_TOOLS)
	@touch $@

# The main commands and some tests on Windows's Python, under Wine. See tools/wine.sh for its needs.
WINDOWS_TESTS ?= tests/formats/files tests/formats/test_opening.py \
	tests/model/test_folder.py tests/model/test_versions.py \
	tests/server/test_database.py tests/server/test_reviews.py
WINDOWS_PYTHON := 3.11.16
WINE := tools/wine.sh $(BUILD)/windows
# The test of random sequences of changes would take too long there.
test-windows: $(BUILD)/windows/installed
	$(WINE) python -m tools.main_commands
	$(WINE) python -m pytest --capture=sys -k "not no_sequence" $(WINDOWS_TESTS)

$(BUILD)/windows/python/python.exe:
	micromamba create --quiet --yes --platform win-64 --channel conda-forge \
		--prefix $(abspath $(@D)) python=$(WINDOWS_PYTHON)

$(BUILD)/windows/installed: pyproject.toml constraints.txt | $(UV) $(BUILD)/windows/python/python.exe
	$(UV) pip install --quiet --target $(@D)/python/Lib/site-packages --constraint constraints.txt \
		--python $(BASE_PYTHON) --python-version $(WINDOWS_PYTHON) --python-platform x86_64-pc-windows-msvc \
		'.[serve,catalogue,pandas,parquet]' $(TEST_TOOLS)
	@touch $@

$(UV):
	$(BASE_PYTHON) -m venv $(BUILD)/uv
	$(BUILD)/uv/bin/pip install --quiet uv
