PYTHON ?= python3
BIN := .venv/bin
LOCKS := deploy/requirements
# The tests that read files and run long feeds, which are about half of the work.
FEEDS := tests/alerts tests/input tests/web tests/test_docs.py
PROPERTIES := tests/mining/test_engine.py tests/streaming/test_exactness.py tests/streaming/test_turnover.py \
	tests/alerts/test_series.py tests/sequences/test_exactness.py \
	tests/rules/test_stream.py tests/rules/test_order.py tests/recommend/test_recommender.py \
	tests/streaming/test_corrections.py tests/lines tests/findings/test_stream.py tests/recommend/test_related.py \
	tests/baskets/test_dimensions.py::test_mine_equals_brute_force \
	tests/oneshot/test_conformance.py::test_any_baskets_give_what_brute_force_gives

.PHONY: demo test lint kernels test-core test-feeds test-kafka test-cluster bounds docs bench kafka peers lock

demo: kernels
	$(BIN)/stream-fim demo

# The tests on Kafka mostly wait, so the parts run side by side.
test: .venv/test.installed
	$(MAKE) --jobs=5 --output-sync=target --keep-going \
		test-kafka test-cluster test-core test-feeds bounds lint

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kernels: .venv/runtime.installed
	$(BIN)/python -m stream_fim.kafka.warmup

test-core: .venv/test.installed kernels
	nice $(BIN)/pytest $(addprefix --ignore=,tests/kafka $(FEEDS))

test-feeds: .venv/test.installed kernels
	nice $(BIN)/pytest $(FEEDS)

test-kafka: .venv/test.installed kernels
	$(BIN)/pytest tests/kafka -m "not cluster"

test-cluster: .venv/test.installed kernels
	$(BIN)/pytest tests/kafka -m cluster

# The property tests again, with kernels that check every index. Only those that the tests call are
# compiled, and they are not optimised, which is sooner done.
# An IndexError under the kernels' lock would leave the other thread spinning, hence the timeout.
bounds: .venv/test.installed
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=0 NUMBA_CACHE_DIR=.venv/bounds STREAM_FIM_PRECOMPILE=0 \
		STREAM_FIM_EXAMPLES=0.2 \
		nice $(BIN)/pytest -o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true \
		tests/bounds.py $(PROPERTIES)

docs: .venv/runtime.installed
	$(BIN)/python -m tools.reference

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

# The kernels are left to `make kernels`, which has the pinned Numba.
.venv/runtime.installed: pyproject.toml $(LOCKS)/runtime.txt
	$(PYTHON) -m venv .venv
	HATCH_BUILD_NO_HOOKS=1 $(BIN)/pip install -q -r $(LOCKS)/runtime.txt -e .
	touch $@

.venv/%.installed: $(LOCKS)/%.txt .venv/runtime.installed
	$(BIN)/pip install -q -r $<
	touch $@
