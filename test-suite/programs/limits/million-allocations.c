// klee: --max-memory=500
// paths: 1
// complete: no
// stderr: :23: symbolic value fixed (pointer among over 65536 objects)
// stderr: :26: symbolic value fixed (pointer among over 65536 objects)
// stderr-not: --max-memory
// no-replay: AddressSanitizer takes long over so many blocks
// A million blocks fit, and a pointer that could be any of them is reported once.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  void **list = NULL;
  for (int i = 0; i < 1000000; i++) {
    void **node = malloc(sizeof *node);
    *node = list;
    list = node;
  }
  char *wild;
  klee_make_symbolic(&wild, sizeof wild, "wild");
  switch (klee_int("use")) {
  case 1:
    return *wild; //~ ptr
  case 2:
    klee_assume((unsigned long)wild > 4096);
    free(wild); //~ ptr
  }
  int count = 0;
  for (; list; list = *list)
    count++;
  if (count != 1000000)
    klee_abort();
  return 0;
}
