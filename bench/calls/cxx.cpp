/* Allocation and weak pointers in C++.
 *
 *     c++ -O2 cxx.cpp -lgctba $(pkg-config --cflags --libs tansu)
 *     c++ -O2 -DBOEHM cxx.cpp -lgctba -lgc */
#include "calls.h"
#include <gc_cpp.h>

struct plain : gc {
    void *fields[3];
};

struct destroyed : gc_cleanup {
    void *fields[2];
    ~destroyed() override { use(this); }
};

#ifdef BOEHM

/* A disappearing link, which only the lock makes safe to read. */
class weak_pointer {
    GC_hidden_pointer link = 0;

    static void *reveal(void *self) {
        GC_hidden_pointer hidden = static_cast<weak_pointer *>(self)->link;
        return hidden ? GC_REVEAL_POINTER(hidden) : nullptr;
    }

public:
    void *get() { return GC_call_with_alloc_lock(reveal, this); }

    /* Registering a link again changes its target. */
    void operator=(void *target) {
        link = GC_HIDE_POINTER(target);
        GC_general_register_disappearing_link(reinterpret_cast<void **>(&link), target);
    }
};

#else

#include <tansu.hpp>
using weak_pointer = tansu::weak<void>;

#endif

static weak_pointer pointers[object_count];

static void make_pointers(size_t size) {
    make_objects(size);
    for (int i = 0; i < object_count; i++) pointers[i] = objects[i];
}

REPEAT(allocate, use(new plain))
REPEAT(allocate_destroyed, use(new destroyed))
REPEAT_ON_OBJECTS(read_weak, use(pointers[slot].get()))
REPEAT_ON_OBJECTS(store_weak, pointers[slot] = objects[(slot + i / object_count) % object_count]; use(pointers))

int main(int argc, char **argv) {
    static const call calls[] = {
        {"new", allocate, 0, 0, nullptr},
        {"new-destructor", allocate_destroyed, 0, 0, nullptr},
        {"weak-read", read_weak, 32, 0, make_pointers},
        {"weak-store", store_weak, 32, 0, make_pointers},
        {},
    };
    return time_calls(argc, argv, calls);
}
