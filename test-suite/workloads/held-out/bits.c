/* Few paths, wide bit-vector queries: branch-free bit tricks beside the obvious loops.
   Each pair is equivalent. */
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

static uint32_t ones(uint32_t x) {
  x -= x >> 1 & 0x55555555;
  x = (x & 0x33333333) + (x >> 2 & 0x33333333);
  x = (x + (x >> 4)) & 0x0F0F0F0F;
  return x * 0x01010101 >> 24;
}

static uint32_t smear(uint32_t x) {
  for (int shift = 1; shift < 32; shift *= 2) x |= x >> shift;
  return x;
}

static uint32_t reverse(uint32_t x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F);
  x = (x & 0x00FF00FF) << 8 | (x >> 8 & 0x00FF00FF);
  return x << 16 | x >> 16;
}

int main(void) {
  uint32_t x;
  klee_make_symbolic(&x, sizeof x, "x");
  uint32_t mirror = 0, parity = 0;
  for (int i = 0; i < 32; i++) {
    mirror = mirror << 1 | (x >> i & 1);
    parity ^= x >> i & 1;
  }
  assert(reverse(x) == mirror);
  assert((ones(x) & 1) == parity);

  uint32_t width = 0, trailing = 0;
  for (uint32_t rest = x; rest; rest >>= 1) width++;
  assert(ones(smear(x)) == width);
  while (trailing < 16 && !(x >> trailing & 1)) trailing++;
  assert(ones(~x & (x - 1) & 0xFFFF) == trailing);
  return 0;
}
