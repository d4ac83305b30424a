// paths: 2
// complete: yes
// A program's own version of a function reaches the C library's through RTLD_NEXT.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <klee/klee.h>

static int calls;

int atoi(const char *text) {
  int (*next)(const char *) = dlsym(RTLD_NEXT, "atoi");
  calls++;
  return next(text);
}

int main(void) {
  char digit[2] = {'0' + klee_range(0, 10, "digit")};
  if (atoi(digit) != digit[0] - '0' || calls != 1)
    klee_abort();
  if (digit[0] == '7')
    calls = atoi("0");
  return calls;
}
