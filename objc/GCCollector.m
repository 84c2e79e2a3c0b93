#include "private.h"

static GCCollector *default_collector;

@implementation GCCollector

+ (void)initialize {
    if (!default_collector) default_collector = [GCCollector new];
}

+ (GCCollector *)defaultCollector { return default_collector; }

- (void)disable { GC_disable(); }

- (void)enable {
    if (GC_is_disabled()) GC_enable();
}

- (BOOL)isEnabled { return !GC_is_disabled(); }

- (void)collectIfNeeded { objc_collect_if_needed(OBJC_FULL_COLLECTION); }
- (void)collectExhaustively { objc_collect(OBJC_EXHAUSTIVE_COLLECTION); }

- (void)disableCollectorForPointer:(const void *)object { objc_hold(object); }
- (void)enableCollectorForPointer:(const void *)object { objc_release_hold(object); }

@end
