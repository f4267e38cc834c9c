PYTHON ?= python3
BIN := .venv/bin

# Compile only the parts of llama.cpp that the graders use. CMAKE_ARGS may add to this.
export SKBUILD_CMAKE_DEFINE ?= LLAVA_BUILD=OFF;CMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/llama.cmake

.PHONY: demo test lint schemas generated bench train

demo: .venv/base.installed
	$(BIN)/handoff-watchdog demo

# Many tests start a process, which would otherwise compile the package again where none is cached.
test: .venv/dev.installed
	$(BIN)/python -m compileall -q watchdog
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: .venv/base.installed
	$(BIN)/python schemas/generate.py

generated: schemas
	$(BIN)/python docs/check_reference.py

bench: .venv/bench.installed
	$(BIN)/python -m benchmarks $(ARGS)
	$(BIN)/python -m benchmarks.costs
	$(BIN)/python -m benchmarks.calls
	$(BIN)/python -m benchmarks.orders
	$(BIN)/python -m benchmarks.logs
	$(BIN)/python -m benchmarks.sources

# Left to itself, glibc hands every large tensor back to the system, which costs a third of the time.
train: OUT ?= $(HOME)/.cache/handoff-watchdog/training
train: .venv/train.installed
	MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000 \
		$(BIN)/python -m training $(OUT) $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml | $(BIN)/python
	@echo "Installing. The first time, llama-cpp-python compiles, which takes some minutes."
	$(BIN)/python -m pip install --quiet -e '.$(if $(filter base,$*),,[$*])'
	@touch $@
