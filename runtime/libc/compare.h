/* The loop behind memcmp, strcmp and their kin.
 *
 * Callers mostly ask only whether the result is zero, so symbolic bytes are folded into one term
 * and the comparison itself does not fork. It branches only where going on could fault. */
#ifndef KLEE_LIBC_COMPARE_H
#define KLEE_LIBC_COMPARE_H

#include "characters.h"
#include "engine.h"

enum comparison { COMPARE_BYTES, COMPARE_STRINGS, COMPARE_STRINGS_IGNORING_CASE };

/* Bounds the size of a term, at the price of one fork for each such stretch. */
enum { MAX_FOLDED_BYTES = 256 };

static inline int comparable(unsigned char byte, enum comparison kind) {
  return kind == COMPARE_STRINGS_IGNORING_CASE ? TO_LOWER(byte) : byte;
}

/* `difference`, in a form whose comparison with zero simplifies to `is_equal`. That is a
 * conjunction over single bytes, which the solver decides without a search. */
static inline int outcome(bool is_equal, int difference) {
  /* Volatile, or the optimiser would choose another form. */
  volatile int stored = difference ? difference : -1;
  int nonzero = stored;
  return is_equal ? 0 : nonzero;
}

static inline __attribute__((__always_inline__)) int
compare(const unsigned char *left, const unsigned char *right, size_t limit, enum comparison kind) {
  bool stops_at_nul = kind != COMPARE_BYTES;
  size_t required = stops_at_nul ? limit != 0 : limit;
  __klee_require_readable(left, required);
  __klee_require_readable(right, required);
  for (size_t index = 0; index < limit;) {
    int ours = comparable(left[index], kind), theirs = comparable(right[index], kind);
    int difference = ours - theirs;
    bool has_ended = stops_at_nul & (ours == 0) & (theirs == 0);
    bool undecided = (ours == theirs) & !has_ended;
    index++;
    if (klee_is_symbolic(difference) || klee_is_symbolic(undecided)) {
      size_t ahead = __klee_readable_bytes(left + index, MAX_FOLDED_BYTES);
      for (ahead = __klee_readable_bytes(right + index, ahead);; ahead--, index++) {
        if (index >= limit || is_surely_zero(undecided) ||
            (stops_at_nul && (is_surely_zero(ours) || is_surely_zero(theirs))))
          return outcome(has_ended | (undecided & (index >= limit)), difference);
        if (!ahead)
          break;
        ours = comparable(left[index], kind);
        theirs = comparable(right[index], kind);
        difference = undecided ? ours - theirs : difference;
        bool ends_here = stops_at_nul & (ours == 0) & (theirs == 0);
        has_ended |= undecided & ends_here;
        undecided &= (ours == theirs) & !ends_here;
      }
    }
    if (!undecided)
      return klee_is_symbolic(difference) ? outcome(has_ended, difference) : difference;
  }
  return 0;
}

#endif
