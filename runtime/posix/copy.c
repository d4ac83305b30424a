/* Copying from one descriptor to another. */
#include "file.h"

enum { LARGEST_STEP = 64 << 10 };

/* Both calls may copy less than they were asked to. */
static long copy(int source, long *source_position, int target, long *target_position, size_t count,
                 bool is_range) {
  struct File *from = file_of(source), *to = file_of(target);
  if (is_range && to && to->flags & O_APPEND)
    return -EBADF;
  if (!from || !to || !is_readable(from) || !is_writable(to))
    return -EBADF;
  if (from->node->operations != &regular_operations || to->flags & O_APPEND ||
      (is_range && to->node->operations != &regular_operations))
    return -EINVAL;
  long *reading = source_position ? source_position : &from->offset;
  long *writing = target_position ? target_position : &to->offset;
  if ((*reading < 0) | (*writing < 0))
    return -EINVAL;

  if (is_range && from->node == to->node) {
    size_t distance = larger(*reading, *writing) - smaller(*reading, *writing);
    if (distance < smaller(count, remaining(from->node->status.st_size, *reading)))
      return -EINVAL;
  }
  count = smaller(count, LARGEST_STEP);
  char *bytes = malloc(count);
  long result = from->node->operations->read(from, bytes, count, *reading);
  if (result >= 0)
    result = write_file(to, bytes, result, writing);
  free(bytes);
  TRY(result);
  *reading += result;
  return result;
}

long __klee_sys_sendfile(int target, int source, long *position, unsigned long count) {
  return copy(source, position, target, NULL, count, false);
}

long __klee_sys_copy_file_range(int source, long *source_position, int target,
                                long *target_position, unsigned long count, unsigned flags) {
  return flags ? -EINVAL : copy(source, source_position, target, target_position, count, true);
}
