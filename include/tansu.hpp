/* Weak references and weak tables for C++11 and later. It needs no library but libgc.
 * When memory runs out, a call throws std::bad_alloc, or aborts if exceptions are off. */
#ifndef TANSU_HPP
#define TANSU_HPP

#include "gc/gc_allocator.h"
#include "tansu.h"

#include <functional>
#include <vector>

namespace tansu {

namespace detail {

inline void require_memory(bool granted) {
  if (!granted)
    GC_ALLOCATOR_THROW_OR_ABORT();
}

} // namespace detail

/* A pointer that does not keep its target alive. It is one trivially copyable word, and can be kept anywhere. */
template <class T> class weak {
public:
  weak() noexcept = default;

  weak(T *target) : reference_(tansu_make_weak(target)) { detail::require_memory(reference_ != 0 || target == nullptr); }

  /* Null once the target is dead. The result keeps it alive, as any pointer does. */
  T *get() const noexcept { return static_cast<T *>(tansu_weak_get(reference_)); }

  void reset() noexcept { reference_ = 0; }

  /* Comparisons and hashes stay the same when a target moves or dies. */
  friend bool operator==(weak left, weak right) noexcept { return left.reference_ == right.reference_; }
  friend bool operator!=(weak left, weak right) noexcept { return left.reference_ != right.reference_; }
  friend bool operator<(weak left, weak right) noexcept { return left.reference_ < right.reference_; }

  /* These would compare with the empty reference, which a dead one is not: ask get(). */
  friend bool operator==(weak, std::nullptr_t) = delete;
  friend bool operator!=(weak, std::nullptr_t) = delete;
  friend bool operator==(std::nullptr_t, weak) = delete;
  friend bool operator!=(std::nullptr_t, weak) = delete;

private:
  friend struct std::hash<weak>;

  tansu_weak reference_ = 0;
};

/* A map from K * to V *. An entry lasts while its key is reachable other than through its value.
 * Any thread may use it, and it can be kept anywhere. */
template <class K, class V> class weak_map {
public:
  /* It keeps the keys alive until it is destroyed. */
  using key_list = std::vector<K *, traceable_allocator<K *>>;

  weak_map() : table_(tansu_new_weak_table()) {
    detail::require_memory(table_ != nullptr && (in_collected_object() || tansu_pin(table_)));
  }

  ~weak_map() {
    if (!in_collected_object())
      tansu_unpin(table_);
  }

  weak_map(const weak_map &) = delete;
  weak_map &operator=(const weak_map &) = delete;

  /* Returns false for a null key, which cannot be stored. A null value erases the key. */
  bool put(K *key, V *value) {
    detail::require_memory(key == nullptr || tansu_weak_table_put(table_, key, value));
    return key != nullptr;
  }

  V *get(const K *key) const noexcept { return static_cast<V *>(tansu_weak_table_get(table_, key)); }

  void erase(const K *key) noexcept { tansu_weak_table_put(table_, key, nullptr); }

  std::size_t size() const noexcept { return tansu_weak_table_keys(table_, nullptr, 0); }

  key_list keys() const {
    key_list list;
    std::size_t count = size();
    do { /* another thread may be adding keys */
      list.resize(count + count / 8);
      count = tansu_weak_table_keys(table_, static_cast<void **>(static_cast<void *>(list.data())), list.size());
    } while (count > list.size());
    list.resize(count);
    return list;
  }

private:
  /* Anywhere else the collector might not see table_. Here a pin would keep the owner's cycles alive. */
  bool in_collected_object() const noexcept { return GC_is_heap_ptr(this) != 0; }

  tansu_weak_table *const table_;
};

} // namespace tansu

namespace std {

template <class T> struct hash<tansu::weak<T>> {
  size_t operator()(tansu::weak<T> key) const noexcept { return hash<tansu_weak>()(key.reference_); }
};

} // namespace std

#endif
