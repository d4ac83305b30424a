/* --sym-short-reads: a stream arrives in pieces, and no read goes past the end of one. */
#ifndef KLEE_POSIX_CUTS_H
#define KLEE_POSIX_CUTS_H

#include "support.h"

struct Cuts {
  /* The offsets at which pieces end, in any order. They are symbolic. */
  const unsigned *offsets;
  int count;
};

/* How many of the `size` bytes from `offset` on one read gets, with a fork for each answer. */
static inline size_t up_to_cut(struct Cuts cuts, size_t offset, size_t size) {
  for (int index = 0; index < cuts.count; index++) {
    size_t cut = cuts.offsets[index];
    size = choose(cut > offset, smaller(size, cut - offset), size);
  }
  return each_value(size);
}

#endif
