/* tansu.hpp. */
#include <tansu.hpp>

#include <memory>
#include <set>
#include <sys/resource.h>
#include <type_traits>
#include <unordered_set>

#include "check.h"

/* Both templates take incomplete and const types. */
struct incomplete;
template class tansu::weak<incomplete>;
template class tansu::weak_map<const incomplete, const char>;

static_assert(std::is_trivially_copyable<tansu::weak<int>>::value && sizeof(tansu::weak<int>) == sizeof(void *), "");

namespace {

const size_t COUNT = 256, MOST = COUNT - COUNT / 16;

struct first_base {
  long padding = 0;
};

struct numbered {
  size_t number = 0;
};

struct item : first_base, numbered {
  void *link = nullptr;
};

using item_map = tansu::weak_map<const item, item>;

item *volatile kept[COUNT];

template <class T> T *make() { return new (GC_malloc(sizeof(T))) T; }

NOINLINE void make_items() {
  for (size_t i = 0; i < COUNT; i++) {
    kept[i] = make<item>();
    kept[i]->number = i;
  }
}

NOINLINE void collect() {
  clear_stack();
  GC_gcollect();
  for (size_t i = 0; i < 4 * COUNT; i++)
    make<item>();
}

void drop_and_collect() {
  for (size_t i = 0; i < COUNT; i++)
    kept[i] = nullptr;
  collect();
}

template <class Container> size_t count_dead(const Container &pointers) {
  size_t dead = 0;
  for (auto pointer : pointers)
    dead += pointer.get() == nullptr;
  return dead;
}

NOINLINE void fill(item_map &map) {
  for (item *key : kept) {
    item *value = make<item>();
    value->number = key->number;
    value->link = key;
    CHECK(map.put(key, value));
  }
}

NOINLINE void check_filled(const item_map &map) {
  CHECK_EQ(map.size(), COUNT);
  for (item *key : kept)
    CHECK(map.get(key)->number == key->number && map.get(key)->link == key);
}

void check_map(item_map &map) {
  make_items();
  fill(map);
  collect();
  check_filled(map);
  drop_and_collect();
  CHECK_LE(map.size(), COUNT - MOST);
}

/* Each map has a value that points back to it. */
NOINLINE std::vector<tansu::weak<item>> fill_maps(std::vector<item_map *> &maps, item_map *(*new_map)()) {
  std::vector<tansu::weak<item>> values;
  for (item *key : kept) {
    item_map *map = new_map();
    item *value = make<item>();
    value->link = map;
    map->put(key, value);
    maps.push_back(map);
    values.push_back(value);
  }
  return values;
}

} // namespace

CASE(pointers_in_a_vector_follow_a_base_class) {
  make_items();
  std::vector<tansu::weak<const numbered>> pointers(std::begin(kept), std::end(kept));
  collect();
  for (size_t i = 0; i < COUNT; i++)
    CHECK_EQ(pointers[i].get()->number, i);
  drop_and_collect();
  CHECK_GE(count_dead(pointers), MOST);
}

CASE(empty_pointers) {
  tansu::weak<item> unset, null = nullptr, reset = make<item>();
  CHECK(reset != unset);
  reset.reset();
  CHECK(unset.get() == nullptr && null == unset && reset == unset);
}

CASE(pointers_stay_good_keys_when_their_targets_die) {
  make_items();
  std::set<tansu::weak<item>> ordered(std::begin(kept), std::end(kept));
  std::unordered_set<tansu::weak<item>> hashed(std::begin(kept), std::end(kept));
  CHECK(ordered.count(kept[7]) == 1 && hashed.count(kept[7]) == 1);
  drop_and_collect();
  CHECK_GE(count_dead(hashed), MOST);
  for (auto pointer : ordered)
    CHECK_EQ(hashed.erase(pointer), 1);
}

CASE(map_on_the_stack) {
  item_map map;
  check_map(map);
}

CASE(map_in_mallocs_memory) { check_map(*std::unique_ptr<item_map>(new item_map)); }
CASE(map_in_a_collected_object) { check_map(*make<item_map>()); }

CASE(map_in_a_collected_object_dies_with_it) {
  make_items();
  std::vector<item_map *> maps;
  auto values = fill_maps(maps, make<item_map>);
  collect();
  CHECK_GE(count_dead(values), MOST);
}

CASE(destroying_a_map_releases_its_values) {
  make_items();
  std::vector<item_map *> maps;
  auto values = fill_maps(maps, [] { return new item_map; });
  collect();
  CHECK_EQ(count_dead(values), 0);
  for (item_map *map : maps)
    delete map;
  collect();
  CHECK_GE(count_dead(values), MOST);
}

CASE(erasing_and_null_keys) {
  item_map map;
  make_items();
  fill(map);
  map.erase(kept[0]);
  map.erase(nullptr);
  CHECK(map.put(kept[1], nullptr));
  CHECK(!map.put(nullptr, kept[2]));
  CHECK(map.get(kept[0]) == nullptr && map.get(kept[1]) == nullptr && map.size() == COUNT - 2);
}

CASE(a_list_of_keys_keeps_them) {
  item_map map;
  CHECK(map.keys().empty());
  make_items();
  fill(map);
  std::unique_ptr<item_map::key_list> keys(new item_map::key_list(map.keys()));
  drop_and_collect();
  CHECK_EQ(keys->size(), COUNT);
  for (const item *key : *keys)
    CHECK_EQ(map.get(key)->number, key->number);
}

#ifdef __cpp_exceptions
CASE(lack_of_memory_throws, .not_under_stress = "makes a great many objects") {
  const size_t many = 200000;
  item **items = static_cast<item **>(GC_malloc(many * sizeof *items));
  for (size_t i = 0; i < many; i++)
    items[i] = make<item>();
  item_map map;
  rlimit nothing = {0, 0};
  CHECK_EQ(setrlimit(RLIMIT_AS, &nothing), 0);
  size_t thrown = 0;
  for (bool use_map : {false, true}) {
    try {
      for (size_t i = 0; i < many; i++)
        CHECK(use_map ? map.put(items[i], items[i]) : tansu::weak<item>(items[i]).get() == items[i]);
    } catch (const std::bad_alloc &) {
      thrown++;
    }
  }
  CHECK_EQ(thrown, 2);
}
#endif
