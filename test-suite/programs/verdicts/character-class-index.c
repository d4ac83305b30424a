// status: 2
// The tables behind glibc's character macros have no red zones, so --confirm has to supply them.
#include <ctype.h>
#include <klee/klee.h>

int main(void) {
  int character = klee_range(-128, 256, "character");
  switch (klee_range(0, 3, "shift")) {
  case 0: return isalnum(character - 1); //~ ptr
  case 1: return isspace(character + 1); //~ ptr
  default: return isalpha(character) && toupper(character) == 'A';
  }
}
