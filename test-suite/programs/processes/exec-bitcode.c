// complete-runs: 1 of 1
// After exec, the program itself and a --program are explored, with fresh variables.
// RUN: %clang %s -o a.bc
// RUN: %klee --program=%S/inputs/helper.c --output-dir=out a.bc 2>&1 | %check
// CHECK: helper.c:9: ASSERTION FAIL
// CHECK-NOT: abort failure
// CHECK: completed paths = 1
// RUN: %cc %s -o native && %cc %S/inputs/helper.c -o helper
// RUN: failing=$(ls out/*.assert.err) && KTEST_FILE=${failing%%.assert.err}.ktest not --crash ./native 2>&1 | grep Assertion
#include <fcntl.h>
#include <klee/klee.h>
#include <sys/wait.h>
#include <unistd.h>

int level = 10;

static int status_of(char *path, char *word) {
  int status;
  if (fork() == 0)
    _exit(execve(path, (char *[]){path, word, NULL}, (char *[]){"BONUS=4", NULL}));
  if (wait(&status) < 0 || !WIFEXITED(status))
    klee_abort();
  return WEXITSTATUS(status);
}

int main(int argc, char **argv) {
  if (argc == 2)
    return level + (fcntl(8, F_GETFD) == 0) + (fcntl(9, F_GETFD) == 0);
  char word[2] = "";
  klee_make_symbolic(word, 1, "word");
  level = 20;
  fcntl(0, F_DUPFD, 8);
  fcntl(0, F_DUPFD_CLOEXEC, 9);
  if (status_of("/proc/self/exe", "again") != 11 || status_of("./helper", word) != 6)
    klee_abort();
  return 0;
}
