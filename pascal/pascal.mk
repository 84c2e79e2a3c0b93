# The Pascal units are installed as source, so building Tansu needs no Pascal compiler.

PASCAL_FILES := $(addprefix share/tansu/,$(wildcard pascal/*.pas pascal/*.inc)) lib/pkgconfig/tansu-pascal.pc

$(BUILD)/share/tansu/pascal/%: pascal/%
	@install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/tansu-pascal.pc: pascal/tansu-pascal.pc.in Makefile
	@mkdir -p $(@D)
	sed 's|@VERSION@|$(VERSION)|' $< >$@
