/* Boehm's string library, whose trees point into the middle of objects. */
#include <gc.h>
#include <gc/cord.h>

#include "check.h"

enum { PIECES = 20000, PIECE_LENGTH = 6 };

static CORD count_up(void) {
  CORD text = CORD_EMPTY;
  for (int i = 0; i < PIECES; i++) {
    CORD piece;
    CORD_sprintf(&piece, "%05d,", i);
    text = CORD_cat(text, piece);
  }
  return text;
}

CASE(cords_outlive_collections) {
  GC_INIT();
  CORD text = CORD_balance(count_up());
  CORD middle = CORD_substr(count_up(), 1000 * PIECE_LENGTH, 5000 * PIECE_LENGTH);
  for (int i = 0; i < 5; i++) {
    GC_gcollect();
    CHECK_EQ(CORD_cmp(text, count_up()), 0);
  }
  CHECK_EQ(CORD_len(text), PIECES * PIECE_LENGTH);
  CHECK_EQ(CORD_str(text, 0, "12345,"), 12345 * PIECE_LENGTH);
  const char *flat = CORD_to_const_char_star(middle);
  for (int i = 0; i < 5000; i++)
    CHECK_EQ(atoi(flat + i * PIECE_LENGTH), 1000 + i);
}
