VERSION := 0.2.0
BUILD ?= build

.PHONY: all lib test boehm clean
all: lib

test: packages all
	go test ./...

# The newest Boehm, which tests and benchmarks compare with when it is there.
boehm: build/boehm/lib/libgc.so.1
build/boehm/lib/libgc.so.1:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/boehm --override-channels --channel conda-forge bdw-gc=8.2.12

clean:
	rm -rf build

include libgc/libgc.mk pascal/pascal.mk objc/objc.mk packaging/install.mk bench/bench.mk
