# Builds libgc from Go code that runs without Go's runtime. docs/architecture.md gives the reasons.

LIB := $(BUILD)/lib/tansu
OBJ := $(BUILD)/libgc

GO_SOURCES := $(shell find libgc internal -name '*.go' ! -name '*_test.go' -o -name '*.s') go.mod
SHIM_HEADERS := $(wildcard libgc/shim/*.h include/*.h include/gc/*.h include/gc/parts/*.h)
SHIM_OBJECTS := $(patsubst libgc/shim/%,$(OBJ)/%.o,$(wildcard libgc/shim/*.c libgc/shim/*.S))
MALLOC_OBJECTS := $(patsubst libgc/%,$(OBJ)/%.o,$(wildcard libgc/malloc/*.c))
SHIM_FLAGS := -std=gnu11 -O2 -g -fPIC -fno-plt -fno-semantic-interposition -fno-strict-aliasing -fcf-protection=none \
	-U_FORTIFY_SOURCE -Wall -Wextra -Werror -Iinclude -D_GNU_SOURCE -DGC_BUILD -DTANSU_VERSION='"$(VERSION)"'
EXPORTS := $(shell sed -n 's/^ *\([A-Za-z_*]*\);$$/\1/p' libgc/exports.map)

lib: $(LIB)/libgc.so.1 $(LIB)/libgc.so $(LIB)/libgc.a $(LIB)/libtansu-malloc.so

$(OBJ)/%.o: libgc/shim/% $(SHIM_HEADERS) libgc/libgc.mk Makefile
	@mkdir -p $(@D)
	$(CC) $(SHIM_FLAGS) $(CFLAGS) -c -o $@ $<

# Go detects no processor features here, so it is told which it can count on. Valgrind cannot read its DWARF 5.
$(OBJ)/go.a: $(GO_SOURCES) $(SHIM_HEADERS) libgc/libgc.mk
	@mkdir -p $(@D)
	CGO_ENABLED=1 GOAMD64=v2 GOEXPERIMENT=nodwarf5 CGO_CFLAGS='-O2 -g -fno-stack-protector -DSHIM=$(word 1,$(shell cat libgc/shim/*.h | cksum))' \
		go build -buildvcs=false -trimpath -buildmode=c-archive -o $@ ./libgc
	@touch $@

$(OBJ)/go.o: $(OBJ)/go.a
	rm -rf $(OBJ)/go && mkdir $(OBJ)/go && $(AR) x --output $(OBJ)/go $<
	go run -buildvcs=false ./libgc/redirect $(OBJ)/go/go.o
	objcopy --redefine-sym main.gc=tansu_view --globalize-symbol tansu_view \
		--redefine-sym runtime.tlsg=tansu_goroutine --globalize-symbol tansu_goroutine $(OBJ)/go/go.o $@
	rm $(OBJ)/go/go.o

MERGE = $(LD) -r -T libgc/shim/merge.ld --wrap=crosscall2 -o $@ $(filter %.o,$^) $(OBJ)/go/*.o
LINK = $(CC) -shared -static-libgcc -o $@ $< -Wl,-soname,$(@F),--version-script=$(filter %.map,$^),--defsym=tansu_linked_to_stay=. \
	-Wl,-z,nodelete,-z,now,-z,defs,-z,pack-relative-relocs,-Bsymbolic-functions $(LDFLAGS)

# One object, with only the public names global, so that a process can also hold a real Go runtime.
$(OBJ)/libgc.o: $(SHIM_OBJECTS) $(OBJ)/go.o libgc/shim/merge.ld libgc/exports.map
	$(MERGE)
	objcopy --wildcard $(EXPORTS:%=--keep-global-symbol '%') $@

$(LIB)/libgc.so.1: $(OBJ)/libgc.o libgc/exports.map
	@mkdir -p $(@D)
	$(LINK)

$(OBJ)/malloc/%.o: libgc/malloc/% libgc/malloc/malloc.h $(SHIM_HEADERS) libgc/libgc.mk
	@mkdir -p $(@D)
	$(CC) $(SHIM_FLAGS) -fno-builtin-malloc -fno-builtin-calloc $(CFLAGS) -c -o $@ $<

$(OBJ)/malloc.o: $(MALLOC_OBJECTS) $(SHIM_OBJECTS) $(OBJ)/go.o libgc/shim/merge.ld
	$(MERGE)

$(LIB)/libtansu-malloc.so: $(OBJ)/malloc.o libgc/malloc/exports.map
	@mkdir -p $(@D)
	$(LINK)

$(LIB)/libgc.so: | $(LIB)/libgc.so.1
	ln -sf libgc.so.1 $@

$(LIB)/libgc.a: $(OBJ)/libgc.o
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $<
