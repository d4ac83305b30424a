#include <klee/klee.h>
#include <stdlib.h>

int sink;

void uncalled(void) {
  sink = 1; // never reached
}

static void before(int x) {
  if (x > 5 && x < 3)
    sink = 2; // infeasible
}

static void called_back(void) {
  sink = 3; // cut
}

static void (*volatile callback)(void) = called_back;

static int cut(int x) {
#if defined(FIXED)
  return abs(x);
#elif defined(ENDLESS)
  while (x == 1234) {}
  return x;
#elif defined(DEEP)
  return x == 1234 ? cut(x) : x;
#elif defined(FAULT)
  if (x == 1234) {
    int *volatile null = 0;
    sink = *null;
    sink = 4; // cut
  }
  return x;
#else
  return x == 1234 ? 0 : x;
#endif
}

int main(void) {
  int x = klee_int("x");
  before(x);
  if (cut(x) == 1234) {
    sink = 5; // cut
    callback();
  }
  return 0; // covered
}
