# Benchmarks, the demo, and the tests that run real programs. See bench/README.md.

BUILD ?= build

.PHONY: packages bench bench-memory demo soak-clients check-clients

# Installs the Debian packages that are missing or, without root, names them.
packages:
	@.ci/need-packages --from .ci/packages

test: packages

# make bench BENCH='-runs 5 trees clients'
bench: packages all $(if $(shell command -v micromamba),boehm)
	@go build -o build/bench/compare ./bench/compare
	@set -f; build/bench/compare -tansu $(BUILD) -chart docs/performance.svg $(BENCH)

SCENARIOS ?= sparse idle movable limited

# How much memory goes back, beside Boehm.
bench-memory: packages lib $(if $(shell command -v micromamba),boehm)
	@mkdir -p build/bench
	@$(CC) -O2 -fPIC -Iinclude -o build/bench/memory bench/memory/memory.c -L$(LIB) -lgc
	@for scenario in $(SCENARIOS); do \
		printf '%-8s Tansu: ' $$scenario && LD_LIBRARY_PATH=$(LIB) build/bench/memory $$scenario && \
		printf '%-8s Boehm: ' '' && LD_LIBRARY_PATH=build/boehm/lib build/bench/memory $$scenario || exit; \
	done

# The demo needs few of the packages, and needs them before the build.
demo:
	@.ci/need-packages gcc g++ gobjc libc6-dev binutils guile-3.0 time
	@$(MAKE) --no-print-directory all
	@bench/demo $(BUILD)/bin/tansu

TEST_CLIENTS := go test -v -count=1 -timeout=0 ./tests/clients

# Each benchmark client 20 times in a row, with no settings and in verify mode.
soak-clients: packages lib
	$(TEST_CLIENTS) -run TestBenchmarkClients -repeat=20

# The other programs that link libgc each do a job, on Boehm and on Tansu.
check-clients: lib
	@.ci/need-packages --from tests/clients/packages
	$(TEST_CLIENTS) -run TestFurtherClients -further
