// klee: --function=initial
// status: 2
// A lone char pointer is a string of any length up to the bound.
#include <string.h>

char initial(const char *name) {
  char copy[8];
  return *strcpy(copy, name); //~ ptr
}
