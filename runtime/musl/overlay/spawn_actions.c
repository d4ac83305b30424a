/* glibc's file action for posix_spawn that musl lacks. Called natively, it would take musl's list
 * of actions for glibc's. */
#include <errno.h>
#include <spawn.h>

/* The POSIX model has no more. */
enum { DESCRIPTORS = 1024 };

int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int first) {
  int error = first < 0 || first >= DESCRIPTORS ? EBADF : 0;
  for (int descriptor = first; !error && descriptor < DESCRIPTORS; descriptor++)
    error = posix_spawn_file_actions_addclose(actions, descriptor);
  return error;
}
