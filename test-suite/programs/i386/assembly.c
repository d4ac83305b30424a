// cflags: -m32
// paths: 2
// complete: yes
// Inline assembly takes 32-bit addresses, and 64 bits in a pair of registers.
#include <klee/klee.h>

int main(void) {
  unsigned long long input, stored = 5, seen = 5, earlier, later;
  klee_make_symbolic(&input, sizeof input, "input");
  __asm__("lock cmpxchg8b %1"
          : "+A"(seen), "+m"(stored)
          : "b"((unsigned)input), "c"((unsigned)(input >> 32)));
  __asm__("addl $1, %%eax; adcl $0, %%edx" : "+A"(stored));
  __asm__ volatile("rdtsc" : "=A"(earlier));
  __asm__ volatile("rdtsc" : "=A"(later));

  char from[] = "abc", to[4], *source = from, *target = to;
  int count = sizeof from, byte;
  __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count) : : "memory");
  __asm__("movzbl -2(%1), %0" : "=r"(byte) : "r"(target) : "memory");
  if (seen != 5 || stored != input + 1 || later <= earlier || byte != 'c')
    klee_abort();
  if (stored == 1ULL << 32)
    klee_warning("the carry reached the upper half");
}
