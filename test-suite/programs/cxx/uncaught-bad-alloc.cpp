// paths: 1
// complete: yes
// stderr: terminating due to uncaught exception of type std::bad_alloc
#include <klee/klee.h>

int main() {
  unsigned long size = klee_int("is_huge") ? 1ul << 60 : 1;
  delete[] new char[size]; //~ abort
}
