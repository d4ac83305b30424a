// errors: assert
// complete: yes
// A host test of a driver maps a page at the registers' own address.
#define _GNU_SOURCE
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>
#include <sys/mman.h>

#define TIMER ((volatile uint32_t *)0x40010000)

int main(void) {
  unsigned char ticks;
  klee_make_symbolic(&ticks, sizeof ticks, "ticks");
  if (mmap((void *)TIMER, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    return 1;
  TIMER[9] = ticks;
  if (TIMER[9] == 99)
    assert(0 && "goal");
  return 0;
}
