// paths: 2
// klee: --emit-all-errors
// complete: yes
// Assembly faults where the processor does, and a pointer keeps its object on the way through.
#include <klee/klee.h>

int main(void) {
  unsigned low = 1, high = klee_int("high"), words[2] = {0}, *pointer = words;
  switch (klee_range(0, 5, "fault")) {
  case 0: __asm__("ud2"); break;  //~ abort
  case 1: __asm__("int3"); break; //~ abort
  case 2:
    // The quotient may be too large.
    __asm__("divl %2" : "+a"(low), "+d"(high) : "r"(10)); //~ div
    break;
  case 3:
    __asm__("cltd; idivl %1" : "+a"(high) : "r"(-1) : "edx"); //~ div
    break;
  default:
    __asm__("add $8, %0" : "+r"(pointer));
    return *pointer; //~ ptr
  }
}
