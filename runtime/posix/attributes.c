/* Changing a file's mode, owner and times. */
#include "clock.h"
#include "tree.h"

#include <sys/time.h>

#define UNCHANGED_ID ((unsigned)-1)

static bool is_owned(const struct Node *node) { return node->status.st_uid == identity()->user; }

static long change_mode(struct Node *node, unsigned mode) {
  if (!is_owned(node))
    return -EPERM;
  node->status.st_mode = (node->status.st_mode & S_IFMT) | (mode & 07777);
  node->status.st_ctim = time_stamp();
  return 0;
}

long __klee_sys_fchmodat(int base, const char *path, unsigned mode) {
  struct Node *node;
  TRY(find_node(base, path, 0, &node));
  return change_mode(node, mode);
}

long __klee_sys_chmod(const char *path, unsigned mode) {
  return __klee_sys_fchmodat(AT_FDCWD, path, mode);
}

long __klee_sys_fchmod(int descriptor, unsigned mode) {
  struct File *file = file_of(descriptor);
  return file ? change_mode(file->node, mode) : -EBADF;
}

static long change_owner(struct Node *node, unsigned user, unsigned group) {
  struct stat *status = &node->status;
  bool is_allowed = ((user == UNCHANGED_ID) | (is_owned(node) & (user == status->st_uid))) &
                    ((group == UNCHANGED_ID) |
                     (is_owned(node) & ((group == status->st_gid) | is_in_group(group))));
  if (!is_allowed)
    return -EPERM;
  status->st_gid = choose(group == UNCHANGED_ID, status->st_gid, group);
  unsigned privileges = S_ISUID | choose(status->st_mode & S_IXGRP, S_ISGID, 0);
  status->st_mode &= ~choose(S_ISDIR(status->st_mode), 0, privileges);
  status->st_ctim = time_stamp();
  return 0;
}

long __klee_sys_fchownat(int base, const char *path, unsigned user, unsigned group, int flags) {
  if (flags & ~FINDING_FLAGS)
    return -EINVAL;
  struct Node *node;
  TRY(find_node(base, path, flags, &node));
  return change_owner(node, user, group);
}

long __klee_sys_chown(const char *path, unsigned user, unsigned group) {
  return __klee_sys_fchownat(AT_FDCWD, path, user, group, 0);
}

long __klee_sys_lchown(const char *path, unsigned user, unsigned group) {
  return __klee_sys_fchownat(AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW);
}

long __klee_sys_fchown(int descriptor, unsigned user, unsigned group) {
  struct File *file = file_of(descriptor);
  return file ? change_owner(file->node, user, group) : -EBADF;
}

static bool is_valid_time(struct timespec time) {
  return ((time.tv_nsec >= 0) & (time.tv_nsec < SECOND)) | (time.tv_nsec == UTIME_NOW) |
         (time.tv_nsec == UTIME_OMIT);
}

static void set_time(struct timespec *stamp, struct timespec time) {
  bool is_now = time.tv_nsec == UTIME_NOW, is_omitted = time.tv_nsec == UTIME_OMIT;
  struct timespec now = time_stamp();
  stamp->tv_sec = choose(is_omitted, stamp->tv_sec, choose(is_now, now.tv_sec, time.tv_sec));
  stamp->tv_nsec = choose(is_omitted, stamp->tv_nsec, choose(is_now, now.tv_nsec, time.tv_nsec));
}

long __klee_sys_utimensat(int base, const char *path, const struct timespec *times, int flags) {
  static const struct timespec both_now[] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
  if (!times)
    times = both_now;
  if ((times[0].tv_nsec == UTIME_OMIT) & (times[1].tv_nsec == UTIME_OMIT))
    return 0;
  if (!path && base == AT_FDCWD)
    return -EFAULT;
  if (flags & ~FINDING_FLAGS)
    return -EINVAL;
  struct Node *node;
  TRY(find_node(base, path, path ? flags : AT_EMPTY_PATH, &node));
  if (!(is_valid_time(times[0]) & is_valid_time(times[1])))
    return -EINVAL;
  if (!is_owned(node)) {
    if ((times[0].tv_nsec != UTIME_NOW) | (times[1].tv_nsec != UTIME_NOW))
      return -EPERM;
    if (!is_permitted(node, W_OK))
      return -EACCES;
  }
  set_time(&node->status.st_atim, times[0]);
  set_time(&node->status.st_mtim, times[1]);
  node->status.st_ctim = time_stamp();
  return 0;
}

long __klee_sys_futimesat(int base, const char *path, const struct timeval *times) {
  if (!times)
    return __klee_sys_utimensat(base, path, NULL, 0);
  struct timespec precise[2];
  for (int index = 0; index < 2; index++) {
    if ((unsigned long)times[index].tv_usec >= SECOND / 1000)
      return -EINVAL;
    precise[index] = (struct timespec){times[index].tv_sec, times[index].tv_usec * 1000};
  }
  return __klee_sys_utimensat(base, path, precise, 0);
}

long __klee_sys_utimes(const char *path, const struct timeval *times) {
  return __klee_sys_futimesat(AT_FDCWD, path, times);
}
