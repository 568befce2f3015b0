# Each target sets up what it needs in .venv. Only the site needs more than Python:
# Quarto and npm to build it, and Chromium to check it.
PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin

.PHONY: demo test lab docs check-site check-course export lint check-sync studies students slides

demo: $(VENV)/.notebooks  ## run the home notebook and show its results
	$(BIN)/python tools/demo.py

test: $(VENV)/.dev  ## every notebook, docstring example and test
	OMP_NUM_THREADS=1 $(BIN)/pytest --nbmake --numprocesses auto --maxprocesses 8 --dist worksteal -q

lab: $(VENV)/.dev  ## open the notebooks in JupyterLab
	$(BIN)/jupyter lab nbs

docs: $(VENV)/.dev  ## build the site in _docs; or just PAGES="core/matrix poet/nr"
	$(BIN)/python tools/build_site.py $(PAGES)

check-site: $(VENV)/.dev  ## open every built page in Chromium, at two widths; or just PAGES
	$(BIN)/python tools/check_site.py $(PAGES)

check-course: $(VENV)/.dev  ## run the built site's lessons in Chromium, with PYODIDE=folder
	$(BIN)/python tools/check_course.py $(PYODIDE) $(LESSONS)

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
