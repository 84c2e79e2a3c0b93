# libtansu-objc, which gcc builds and programs compiled by clang use. See docs/objective-c.md.

OBJC_HEADERS := GCObject.h objc/objc-auto.h
OBJC_FILES := \
	lib/tansu/libtansu-objc.so.0 \
	lib/tansu/libtansu-objc.so \
	lib/pkgconfig/tansu-objc.pc \
	$(OBJC_HEADERS:%=include/tansu/%) \
	include/tansu/gnu-runtime/objc

OBJC_SOURCES := $(wildcard objc/*.c objc/*.m)
OBJC_FLAGS := -std=gnu11 -O2 -g -fPIC -fno-plt -fno-semantic-interposition -ftls-model=initial-exec -fexceptions \
	-Wall -Wextra -Werror -Iinclude -Iobjc/include -D_GNU_SOURCE -DTANSU_OBJC_BUILD

$(BUILD)/objc/%.m.o: OBJC_FLAGS += -fobjc-exceptions

# Methods and callbacks have fixed parameters, which many do not use.
$(BUILD)/objc/%.o: objc/% objc/private.h $(OBJC_HEADERS:%=objc/include/%) $(SHIM_HEADERS) objc/objc.mk
	@mkdir -p $(@D)
	$(CC) $(OBJC_FLAGS) $(CFLAGS) -Wno-unused-parameter -c -o $@ $<

$(BUILD)/lib/tansu/libtansu-objc.so.0: $(OBJC_SOURCES:%=$(BUILD)/%.o) | lib
	$(CC) -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN',-z,defs,-z,now,-z,nodelete $(LDFLAGS) -o $@ $^ $(@D)/libgc.so.1 -lobjc

$(BUILD)/lib/tansu/libtansu-objc.so: | $(BUILD)/lib/tansu/libtansu-objc.so.0
	ln -sf $(@F).0 $@

# A program's calls of X go to the library's __wrap_X. -z nodelete keeps a library's finalize methods loaded.
$(BUILD)/lib/pkgconfig/tansu-objc.pc: objc/tansu-objc.pc.in $(BUILD)/lib/tansu/libtansu-objc.so.0 Makefile
	@mkdir -p $(@D)
	wraps=$$(nm -D --defined-only $(word 2,$^) | sed -n 's/.* __wrap_/--wrap=/p' | paste -sd,) && \
		sed "s|@VERSION@|$(VERSION)|; s|@WRAPS@|$$wraps|" $< >$@

$(OBJC_HEADERS:%=$(BUILD)/include/tansu/%): $(BUILD)/include/tansu/%: objc/include/%
	@install -D -m 644 $< $@

# libobjc's headers lie among gcc's own, which clang must not see.
$(BUILD)/include/tansu/gnu-runtime/objc:
	@mkdir -p $(@D)
	ln -sfn "$$($(CC) -print-file-name=include)/objc" $@
