/* Growable storage, read and written at offsets and lengths that may be symbolic. */
#ifndef KLEE_POSIX_BYTES_H
#define KLEE_POSIX_BYTES_H

#include "support.h"

/* Everything past `capacity`, which is always concrete, reads as zero. */
struct Bytes {
  char *data;
  size_t capacity;
};

void load_bytes(const struct Bytes *bytes, size_t offset, void *to, size_t count)
    SHARED(load_bytes);
long reserve_bytes(struct Bytes *bytes, size_t size) SHARED(reserve_bytes);
long store_bytes(struct Bytes *bytes, size_t offset, const void *from, size_t count)
    SHARED(store_bytes);
void clear_bytes_from(struct Bytes *bytes, size_t offset) SHARED(clear_bytes_from);

#endif
