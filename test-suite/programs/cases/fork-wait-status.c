// errors: assert
// complete: yes
// A child works out a grade and hands it to its parent as its exit status.
#include <assert.h>
#include <klee/klee.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  unsigned char score;
  klee_make_symbolic(&score, sizeof score, "score");
  pid_t child = fork();
  if (child < 0)
    return 1;
  if (child == 0)
    _exit(score / 50);
  int status;
  if (waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) != score / 50)
    klee_abort();
  if (WEXITSTATUS(status) == 4)
    assert(0 && "goal");
  return 0;
}
