PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# Options for a study, such as: make mountaincar ARGS=--quick
ARGS ?=

PLAIN_STUDIES := mountaincar mountaincar-search textbook dyna lineardyna thrustcar intrinsic
GYM_STUDIES := lunarlander lunarlander-stepsize lunarlander-nstep lunarlander-search
STUDIES := $(PLAIN_STUDIES) caronhill $(GYM_STUDIES)

.PHONY: help install box2d test lint bench submission all $(STUDIES)
.NOTPARALLEL:

help:
	@sed -n 's/^## //p' Makefile

## Durations are for two cores, once installed. A study writes results/NAME/.
##   mountaincar           3 s     Expected Sarsa on Mountain Car
##   mountaincar-search    20 s    the search behind its settings
##   textbook              10 s    Sutton and Barto's Figures 10.2 and 12.10
##   dyna                  10 s    Dyna-Q and Dyna-Q+ on the three mazes
##   lineardyna            3 min   linear Dyna on Mountain Car
##   caronhill             10 min  fitted Q iteration and parametric Q-learning
##   thrustcar             4 min   approximate Q-learning on the thrust car
##   lunarlander           3 min   the capstone agent
##   lunarlander-stepsize  5 min   its step sizes
##   lunarlander-nstep     8 min   its n-step returns
##   lunarlander-search    10 min  a search for better settings
##   intrinsic             4 min   adapting behaviour by intrinsic reward
##   all                   50 min  every study
##   install               1 min   everything, into .venv
##   box2d                 1 min   Lunar Lander's physics, which has to be built from Python 3.14 on
##   test                  6 min   the tests
##   lint                  30 s    ruff and mypy
##   bench                 15 min  speed beside the alternatives
##   submission            10 s    the Mountain Car assignment as out/mountaincar-submission.zip

$(STUDIES):
	$(BIN)/rlglue study $@ $(ARGS)

$(PLAIN_STUDIES) submission: $(VENV)/.has-base
caronhill: $(VENV)/.has-trees
$(GYM_STUDIES) box2d: $(VENV)/.has-box2d

all: $(STUDIES)

install: $(VENV)/.has-all

test: install
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install .venv-peers/.has-jax
	$(BIN)/python -m benchmarks $(ARGS)

submission:
	$(BIN)/python -m experiments.submission out/mountaincar-submission.zip

EXTRAS_trees := [trees]
EXTRAS_gym := [gym]
EXTRAS_all := [trees,gym,cluster,dev]

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".$(EXTRAS_$*)"
	@touch $@ $(if $(filter all,$*),$(VENV)/.has-trees $(VENV)/.has-gym) $(VENV)/.has-base

# Where the gym extra brings no Box2D, it is built. The build runs swig, which an isolated build cannot import.
$(VENV)/.has-box2d: $(VENV)/.has-gym
	@$(BIN)/python -c 'import Box2D' 2>/dev/null || { \
	  echo "Building Box2D, which takes a minute."; \
	  $(PIP) setuptools swig && PATH="$$(cd $(BIN) && pwd):$$PATH" $(PIP) --no-build-isolation box2d-py; \
	} || { echo "Building Box2D needs a C++ compiler. See docs/installing.md."; exit 1; }
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rlglue-lab needs Python 3.11 or later. Try: make PYTHON=python3.14")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# JAX is only a peer to measure against, so it stays out of the project's own environment.
.venv-peers/.has-jax:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet jax "gymnasium[box2d]==1.4.0"
	@touch $@
