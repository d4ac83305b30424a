// The ranges of a memcpy overlap for some lengths.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=address' '%klee ' %s ptr 'memcpy of overlapping ranges' 'memcpy-param-overlap'
#include <klee/klee.h>
#include <string.h>

int main(void) {
  char text[32] = "some text";
#ifdef CORRECT
  memmove(text + 8, text, klee_range(0, 12, "length"));
#else
  memcpy(text + 8, text, klee_range(0, 12, "length"));
#endif
  return 0;
}
