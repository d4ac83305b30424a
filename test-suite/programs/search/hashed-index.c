// complete-runs: 0 of 1
// Indexing a large table by a hash of the input does not stall the run.
// RUN: %clang %s -o a.bc
// RUN: klee --exit-on-error-type=Assert a.bc 2>&1 | %check
// CHECK: ASSERTION FAIL
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

static uint16_t seen[65521];

int main(void) {
  unsigned char text[32];
  klee_make_symbolic(text, sizeof text, "text");
  uint64_t hash = 1;
  for (int i = 0; i < 32; i++) {
    hash = (hash ^ text[i]) * 0x9E3779B97F4A7C15u;
    hash ^= hash >> 29;
  }
  seen[5] = 1;
  if (seen[hash % 65521]++)
    return 1;
  if (text[0] == 'a' && text[1] == 'b')
    assert(text[2] != 'c');
  return 0;
}
