/* flock. Its locks belong to open files, so even those of one process conflict. */
#include "clock.h"
#include "file.h"
#include <sys/file.h>

long __klee_sys_flock(int descriptor, int operation) {
  int kind = operation & ~LOCK_NB;
  if ((kind != LOCK_SH) & (kind != LOCK_EX) & (kind != LOCK_UN))
    return -EINVAL;
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  __klee_hold_fixed(NO_OTHER_PROCESS);
  struct Node *node = file->node;
  /* Linux gives the old lock up before it asks for the new one. */
  node->lock_holders -= file->holds_lock;
  file->holds_lock = false;
  notify_threads();
  if (kind == LOCK_UN)
    return 0;
  while ((node->lock_holders > 0) & (node->is_lock_exclusive | (kind == LOCK_EX)))
    TRY(block((struct Patience){operation & LOCK_NB, NEVER}, AWAIT_SELF));
  node->lock_holders++;
  node->is_lock_exclusive = kind == LOCK_EX;
  file->holds_lock = true;
  return 0;
}
