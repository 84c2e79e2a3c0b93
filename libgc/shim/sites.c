/* Finds where an object is being allocated. The unwinder cannot cross a Go frame. */
#include "private.h"

#include <unwind.h>

enum { DEPTH = 20 };

struct trace {
    void **first_place;
    size_t count;
    struct tansu_frame frames[DEPTH];
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
    struct trace *trace = data;
    struct tansu_frame frame = {_Unwind_GetIP(context), _Unwind_GetCFA(context) - sizeof(void *)};
    if (frame.address && (trace->count || frame.place == (uintptr_t)trace->first_place)) trace->frames[trace->count++] = frame;
    return trace->count < DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((noinline)) void tansu_note_site(void *object, size_t size) {
    struct trace trace;
    trace.first_place = (void **)__builtin_frame_address(0) + 1;
    trace.count = 0;
    if (tansu_note_known_site(object, size, trace.first_place)) return;
    _Unwind_Backtrace(add_frame, &trace);
    tansu_note_new_site(object, size, trace.frames, trace.count);
    keep_order(); /* which rules out a tail call */
}
