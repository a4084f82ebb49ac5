# Needs Rust, Node 20 and Python 3.11. Everything else is fetched on first use, into $ISOQL_CACHE
# (see scripts/env.sh) and node_modules. Each script decides for itself whether it has work to do.

SHELL := bash
ENV := . scripts/env.sh &&
PLANNER := --locked --package isoql-planner --features ts
# In the profile of the program itself, so that its hundreds of libraries are compiled only once.
SIDECAR := --locked --package isoql --release
BENCHES := $(addprefix bench-,validation planning tpch_parquet stream_memory postgres_scanner editor text_files documents)

# Builds share one target folder, and a benchmark needs the machine to itself.
.NOTPARALLEL:
.PHONY: help demo dist sidecar wasm npm generate format lint test test-rust test-ts test-python \
	test-full bench $(BENCHES) clean setup-rust setup-wasm setup-node setup-peers setup-python \
	setup-databases setup-documents setup-storage setup-browser

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F '|' '{ printf "make %-12s %s\n", $$1, $$2 }'

demo: sidecar npm ## check a query offline, then run it on the example files
	@$(ENV) node examples/demo.js

dist: sidecar npm wasm ## build the program, the npm tarball and the plain WASM module in dist/

# The program has the playground inside it.
sidecar: setup-rust npm
	@scripts/build-sidecar.sh

wasm: setup-wasm
	@scripts/build-wasm.sh plain

npm: setup-wasm
	@scripts/build-wasm.sh bindgen
	@scripts/build-npm.sh
	@scripts/build-playground.sh

generate: setup-rust ## rewrite the TypeScript types and the reference pages from the Rust source
	$(ENV) ISOQL_UPDATE=1 cargo test $(PLANNER)

format: setup-node setup-python ## format all code
	$(ENV) cargo fmt --all && ruff format && ruff check --fix-only
	node_modules/.bin/biome check --write

# Building the npm package type-checks it, and gives the declarations that the examples import.
lint: setup-rust setup-python setup-peers npm ## check the format, lints and types of all code
	$(ENV) cargo fmt --all --check
	$(ENV) cargo clippy $(PLANNER) --all-targets -- -D warnings
	$(ENV) cargo clippy $(SIDECAR) --all-targets -- -D warnings
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc
	$(ENV) ruff check && ruff format --check && pyright

test: lint test-rust dist test-ts test-python demo ## lint, build and run every quick test

test-rust: sidecar
	$(ENV) cargo test $(PLANNER)
	$(ENV) cargo test $(SIDECAR)

test-ts: sidecar setup-browser
	node --test --test-concurrency=1 --test-reporter=spec bindings/ts/test/*.test.js

test-python: dist setup-python setup-databases setup-documents setup-storage
	$(ENV) pytest tests

test-full: test ## the same, and then the long runs
	$(ENV) pytest tests --full

bench: $(BENCHES) ## measure beside peers; for one, make bench-NAME with a name from bench/README.md

bench-validation bench-planning: npm setup-peers
bench-editor: npm
bench-tpch_parquet bench-stream_memory bench-postgres_scanner bench-text_files bench-documents: sidecar
bench-documents: setup-documents
bench-postgres_scanner: setup-databases
$(BENCHES): bench-%: setup-python
	@$(ENV) PYTHONPATH=tests python bench/$*.py $(ARGS)

clean: ## remove what was built in the checkout; the cache stays
	rm -rf dist node_modules bench/node_modules bindings/ts/{build,dist,LICENSE}

setup-rust:
	@scripts/setup-duckdb.sh
	@scripts/claim-target.sh

setup-wasm: setup-rust setup-node
	@scripts/setup-wasm.sh

setup-peers:
	@scripts/setup-node.sh bench

setup-node setup-python setup-databases setup-documents setup-storage setup-browser:
	@scripts/$@.sh
