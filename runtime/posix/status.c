/* Asking about a file: stat and its kin, access and readlink. */
#include "tree.h"

#include "host.h"

long __klee_sys_newfstatat(int base, const char *path, struct stat *status, int flags) {
  if (flags & ~(FINDING_FLAGS | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE))
    return -EINVAL;
  struct Node *node;
  TRY(find_node(base, path, flags, &node));
  if (!status)
    return -EFAULT;
  describe_node(node, status);
  if (flags & AT_SYMLINK_NOFOLLOW && path && !certainly(path[0] == 0)) {
    status->st_mode = choose(node->is_behind_link, S_IFLNK | 0777, status->st_mode);
    status->st_blocks = choose(node->is_behind_link, 0, status->st_blocks);
    status->st_ino = choose(node->is_behind_link, inode_of_link(node), status->st_ino);
    status->st_size = choose(node->is_behind_link, sizeof "A.lnk" - 1, status->st_size);
  }
  return 0;
}

long __klee_sys_stat(const char *path, struct stat *status) {
  return __klee_sys_newfstatat(AT_FDCWD, path, status, 0);
}

long __klee_sys_lstat(const char *path, struct stat *status) {
  return __klee_sys_newfstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

long __klee_sys_fstat(int descriptor, struct stat *status) {
  struct File *file = file_or_path_of(descriptor);
  if (!file)
    return -EBADF;
  if (!status)
    return -EFAULT;
  describe_node(file->node, status);
  return 0;
}

static struct statx_timestamp to_statx_time(struct timespec time) {
  return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

static unsigned major_of(unsigned long device) { return (device >> 8) & 0xfff; }

static unsigned minor_of(unsigned long device) {
  return (device & 0xff) | ((device >> 12) & 0xffffff00);
}

long __klee_sys_statx(int base, const char *path, int flags, unsigned wanted,
                      struct statx *result) {
  if (wanted & STATX__RESERVED)
    return -EINVAL;
  struct stat status;
  TRY(__klee_sys_newfstatat(base, path, &status, flags));
  if (!result)
    return -EFAULT;
  *result = (struct statx){
      .stx_mask = STATX_BASIC_STATS,
      .stx_blksize = status.st_blksize,
      .stx_nlink = status.st_nlink,
      .stx_uid = status.st_uid,
      .stx_gid = status.st_gid,
      .stx_mode = status.st_mode,
      .stx_ino = status.st_ino,
      .stx_size = status.st_size,
      .stx_blocks = status.st_blocks,
      .stx_atime = to_statx_time(status.st_atim),
      .stx_ctime = to_statx_time(status.st_ctim),
      .stx_mtime = to_statx_time(status.st_mtim),
      .stx_rdev_major = major_of(status.st_rdev),
      .stx_rdev_minor = minor_of(status.st_rdev),
      .stx_dev_major = major_of(status.st_dev),
      .stx_dev_minor = minor_of(status.st_dev),
  };
  return 0;
}

/* The path's own files count as lying where it started. */
static long describe_file_system(const struct Node *node, struct statfs *status) {
  const struct Node *on_host = node->host_path.text ? node : start_directory();
  return host_file_system(on_host->host_path.text, status);
}

long __klee_sys_statfs(const char *path, struct statfs *status) {
  struct Node *node;
  TRY(find_node(AT_FDCWD, path, 0, &node));
  return describe_file_system(node, status);
}

long __klee_sys_fstatfs(int descriptor, struct statfs *status) {
  struct File *file = file_or_path_of(descriptor);
  return file ? describe_file_system(file->node, status) : -EBADF;
}

long __klee_sys_faccessat2(int base, const char *path, int wanted, int flags) {
  if ((wanted & ~(R_OK | W_OK | X_OK)) | (flags & ~(FINDING_FLAGS | AT_EACCESS)))
    return -EINVAL;
  struct Node *node;
  TRY(find_node(base, path, flags, &node));
  return is_permitted(node, wanted) ? 0 : -EACCES;
}

long __klee_sys_faccessat(int base, const char *path, int wanted) {
  return __klee_sys_faccessat2(base, path, wanted, 0);
}

long __klee_sys_access(const char *path, int wanted) {
  return __klee_sys_faccessat2(AT_FDCWD, path, wanted, 0);
}

long __klee_sys_readlinkat(int base, const char *path, char *buffer, long size) {
  if (size <= 0)
    return -EINVAL;
  struct Place place;
  TRY(find_place(base, path, KEEP_LAST_LINK, &place));
  if (!place.node)
    return -ENOENT;
  if (place.ends_with_slash) {
    TRY(find_node(base, path, 0, &place.node));
    return -EINVAL;
  }
  if (place.entry) {
    settle_link(place.entry);
    place.node = place.entry->node;
  }
  if (!place.node->target.text)
    return -EINVAL;
  size = smaller(size, name_length(place.node->target));
  memcpy(buffer, place.node->target.text, size);
  return size;
}

long __klee_sys_readlink(const char *path, char *buffer, long size) {
  return __klee_sys_readlinkat(AT_FDCWD, path, buffer, size);
}
