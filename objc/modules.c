/* With collection on, clang describes a source file as version 10, which libobjc refuses.
 * That is version 8 with one more word, the mode of collection. */
#include "private.h"

struct module {
    unsigned long version;
    unsigned long size;
    const char *name;
    void *symbols;
};

enum { PLAIN_VERSION = 8, COLLECTED_VERSION = 10 };

void __objc_exec_class(struct module *module);

void __wrap___objc_exec_class(struct module *module) {
    if (module->version == COLLECTED_VERSION) {
        module->version = PLAIN_VERSION;
        module->size = sizeof *module;
    }
    __objc_exec_class(module);
}
