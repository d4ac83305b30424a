// each-clang: 22
// cflags: -O2 -mavx2
// paths: 1
// complete: yes
// LLVM 22 gives the alignment of a masked access as an attribute of its pointer.
#include <klee/klee.h>

__attribute__((noinline)) void copy_some(int *restrict to, const int *restrict from, const int *restrict wanted) {
  for (int index = 0; index < 64; index++)
    if (wanted[index]) to[index] = from[index];
}

int main(void) {
  int to[64] = {0}, from[64] = {[5] = klee_int("five"), [6] = 1}, wanted[64] = {[5] = 1};
  copy_some(to, from, wanted);
  if (to[5] != from[5] || to[6] != 0) klee_abort();
}
