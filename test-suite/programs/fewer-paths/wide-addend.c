// status: 2
// Only the low half of a 128-bit quotient can bring the sum of the bytes this far.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned char bytes[40];
  unsigned __int128 wide;
  klee_make_symbolic(bytes, sizeof bytes, "bytes");
  klee_make_symbolic(&wide, sizeof wide, "wide");
  unsigned long sum = wide / 3;
  for (int at = 0; at < 40; at++)
    sum += bytes[at];
  assert(sum != 0x123456789abc); //~ assert
}
