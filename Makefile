# Each target sets up what it needs in .venv. Only `docs` and `check-site` need more
# than Python: Quarto and npm, and Chromium for the check.
PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin

.PHONY: demo test lab docs check-site export lint check-sync studies students slides

demo: $(VENV)/.notebooks  ## run the home notebook and show its results
	$(BIN)/python tools/demo.py

test: $(VENV)/.dev  ## every notebook, docstring example and test
	OMP_NUM_THREADS=1 $(BIN)/pytest --nbmake --numprocesses auto --maxprocesses 8 --dist worksteal -q

lab: $(VENV)/.dev  ## open the notebooks in JupyterLab
	$(BIN)/jupyter lab nbs

docs: $(VENV)/.dev  ## build the site in _docs
	$(BIN)/python tools/build_site.py

check-site: $(VENV)/.dev  ## open every built page in Chromium, at two widths
	$(BIN)/python tools/check_site.py

export: $(VENV)/.dev  ## regenerate the package and README.md from the notebooks
	$(BIN)/ruff format -q
	$(BIN)/nbdev-clean
	rm -f nrcov/*/[a-z]*.py
	$(BIN)/nbdev-export
	$(BIN)/python tools/readme.py

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check-sync: export  ## fail if a commit left the package or README.md behind
	@git status --short -- nrcov nbs README.md | { ! grep .; } \
	  || { echo "Out of sync: commit what 'make export' changed."; exit 1; }

studies: $(VENV)/.dev  ## recompute nbs/studies/results; narrow with ONLY=tables RUNS=90
	REGENERATE=1 RUNS=$(RUNS) $(BIN)/jupyter execute --inplace nbs/studies/$(or $(ONLY),*).ipynb
	$(BIN)/nbdev-clean

students slides: $(VENV)/.notebooks  ## lessons without solutions, or as slides, in build
	$(BIN)/python tools/lessons.py $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.notebooks $(VENV)/.dev: $(VENV)/.%: settings.ini pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
