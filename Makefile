PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Options for a study, such as: make mountaincar ARGS=--quick
ARGS ?=

TASKS := help install box2d test lint docs manual bench submission all
# Any other goal is a study, which rlglue finds by its place under experiments/.
CATALOGUE = $(PYTHON) -m experiments.harness.catalogue
STUDIES := $(filter-out $(TASKS) $(VENV)% .venv%,$(MAKECMDGOALS))

.PHONY: $(TASKS) $(STUDIES)
.NOTPARALLEL:

help:
	@echo "Studies, each of which writes results/NAME/. Durations are for two cores, once installed."
	@$(CATALOGUE)
	@sed -n 's/^## //p' Makefile

## Other goals
##   all                   70 min  every study
##   install               1 min   everything, into .venv
##   box2d                 1 min   Lunar Lander's physics, which has to be built
##   test                  7 min   the tests
##   lint                  5 min   ruff and mypy; seconds after the first time
##   docs                  15 s    the manual as a site with search, in out/site/
##   manual                20 s    the manual's generated pages: the reference, the gallery, the tutorial's output
##   bench                 25 min  speed beside the alternatives
##   submission            2 min   an archive to hand in for Mountain Car, the thrust car and car on the hill, in out/

$(STUDIES): $(VENV)/.has-base
	$(BIN)/rlglue study $@ $(ARGS)

# The extras that some need.
$(filter lunarlander%,$(STUDIES)) box2d: $(VENV)/.has-box2d

all:
	$(MAKE) $$($(CATALOGUE) | awk '{print $$1}')

install: $(VENV)/.has-all

test: install
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.has-docs
	$(BIN)/python -m manual site

manual: install box2d
	$(BIN)/python -m manual

bench: install .venv-peers/.has-jax
	$(BIN)/python -m benchmarks $(ARGS)

submission: $(VENV)/.has-base
	$(BIN)/python -m experiments.cli.submission out

EXTRAS_gym := [gym]
EXTRAS_docs := [docs]
EXTRAS_all := [gym,cluster,dev]

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".$(EXTRAS_$*)"
	@touch $@ $(if $(filter all,$*),$(VENV)/.has-gym) $(VENV)/.has-base

# Box2D has no wheels, so it is built. The build runs swig, which an isolated build cannot import.
$(VENV)/.has-box2d: $(VENV)/.has-gym
	@$(BIN)/python -c 'import Box2D' 2>/dev/null || { \
	  echo "Building Box2D, which takes a minute."; \
	  $(PIP) setuptools swig && PATH="$$(cd $(BIN) && pwd):$$PATH" $(PIP) --no-build-isolation box2d-py; \
	} || { echo "Building Box2D needs a C++ compiler. See docs/installing.md."; exit 1; }
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "rlglue-lab needs Python 3.15 or later. Try: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# The peers that `make bench` measures against need an older NumPy, so they have an environment of their own. It is on
# Python 3.14 until dm-tree, which Rejax needs, has wheels for 3.15.
PEERS_BASE_PYTHON ?= python3.14
.venv-peers/.has-jax: benchmarks/peers/requirements.txt
	$(PEERS_BASE_PYTHON) -m venv --clear .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	PATH="$(CURDIR)/.venv-peers/bin:$$PATH" .venv-peers/bin/python -m pip install --quiet --no-build-isolation box2d-py==2.3.8
	@touch $@
