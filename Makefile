# The everyday commands. docs/testing.md explains them. ARGS goes to the tool behind a command.

# The peers and the Python packages live outside the checkout.
export FERROCL_DEV_DIR ?= $(HOME)/.cache/ferrocl-dev
BIN := $(or $(CARGO_TARGET_DIR),target)/release
VENV := $(FERROCL_DEV_DIR)/venv
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

BUILD_PACKAGES := build-essential llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev
CLIENT_PACKAGES := ocl-icd-opencl-dev clinfo
TEST_PACKAGES := piglit python3-venv gdb spirv-tools clang-15 llvm-spirv-15
APPLICATIONS := clpeak clblast-tests hashcat ffmpeg darktable starpu-examples libsocl-1.3-0

# $(call install,PACKAGES) asks apt for those that are missing, so a prepared machine needs no root.
define install
@missing=$$(for package in $(1); do \
    dpkg-query -W -f '$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; done); \
[ -z "$$missing" ] || { $(SUDO) apt-get update && \
    $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$missing; }
endef

.PHONY: build deb wheel check-packages demo test lint bench scaling clients peers cts accuracy fuzz fuzz-parsers packages test-packages

.NOTPARALLEL:

build: packages
	cargo build --release --workspace

demo: build
	$(BIN)/on-driver clinfo --list
	cargo run --release -p ferrocl-tests --example demo

test: lint
	cargo build --release --workspace --all-targets
	cargo test --release --workspace --all-targets --no-fail-fast
	$(BIN)/on-driver $(VENV)/bin/pytest -q tests/python

lint: test-packages $(VENV)/requirements.txt
	cargo fmt --all --check
	cargo clippy --release --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	git ls-files -z '*.py' ':!tests/python' | xargs -0 -r $(VENV)/bin/mypy

bench: build peers $(VENV)/requirements.txt
	$(call install,clang-15 llvm-spirv-15)
	$(BIN)/ferrocl-bench $(ARGS)

scaling: build $(VENV)/requirements.txt
	$(BIN)/on-driver $(VENV)/bin/python bench/scaling.py $(ARGS)

clients: build peers $(VENV)/clients.txt
	$(call install,$(APPLICATIONS))
	PYTHONPATH=tests $(VENV)/bin/python -m clients --on-driver $(BIN)/on-driver $(ARGS)

cts: build
	$(if $(CTS_DIR),,$(error Set CTS_DIR to the test_conformance folder of a built CTS))
	$(BIN)/ferrocl-cts "$(CTS_DIR)" $(ARGS)

accuracy: build
	$(BIN)/ferrocl-accuracy $(ARGS)

fuzz: build
	$(BIN)/ferrocl-fuzz $(ARGS)

deb: packages
	cargo build --release
	packaging/deb.sh $(BIN) target/dist

wheel: packages
	python3 -m pip wheel --no-deps --wheel-dir target/dist .

# PARSER is a folder of tests/parsers/seeds. The corpus grows outside the checkout, so a run resumes the last.
PARSER ?= source
COVERAGE := -Cpasses=sancov-module -Cdebug-assertions $(addprefix -Cllvm-args=-sanitizer-coverage-, \
    level=4 inline-8bit-counters pc-table trace-compares)
fuzz-parsers: packages
	RUSTFLAGS="$(COVERAGE)" cargo build --release --target x86_64-unknown-linux-gnu --target-dir target/coverage \
	    -p ferrocl-parser-fuzz --features libfuzzer
	mkdir -p "$(FERROCL_DEV_DIR)/corpus/$(PARSER)"
	PARSER=$(PARSER) target/coverage/x86_64-unknown-linux-gnu/release/fuzz-parser -max_total_time=900 -timeout=30 \
	    -artifact_prefix=target/ $(ARGS) "$(FERROCL_DEV_DIR)/corpus/$(PARSER)" tests/parsers/seeds/$(PARSER)

check-packages: deb wheel
	packaging/check.sh target/dist/*.deb target/dist/*.whl "git+file://$(CURDIR)"

packages:
	$(call install,$(BUILD_PACKAGES) $(CLIENT_PACKAGES))

test-packages: packages
	$(call install,$(TEST_PACKAGES))

peers: $(FERROCL_DEV_DIR)/intel $(FERROCL_DEV_DIR)/pocl

$(FERROCL_DEV_DIR)/intel:
	micromamba create -y -p "$@" -c conda-forge intel-opencl-rt=2026.2

$(FERROCL_DEV_DIR)/pocl:
	micromamba create -y -p "$@" -c conda-forge pocl-cpu=7.1

$(VENV)/requirements.txt: tests/requirements.txt | test-packages
	/usr/bin/python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install -q -r $<
	cp $< "$@"

# pyopencl's tests come only in its source archive.
$(VENV)/clients.txt: tests/clients/requirements.txt $(VENV)/requirements.txt
	"$(VENV)/bin/pip" install -q -r $<
	"$(VENV)/bin/pip" download -q --no-deps --no-binary pyopencl -c tests/requirements.txt -d "$(FERROCL_DEV_DIR)/downloads" pyopencl
	cp $< "$@"
