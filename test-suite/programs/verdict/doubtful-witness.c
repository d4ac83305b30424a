// status: 2
// each-klee: --search=dfs | --search=bfs
// no-replay: one of the two paths forks
// A doubtful fault that the path survives does not use up the place for a real one, in either order.
#include <klee/klee.h>
#include <limits.h>
#include <unistd.h>

static int first(int value) { return value + 1; }  //~ overflow
static int second(int value) { return value + 1; } //~ overflow

int main(void) {
  if (klee_int("side")) {
    second(INT_MAX);
    fork();
    first(INT_MAX);
  } else {
    first(INT_MAX);
    fork();
    second(INT_MAX);
  }
}
