/* Changing a file's size, and the calls about its storage that have nothing to do here. */
#include "tree.h"

static long resize(struct Node *node, long size) {
  if (size < 0 || is_unexpected(!S_ISREG(node->status.st_mode)))
    return -EINVAL;
  return resize_regular(node, size);
}

long __klee_sys_truncate(const char *path, long size) {
  if (size < 0)
    return -EINVAL;
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, 0, &node));
  if (is_unexpected(S_ISDIR(node->status.st_mode)))
    return -EISDIR;
  return is_permitted(node, W_OK) ? resize(node, size) : -EACCES;
}

long __klee_sys_ftruncate(int descriptor, long size) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  if (call_fails(FAIL_FTRUNCATE))
    return -EIO;
  return is_writable(file) ? resize(file->node, size) : -EINVAL;
}

long __klee_sys_fallocate(int descriptor, int mode, long offset, long length) {
  struct File *file = file_of(descriptor);
  if (!file || !is_writable(file))
    return -EBADF;
  if ((offset < 0) | (length <= 0))
    return -EINVAL;
  unsigned kind = file->node->status.st_mode;
  if (is_unexpected(!S_ISREG(kind)))
    return choose(S_ISFIFO(kind), -ESPIPE, -ENODEV);
  if (mode & ~FALLOC_FL_KEEP_SIZE) {
    __klee_unmodelled("fallocate other than to reserve space");
    return -EOPNOTSUPP;
  }
  if (length > LONG_MAX - offset)
    return -EFBIG;
  return mode ? 0 : resize(file->node, larger(file->node->status.st_size, offset + length));
}

long __klee_sys_fsync(int descriptor) {
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  struct stat status;
  describe_node(file->node, &status);
  return is_unexpected(!S_ISREG(status.st_mode) & !S_ISDIR(status.st_mode)) ? -EINVAL : 0;
}

long __klee_sys_fdatasync(int descriptor) { return __klee_sys_fsync(descriptor); }

long __klee_sys_syncfs(int descriptor) { return file_of(descriptor) ? 0 : -EBADF; }

long __klee_sys_fadvise64(int descriptor, long offset, long length, int advice) {
  (void)offset;
  struct File *file = file_of(descriptor);
  if (!file)
    return -EBADF;
  struct stat status;
  describe_node(file->node, &status);
  bool is_valid = (length >= 0) & (advice >= POSIX_FADV_NORMAL) & (advice <= POSIX_FADV_NOREUSE);
  return choose(S_ISFIFO(status.st_mode), -ESPIPE, choose(is_valid, 0, -EINVAL));
}
