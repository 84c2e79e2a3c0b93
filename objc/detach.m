/* libobjc keeps a new thread's receiver and argument in malloc's memory until the thread runs. */
#include "private.h"

#include <objc/message.h>
#include <objc/thr.h>

/* A message that is held from its making until it is sent. */
@interface GCThreadStart : GCObject {
@public
    id receiver;
    SEL selector;
    id argument;
}
@end

@implementation GCThreadStart

- (id)run:(id)unused {
    objc_release_hold(self);
    return objc_msg_lookup(receiver, selector)(receiver, selector, argument);
}

@end

objc_thread_t __wrap_objc_thread_detach(SEL selector, id receiver, id argument) {
    GCThreadStart *start = [GCThreadStart new];
    if (!start || !tansu_pin(start)) return NULL;
    start->receiver = receiver;
    start->selector = selector;
    start->argument = argument;
    objc_thread_t thread = objc_thread_detach(@selector(run:), start, nil);
    if (!thread) tansu_unpin(start);
    return thread;
}
