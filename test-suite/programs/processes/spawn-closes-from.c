// paths: 1
// complete: yes
// One file action closes all descriptors from a number on, and a failure is still reported.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <klee/klee.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : klee_abort())

int main(int argc, char **argv) {
  if (argc > 1)
    return fcntl(8, F_GETFD) < 0 || fcntl(9, F_GETFD) >= 0;
  CHECK(dup2(1, 8) == 8 && dup2(1, 9) == 9);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  CHECK(posix_spawn_file_actions_addclosefrom_np(&actions, 9) == 0);
  char *words[] = {argv[0], "child", NULL};
  pid_t child;
  int status;
  CHECK(posix_spawn(&child, "/proc/self/exe", &actions, NULL, words, environ) == 0);
  CHECK(wait(&status) == child && status == 0);
  CHECK(posix_spawn_file_actions_addclosefrom_np(&actions, 3) == 0);
  CHECK(posix_spawn(&child, "/absent", &actions, NULL, words, environ) == ENOENT);
  return posix_spawn_file_actions_destroy(&actions);
}
