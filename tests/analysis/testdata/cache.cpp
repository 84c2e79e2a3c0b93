// Usage: cache SNAPSHOT
#include <gc_cpp.h>
#include <tansu.h>

namespace shop {
template <typename Key> struct Order : gc {
  explicit Order(Order *older) : next(older) {}
  virtual Key key() const { return {}; }
  Order *next;
};

struct Archive {
  static Order<long> *orders;
};
Order<long> *Archive::orders;
} // namespace shop

int main(int count, char **arguments) {
  GC_INIT();
  for (int i = 0; i < 5000; i++) {
    shop::Archive::orders = new shop::Order<long>(shop::Archive::orders);
  }
  return tansu_snapshot(arguments[count - 1]);
}
