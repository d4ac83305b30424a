// paths: 1
// partial: 1
// cflags: -O2
// complete: yes
// The optimiser reads both locals and then chooses, though one of them is out of scope. That is an
// error only for the input that chooses it.
#include <klee/klee.h>

__attribute__((noinline)) void fill(int *place) { *place = klee_int("value"); }

int main(void) {
  int outer, *pointer = &outer, choice = klee_int("choice");
  fill(&outer);
  {
    int inner;
    fill(&inner);
    if (choice == 3)
      pointer = &inner;
  }
  return *pointer & 1; //~ ptr
}
