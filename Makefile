# make demo    renders the showcase scene to target/demo.png
# make gallery renders docs/images/ again
# make install installs the C library; it takes PREFIX, DESTDIR, LIBDIR and FEATURES
# make test    runs all tests; c-test runs only those in C and C++
# make cross   builds the static library for Android, and type-checks for other platforms
# make bench   measures the library against its targets and its peers; ROWS=--help lists the rows to choose from
# make abi     holds the C ABI against its baseline, which abi-baseline renews
# make lint    checks format, lints, docs and generated files
#
# On Debian and Ubuntu each installs what is missing first; elsewhere it names it.

SHELL := bash
MAKEFLAGS += --no-print-directory
# scripts/setup puts a Rust toolchain in .rust/ if the machine's is missing or too old.
export PATH := $(CURDIR)/.rust/bin:$(PATH):$(HOME)/.cargo/bin

# The profile of the command. glslang and SPIRV-Cross take minutes to build for each, and tests use `dev`.
PROFILE ?= release
TARGET := $(or $(CARGO_TARGET_DIR),target)
BUILT := $(TARGET)/$(PROFILE:dev=debug)
PPGRAPH := $(BUILT)/ppgraph

PREFIX ?= /usr/local
LIBDIR ?= lib
FEATURES ?= vulkan,gl,glsl,json

CLIPPY := cargo clippy --locked

.PHONY: bench cross demo gallery command test lint conformance
.PHONY: library install c-test abi abi-baseline
.NOTPARALLEL:

demo: command
	$(PPGRAPH) render docs/showcase/showcase.json -o $(TARGET)/demo.png
	@echo "Wrote $(TARGET)/demo.png"

gallery: command
	@scripts/setup conformance
	python=python3; $$python -c 'import PIL' 2>/dev/null || python=/usr/bin/python3; $$python scripts/gallery $(PPGRAPH)

command:
	@scripts/setup run
	cargo build --locked --profile $(PROFILE) -p ppgraph-cli

test:
	@scripts/setup run test
	cargo test --locked --workspace --no-fail-fast
	$(MAKE) c-test

library:
	@scripts/setup build
	cargo build --locked --profile $(PROFILE) -p ppgraph-ffi --no-default-features --features $(FEATURES)

install: library
	PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' DESTDIR='$(DESTDIR)' scripts/install $(BUILT)

# The library is used from somewhere other than its prefix, which shows that it can be moved.
c-test:
	@scripts/setup run test c
	$(MAKE) install PROFILE=dev PREFIX=/opt/ppgraph DESTDIR=$(TARGET)/c/stage
	cmake -S tests/c -B $(TARGET)/c/build -DCMAKE_RULE_MESSAGES=OFF \
	    -DCMAKE_PREFIX_PATH="$$(realpath $(TARGET))/c/stage/opt/ppgraph"
	cmake --build $(TARGET)/c/build --parallel $$(nproc)
	cd $(TARGET)/c/build && ctest --output-on-failure --parallel $$(nproc)

abi: library
	scripts/abi $(BUILT)/libppgraph.so

abi-baseline: library
	scripts/abi $(BUILT)/libppgraph.so --renew

lint:
	@scripts/setup run test lint
	cargo fmt --all --check
	rustfmt --edition 2024 --check benches/peers/build.rs benches/peers/src/main.rs
	shellcheck .ci/run $$(grep -lE '^#!.*(ba)?sh$$' scripts/*)
	$(CLIPPY) --workspace --all-targets -- -D warnings
	for features in vulkan vulkan,glsl gl gl,glsl; do \
	    $(CLIPPY) -p ppgraph -p ppgraph-ffi --no-default-features --features $$features -- -D warnings || exit; \
	done
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps
	cargo run --locked -p ppgraph-tools -- shaders --check
	cargo run --locked -p ppgraph-tools -- header --check

cross:
	@scripts/setup run
	scripts/cross

bench:
	@scripts/setup run test bench
	@cargo run --locked --release -p ppgraph-benches -- $(ROWS)

# make conformance SUITE=DIR runs DIR/run, an outside suite of scenes, in each way that a scene can be played.
conformance: command
	@scripts/setup conformance
	python=python3; $$python -c 'import numpy, PIL' 2>/dev/null || python=/usr/bin/python3; \
	for options in '' --no-optimize '--mode inline' '--backend gl --gl-version es2 --es2-limits' \
	    '--backend gl --gl-version core --mode inline'; do \
	    echo "conformance: --validate $$options"; \
	    $$python $(SUITE)/run $(PPGRAPH) --keep $(TARGET)/failed -- --validate $$options || exit; \
	done
