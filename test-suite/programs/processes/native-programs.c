// paths: 1
// complete: yes
// stderr: /bin/sh
// A program without bitcode runs natively, and its streams and its status reach the path.
#include <errno.h>
#include <klee/klee.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

extern char **environ;

int main(void) {
  CHECK(WEXITSTATUS(system("exit 7")) == 7);
  pid_t child;
  CHECK(posix_spawn(&child, "/absent", NULL, NULL, (char *[]){"absent", NULL}, environ) == ENOENT);

  int down[2], up[2], status;
  CHECK(pipe(down) == 0 && pipe(up) == 0);
  if ((child = vfork()) == 0) {
    dup2(down[0], 0);
    dup2(up[1], 1);
    closefrom(3);
    execlp("tr", "tr", "a-z", "A-Z", NULL);
    _exit(127);
  }
  close(up[1]);
  CHECK(write(down[1], "quiet", 5) == 5 && close(down[1]) == 0);
  char text[8] = "";
  CHECK(read(up[0], text, sizeof text) == 5 && strcmp(text, "QUIET") == 0);
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  return 0;
}
