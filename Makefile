# make demo        renders the showcase scene to target/demo.png
# make install     installs the C library; it takes PREFIX, DESTDIR, LIBDIR and FEATURES
# make test        runs all tests; c-test runs only those in C and C++
# make test-newer  runs the Vulkan tests on a newer driver and validation layer; it needs micromamba, and takes TESTS
# make test-platforms  runs tests on SwiftShader, ANGLE, Wine and qemu; it needs micromamba, and takes PLATFORMS
# make consumer    builds and runs a CMake project that fetches the library
# make soak        plays 100,000 changing frames, and fails unless memory stays flat
# make fuzz        fuzzes the readers and the rewriter; it takes TARGETS, and SECONDS for each
# make bench       measures the library against its targets and its peers; ROWS=--help lists the rows to choose from
# make lint        checks format, lints, docs and generated files
# make abi         holds the C ABI against its baseline, which abi-baseline renews
# make package     packs the published crates, and builds each from its archive
# make cross       builds the static library for Android, and type-checks for other platforms
# make gallery     renders docs/images/ again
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
BUILD_TYPE := $(if $(filter dev,$(PROFILE)),Debug,Release)
LIBRARY := $(TARGET)/library/$(PROFILE)

PREFIX ?= /usr/local
LIBDIR ?= lib
FEATURES ?= vulkan,gl,glsl,json

