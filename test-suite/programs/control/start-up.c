// args: first --help
// paths: 1
// complete: yes
// no-replay: the arguments are the test
// Constructors run by priority, main gets its arguments and environment, and destructors run last.
#include <klee/klee.h>

static int order;

__attribute__((constructor(200))) static void late(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void early(void) { order = order * 10 + 1; }
__attribute__((destructor)) static void last(void) { klee_print_expr("order", order); }

int main(int argc, char **argv, char **envp) {
  if (argc != 3 || argv[1][0] != 'f' || argv[2][2] != 'h' || argv[3] || !envp[0])
    klee_abort();
  order = order * 10 + 3;
  return 0;
}
// RUN: grep order:123 stderr
