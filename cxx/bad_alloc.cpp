// libgctba: lets gc_cpp.h throw without including <new>. It is an object file of
// its own because some clients define this function themselves.
#include <gc/gc_cpp.h>

#include <new>

void GC_throw_bad_alloc() {
  throw std::bad_alloc();
}
