// paths: 1
// complete: yes
// A pattern that does not compile leaves the caller's map alone, which expr keeps on its stack.
#define _GNU_SOURCE
#include <klee/klee.h>
#include <regex.h>

int main(void) {
  char map[256];
  regex_t regex = {.fastmap = map};
  if (!re_compile_pattern("\\", 1, &regex) || regex.fastmap != map)
    klee_abort();
}
