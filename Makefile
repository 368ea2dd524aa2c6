PYTHON ?= python3
BIN := .venv/bin
LOCKS := deploy/requirements

.PHONY: demo test bench kafka peers lock

demo: .venv/runtime.installed
	$(BIN)/stream-fim demo

test: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

bench: .venv/test.installed peers
	$(BIN)/python -m benchmarks $(ONLY)
	$(if $(ONLY),,$(BIN)/python -m benchmarks.scale)

kafka: .venv/runtime.installed
	$(BIN)/python -m stream_fim.kafka.local

peers: .venv/peers.installed

# Needs uv. Each lock file holds to the pins of the one before it.
COMPILE := uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) pyproject.toml -o $(LOCKS)/runtime.txt
	$(COMPILE) --group test -c $(LOCKS)/runtime.txt -o $(LOCKS)/test.txt
	$(COMPILE) --group peers -c $(LOCKS)/runtime.txt -c $(LOCKS)/test.txt -o $(LOCKS)/peers.txt

.venv/runtime.installed: pyproject.toml $(LOCKS)/runtime.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r $(LOCKS)/runtime.txt -e .
	touch $@

.venv/%.installed: $(LOCKS)/%.txt .venv/runtime.installed
	$(BIN)/pip install -q -r $<
	touch $@