CLIPPY := cargo clippy --locked
PYTHON := $(TARGET)/python/bin
PYTHON_SCRIPTS := $(shell grep -l '^\#!.*python' scripts/*)
SHELL_SCRIPTS := .ci/run $(shell grep -l '^\#!.*bash' scripts/*)

.PHONY: demo gallery command library install bench
.PHONY: test c-test test-newer test-platforms consumer soak fuzz conformance lint abi abi-baseline package cross
.NOTPARALLEL:

# It builds no C++ and optimises nothing, so that the first picture comes soon.
demo:
	@scripts/setup run
	cargo run --locked -p ppgraph-player --no-default-features --example demo -- \
	    docs/showcase/showcase.json $(TARGET)/demo.png
	@echo "Wrote $(TARGET)/demo.png"

gallery: command $(PYTHON)/installed
	$(PYTHON)/python scripts/gallery $(PPGRAPH)

command:
	@scripts/setup run
	cargo build --locked --profile $(PROFILE) -p ppgraph-cli

library:
	@scripts/setup build
	cmake -S . -B $(LIBRARY) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_BUILD_TYPE=$(BUILD_TYPE) \
	    -DCMAKE_INSTALL_PREFIX='$(PREFIX)' -DCMAKE_INSTALL_LIBDIR:PATH='$(LIBDIR:$(PREFIX)/%=%)' \
	    -DPPGRAPH_FEATURES='$(FEATURES)' -DPPGRAPH_CARGO_TARGET_DIR='$(abspath $(TARGET))'
	cmake --build $(LIBRARY)

install: library
	DESTDIR='$(DESTDIR)' cmake --install $(LIBRARY)

bench: $(PYTHON)/skia-installed
	@scripts/setup run test bench
	@cargo run --locked --release -p ppgraph-benches -- $(ROWS)

test:
	@scripts/setup run test
	cargo test --locked --workspace --no-fail-fast
	$(MAKE) c-test

# The library is used from somewhere other than its prefix, which shows that it can be moved.
c-test:
	@scripts/setup run test c
	$(MAKE) install PROFILE=dev PREFIX=/opt/ppgraph DESTDIR=$(TARGET)/c/stage
	cmake -S tests/c -B $(TARGET)/c/build -DCMAKE_RULE_MESSAGES=OFF \
	    -DCMAKE_PREFIX_PATH="$$(realpath $(TARGET))/c/stage/opt/ppgraph"
	cmake --build $(TARGET)/c/build --parallel $$(nproc)
	cd $(TARGET)/c/build && ctest --output-on-failure --parallel $$(nproc)
	cmake -S tests/link -B $(TARGET)/c/link -DCMAKE_BUILD_TYPE=Debug -DPPGRAPH_CARGO_TARGET_DIR='$(abspath $(TARGET))'
	cmake --build $(TARGET)/c/link
	cd $(TARGET)/c/link && ctest --output-on-failure

test-newer:
	@command -v micromamba >/dev/null || { echo "make test-newer needs micromamba" >&2; exit 1; }
	@scripts/setup run test
	cargo test --locked --workspace --test gpu \
	    --config "target.'cfg(unix)'.runner = ['$(CURDIR)/scripts/newer-vulkan', '$(abspath $(TARGET))/newer']" \
	    -- --include-ignored --skip gl:: $(TESTS)

test-platforms:
	@scripts/setup run test c
	scripts/platforms $(or $(PLATFORMS),swiftshader angle windows arm)

consumer:
	@scripts/setup run test c
	scripts/consumer

soak:
	@scripts/setup run
	cargo run --locked --profile $(PROFILE) -p ppgraph-tests --bin soak

fuzz:
	@scripts/setup run test
	$(MAKE) command PROFILE=dev
	command -v cargo-fuzz || cargo install --locked --root $(TARGET)/tools cargo-fuzz@0.13.2
	PATH="$$PATH:$(abspath $(TARGET))/tools/bin" scripts/fuzz $(TARGET)/debug/ppgraph $(or $(SECONDS),120) $(TARGETS)

# make conformance SUITE=DIR runs DIR/run, an outside suite of scenes, in each way that a scene can be played.
conformance: command $(PYTHON)/installed
	for options in '' --no-optimize '--mode inline' '--backend gl --gl-version es2 --es2-limits' \
	    '--backend gl --gl-version core --mode inline'; do \
	    for scenes in scenes reports shapes dialects; do \
	        echo "conformance: $$scenes --validate $$options"; \
	        $(PYTHON)/python $(SUITE)/run $(PPGRAPH) --scenes $(SUITE)/$$scenes --keep $(TARGET)/failed \
	            -- --validate $$options || exit; \
	    done; \
	done

lint: $(PYTHON)/installed
	@scripts/setup run test lint
	cargo fmt --all --check
	rustfmt --edition 2024 --check benches/peers/build.rs benches/peers/src/main.rs
	shellcheck $(SHELL_SCRIPTS)
	$(PYTHON)/ruff check --no-cache $(PYTHON_SCRIPTS)
	$(PYTHON)/ruff format --no-cache --check $(PYTHON_SCRIPTS)
	$(PYTHON)/mypy --strict --scripts-are-modules --cache-dir $(TARGET)/mypy $(PYTHON_SCRIPTS)
	$(CLIPPY) --workspace --all-targets --features ppgraph-fuzz/libfuzzer-sys -- -D warnings
	for features in vulkan vulkan,glsl gl gl,glsl; do \
	    $(CLIPPY) -p ppgraph -p ppgraph-ffi --no-default-features --features $$features -- -D warnings || exit; \
	done
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps
	cargo run --locked -p ppgraph-tools -- shaders --check
	cargo run --locked -p ppgraph-tools -- header --check

abi: library
	scripts/abi $(LIBRARY)/libppgraph.so

abi-baseline: library
	scripts/abi $(LIBRARY)/libppgraph.so --renew

package:
	@scripts/setup build
	cargo package --locked --allow-dirty -p ppgraph-shaders -p ppgraph -p ppgraph-ffi \
	    -p ppgraph-host -p ppgraph-player -p ppgraph-cli

cross:
	@scripts/setup run
	scripts/cross

$(PYTHON)/installed: scripts/requirements.txt
	@scripts/setup python
	python3 -m venv $(TARGET)/python
	$(PYTHON)/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(PYTHON)/skia-installed: benches/peers/requirements.txt $(PYTHON)/installed
	$(PYTHON)/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
