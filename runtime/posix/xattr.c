/* Extended attributes. The file system has none, so only finding the file can fail otherwise. */
#include "tree.h"

static long fixed(long answer) {
  __klee_hold_fixed("a file system without extended attributes");
  return answer;
}

static long answer_for_path(const char *path, int flags, long answer) {
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, flags, &node));
  return fixed(answer);
}

#define THREE_CALLS(name, answer)                                                                  \
  long __klee_sys_##name(const char *path) { return answer_for_path(path, 0, answer); }            \
  long __klee_sys_l##name(const char *path) {                                                      \
    return answer_for_path(path, AT_SYMLINK_NOFOLLOW, answer);                                     \
  }                                                                                                \
  long __klee_sys_f##name(int descriptor) { return file_of(descriptor) ? fixed(answer) : -EBADF; }

THREE_CALLS(getxattr, -ENOTSUP)
THREE_CALLS(setxattr, -ENOTSUP)
THREE_CALLS(removexattr, -ENOTSUP)
THREE_CALLS(listxattr, 0)
