/* execve, as far as it fails: another program cannot be run. */
#include "tree.h"

#include <asm/unistd.h>

long __klee_sys_execve(const char *path) {
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, 0, &node));
  if (!(S_ISREG(node->status.st_mode) & is_permitted(node, X_OK)))
    return -EACCES;
  return __klee_unmodelled_syscall(__NR_execve);
}
