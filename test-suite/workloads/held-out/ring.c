/* Reads and writes at symbolic indices: a ring buffer that starts at any counter value, under
   symbolic operations, beside a plain queue. The two agree. */
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

#ifndef N
#define N 10
#endif
enum { CAPACITY = 4 };
struct ring {
  uint16_t head, tail;
  uint8_t *data;
};

static unsigned used(const struct ring *r) { return (uint16_t)(r->head - r->tail); }

static int put(struct ring *r, uint8_t value) {
  if (used(r) == CAPACITY) return 0;
  r->data[r->head++ % CAPACITY] = value;
  return 1;
}

static int get(struct ring *r, uint8_t *value) {
  if (used(r) == 0) return 0;
  *value = r->data[r->tail++ % CAPACITY];
  return 1;
}

int main(void) {
  uint8_t ops[N], values[N], queue[N], storage[CAPACITY] = {0};
  uint16_t start;
  klee_make_symbolic(ops, sizeof ops, "ops");
  klee_make_symbolic(values, sizeof values, "values");
  klee_make_symbolic(&start, sizeof start, "start");
  struct ring ring = {start, start, storage};
  unsigned first = 0, last = 0;
  for (int i = 0; i < N; i++) {
    uint8_t value;
    if (ops[i] & 1) {
      if (put(&ring, values[i])) queue[last++] = values[i];
      else assert(last - first == CAPACITY);
    } else if (get(&ring, &value)) {
      assert(first < last && value == queue[first]);
      first++;
    }
    assert(used(&ring) == last - first);
  }
  return 0;
}
