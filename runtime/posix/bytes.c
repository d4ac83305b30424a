/* The storage behind files, pipes and sockets. */
#include "bytes.h"

enum { SMALLEST_CAPACITY = 64, LARGEST_CAPACITY = 256 << 20 };

void load_bytes(const struct Bytes *bytes, size_t offset, void *to, size_t count) {
  size_t stored = smaller(count, remaining(bytes->capacity, offset));
  if (__klee_possible(stored != count))
    memset(to, 0, count);
  if (bytes->capacity)
    memcpy(to, bytes->data + smaller(offset, bytes->capacity), stored);
}

static void grow(struct Bytes *bytes) {
  size_t capacity = larger(2 * bytes->capacity, SMALLEST_CAPACITY);
  bytes->data = realloc(bytes->data, capacity);
  memset(bytes->data + bytes->capacity, 0, capacity - bytes->capacity);
  bytes->capacity = capacity;
}

long reserve_bytes(struct Bytes *bytes, size_t size) {
  /* A symbolic size gets room for its largest value, but the solver cannot take vast arrays. */
  size_t affordable = larger(bytes->capacity, 4 * PAGE_BYTES);
  if (klee_is_symbolic(size) && size > affordable)
    size = __klee_fix_value(size);
  if (size > larger(bytes->capacity, LARGEST_CAPACITY)) {
    __klee_unmodelled("file contents beyond 256 MiB");
    return -ENOSPC;
  }
  size_t most = klee_is_symbolic(size) ? affordable : size;
  while (!bytes->data || (bytes->capacity < most && __klee_possible(size > bytes->capacity)))
    grow(bytes);
  return 0;
}

long store_bytes(struct Bytes *bytes, size_t offset, const void *from, size_t count) {
  TRY(reserve_bytes(bytes, offset + count));
  memcpy(bytes->data + offset, from, count);
  return 0;
}

void clear_bytes_from(struct Bytes *bytes, size_t offset) {
  if (bytes->capacity)
    memset(bytes->data + smaller(offset, bytes->capacity), 0, remaining(bytes->capacity, offset));
}
