/* What the files of libtansu-objc share.
 *
 * Programs are linked with --wrap for a few of libobjc's functions, so their calls reach the
 * __wrap_ functions here in any order of libraries. This library's own calls reach libobjc. */
#ifndef TANSU_OBJC_PRIVATE_H
#define TANSU_OBJC_PRIVATE_H

#include <objc/objc-auto.h>
#include <objc/runtime.h>
#include <stdbool.h>

id __wrap_class_createInstance(Class cls, size_t extra_bytes);
id __wrap_object_copy(id object, size_t extra_bytes);

#pragma GCC visibility push(hidden)

/* instances.m */

/* GCObject's own finalize, which is not worth sending. */
extern IMP empty_finalize;

/* How many times finalize has been sent by this thread. */
size_t finalized_by_this_thread(void);

/* Sends the finalize messages that other threads left for this one, if it is the main thread. */
void finalize_deferred(void);

/* roots.c */

/* Whether an address is in the image of the program or of a library. */
bool is_static(const void *address);

/* Makes malloc's memory and every thread roots, from now on. */
void widen_roots(void);

/* Makes sure that the collector sees a slot outside its heap. Call it before the store,
 * while the stack or a register still holds the value. */
void cover(const volatile void *slot);

#pragma GCC visibility pop

#endif
