# Benchmarks, the demo, and the tests that run real programs. See bench/README.md.

BUILD ?= build

.PHONY: packages bench

# Installs the Debian packages that are missing or, without root, names them.
packages:
	@.ci/need-packages --from .ci/packages

test: packages

# make bench BENCH='-runs 5 trees clients'
bench: packages lib $(if $(shell command -v micromamba),boehm)
	@go build -o build/bench/compare ./bench/compare
	@set -f; build/bench/compare -tansu $(BUILD) $(BENCH)
