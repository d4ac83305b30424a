/* Runs a harness whose main is renamed on each N bytes of standard input, a process for each.
 * Prints how many of the runs did not exit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_PER_INPUT = 5 };

int harness_main(void);

static char input[N];

void klee_make_symbolic(void *bytes, size_t size, const char *name) { memcpy(bytes, input, N); }

int main(void) {
  int crashes = 0;
  /* A child's exit would move the file's position back to where a buffered reader had got to. */
  setvbuf(stdin, NULL, _IONBF, 0);
  while (fread(input, N, 1, stdin) == 1) {
    pid_t child = fork();
    if (child == 0) {
      alarm(SECONDS_PER_INPUT);
      exit(harness_main());
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
      perror("replay");
      return 1;
    }
    crashes += !WIFEXITED(status);
  }
  printf("%d\n", crashes);
  return 0;
}
