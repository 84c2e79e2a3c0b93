/* libobjc keeps a thrown object in malloc's memory alone, while cleanups run and may collect. */
#include "private.h"

#include <objc/objc-exception.h>
#include <stdio.h>
#include <unwind.h>

/* What libobjc's personality routine takes an exception of this class to be. */
#define GNU_OBJC_EXCEPTION 0x474e55434f424a43 /* "GNUCOBJC" */

struct thrown {
    struct _Unwind_Exception header;
    id object;
    void *notes_of_personality[4];
};

static void release(_Unwind_Reason_Code reason, struct _Unwind_Exception *header) { GC_free(header); }

/* Without a handler, libobjc aborts in silence. */
static void report_unless_handled(id object) {
    objc_uncaught_exception_handler handler = objc_setUncaughtExceptionHandler(NULL);
    objc_setUncaughtExceptionHandler(handler);
    if (!handler) fprintf(stderr, "tansu: nothing caught an exception of class %s\n", object_getClassName(object));
}

void __wrap_objc_exception_throw(id object) {
    struct thrown *thrown = GC_malloc_uncollectable(sizeof *thrown);
    if (thrown) {
        *thrown = (struct thrown){{.exception_class = GNU_OBJC_EXCEPTION, .exception_cleanup = release}, object, {NULL}};
        _Unwind_RaiseException(&thrown->header);
        report_unless_handled(object);
    } else {
        /* The exception may well report the lack of memory, and must still be thrown. */
        widen_roots();
    }
    /* If nothing catches it, libobjc finds the same, and calls the handler for that. */
    objc_exception_throw(object);
}
