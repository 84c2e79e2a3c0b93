# Everything in the build tree but libgc itself, and the ways to install that tree.

BUILD ?= build
PREFIX ?= /usr/local

# The version of Boehm's interface, which bdw-gc.pc and the CMake package report.
INTERFACE_VERSION := $(shell awk '/^.define GC_TMP_VERSION_/ { printf "%s%s", dot, $$3; dot = "." }' include/gc/gc_version.h)

PUBLIC_HEADERS := $(wildcard include/*.h include/*.hpp include/gc/*.h include/gc/parts/*.h)
COMMAND_SOURCES := $(shell find cmd internal/dirty internal/limits internal/snapshot/format internal/sys -type f ! -name '*_test.go' ! -path '*/testdata/*') go.mod go.sum Makefile

MANUAL_PAGES := $(patsubst %,share/man/man1/%.1,tansu $(addprefix tansu-,run doctor snapshot leaks top why diff report export))

# What `make install` copies, as paths under $(BUILD) and under $(PREFIX) alike.
LIBGC_FILES := lib/tansu/libgc.so.1 lib/tansu/libgc.so lib/tansu/libgc.a lib/tansu/libtansu-malloc.so
PACKAGING_FILES := \
	bin/tansu \
	$(PUBLIC_HEADERS:include/%=include/tansu/%) \
	lib/tansu/libtansu.so \
	lib/tansu/libtansu_static_pie.a \
	$(foreach name,gccpp gctba,$(addprefix lib/tansu/lib$(name),.so.1 .so .a)) \
	lib/tansu/cmake/BDWgcConfig.cmake \
	lib/tansu/cmake/BDWgcConfigVersion.cmake \
	lib/tansu/pkgconfig/bdw-gc.pc \
	lib/pkgconfig/tansu.pc \
	share/tansu/tansu.gdb \
	share/doc/tansu/LICENSE \
	share/doc/tansu/CHANGELOG.md \
	$(MANUAL_PAGES) \
	share/bash-completion/completions/tansu \
	share/zsh/site-functions/_tansu \
	share/fish/vendor_completions.d/tansu.fish \
	$(PASCAL_FILES) \
	$(OBJC_FILES)
INSTALLED_FILES = $(LIBGC_FILES) $(PACKAGING_FILES)

.PHONY: install uninstall deb check-install
.DELETE_ON_ERROR:

all: $(addprefix $(BUILD)/,$(PACKAGING_FILES))

# The two folders travel in the environment, so that they need no quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all
	@packaging/install-tree install $(BUILD) $(INSTALLED_FILES)

uninstall:
	@packaging/install-tree uninstall $(BUILD) $(INSTALLED_FILES)

deb: all
	@packaging/build-deb $(VERSION) $(BUILD) $(INSTALLED_FILES)

check-install:
	packaging/check-install

# The command, with its manual and completions.

$(BUILD)/bin/tansu: $(COMMAND_SOURCES)
	CGO_ENABLED=1 go build -buildvcs=false -trimpath -ldflags='-s -X main.version=$(VERSION)' -o $@ ./cmd/tansu
	@touch $@

$(addprefix $(BUILD)/,$(MANUAL_PAGES)) &: $(BUILD)/bin/tansu
	@mkdir -p $(@D)
	CGO_ENABLED=1 go run -buildvcs=false -trimpath ./cmd/manpages $(VERSION) $(@D)

$(BUILD)/share/bash-completion/completions/tansu: SHELL_NAME := bash
$(BUILD)/share/zsh/site-functions/_tansu: SHELL_NAME := zsh
$(BUILD)/share/fish/vendor_completions.d/tansu.fish: SHELL_NAME := fish

$(BUILD)/share/bash-completion/completions/tansu \
$(BUILD)/share/zsh/site-functions/_tansu \
$(BUILD)/share/fish/vendor_completions.d/tansu.fish: $(BUILD)/bin/tansu
	@mkdir -p $(@D)
	$< completion $(SHELL_NAME) >$@

# `tansu run` preloads this name when the path of the library has a space in it.
$(BUILD)/lib/tansu/libtansu.so: | lib
	ln -sf libgc.so.1 $@

$(BUILD)/lib/tansu/libtansu_static_pie.a: packaging/static_pie.c
	@mkdir -p $(@D) $(BUILD)/packaging
	$(CC) -O2 -fPIC -fno-stack-protector -Wall -Wextra -Werror -c -o $(BUILD)/packaging/static_pie.o $<
	$(AR) rcs $@ $(BUILD)/packaging/static_pie.o

# The C++ libraries.

CXX_LIBRARIES := $(BUILD)/lib/tansu/libgccpp $(BUILD)/lib/tansu/libgctba

$(BUILD)/cxx/%.o: cxx/%.cpp $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -fPIC -Wall -Wextra -Werror -Iinclude $(CXXFLAGS) -c -o $@ $<

$(BUILD)/lib/tansu/libgccpp.so.1 $(BUILD)/lib/tansu/libgccpp.a: $(BUILD)/cxx/operators.o

$(CXX_LIBRARIES:=.so.1): $(BUILD)/cxx/bad_alloc.o | lib
	$(CXX) -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN',-z,defs $(LDFLAGS) -o $@ $^ $(@D)/libgc.so.1

$(CXX_LIBRARIES:=.so): %.so: | %.so.1
	ln -sf $(@F).1 $@

$(CXX_LIBRARIES:=.a): $(BUILD)/cxx/bad_alloc.o
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# Files that are copied or filled in.

$(BUILD)/include/tansu/%: include/%
	@install -D -m 644 $< $@

$(BUILD)/share/doc/tansu/%: %
	@install -D -m 644 $< $@

$(BUILD)/share/tansu/tansu.gdb: packaging/tansu.gdb
	@install -D -m 644 $< $@

$(BUILD)/lib/tansu/cmake/BDWgcConfig.cmake: packaging/cmake/BDWgcConfig.cmake
	@install -D -m 644 $< $@

$(BUILD)/lib/tansu/cmake/BDWgcConfigVersion.cmake: packaging/cmake/BDWgcConfigVersion.cmake.in include/gc/gc_version.h
	@mkdir -p $(@D)
	sed 's|@VERSION@|$(INTERFACE_VERSION)|' $< >$@

$(BUILD)/lib/pkgconfig/tansu.pc: packaging/libgc.pc.in Makefile
	@mkdir -p $(@D)
	sed 's|@NAME@|Tansu|; s|@VERSION@|$(VERSION)|; s|@TO_PREFIX@|../..|' $< >$@

$(BUILD)/lib/tansu/pkgconfig/bdw-gc.pc: packaging/libgc.pc.in include/gc/gc_version.h
	@mkdir -p $(@D)
	sed 's|@NAME@|Tansu as bdw-gc|; s|@VERSION@|$(INTERFACE_VERSION)|; s|@TO_PREFIX@|../../..|' $< >$@
