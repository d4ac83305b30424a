/* What _FILE_OFFSET_BITS=64 makes of the calls that describe a file or a file system. */
#include "narrow.h"
#include <ftw.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

STATUS_CALL(stat64, (const char *path, struct stat64 *wide), stat(path, &status))
STATUS_CALL(lstat64, (const char *path, struct stat64 *wide), lstat(path, &status))
STATUS_CALL(fstat64, (int file, struct stat64 *wide), fstat(file, &status))
STATUS_CALL(fstatat64, (int base, const char *path, struct stat64 *wide, int flags),
            fstatat(base, path, &status, flags))

#define SAME(member) .member = status.member
#define FILE_SYSTEM_CALL(name, type, Subject, ...)                                                 \
  int name##64(Subject subject, struct type##64 * wide) {                                          \
    struct type status;                                                                            \
    if (name(subject, &status))                                                                    \
      return -1;                                                                                   \
    *wide = (struct type##64){SAME(f_bsize), SAME(f_frsize), SAME(f_blocks),                       \
                              SAME(f_bfree), SAME(f_bavail), SAME(f_files),                        \
                              SAME(f_ffree), SAME(f_fsid),   __VA_ARGS__};                         \
    return 0;                                                                                      \
  }

FILE_SYSTEM_CALL(statfs, statfs, const char *, SAME(f_type), SAME(f_namelen), SAME(f_flags))
FILE_SYSTEM_CALL(fstatfs, statfs, int, SAME(f_type), SAME(f_namelen), SAME(f_flags))
FILE_SYSTEM_CALL(statvfs, statvfs, const char *, SAME(f_favail), SAME(f_namemax), SAME(f_flag))
FILE_SYSTEM_CALL(fstatvfs, statvfs, int, SAME(f_favail), SAME(f_namemax), SAME(f_flag))

static _Thread_local __nftw64_func_t wide_visitor;

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place) {
  return wide_visitor(path, &(struct stat64){WIDE_STATUS(*status)}, kind, place);
}

int nftw64(const char *path, __nftw64_func_t visitor, int descriptors, int flags) {
  /* A visitor may start a walk of its own. */
  __nftw64_func_t outer = wide_visitor;
  wide_visitor = visitor;
  int result = nftw(path, visit, descriptors, flags);
  wide_visitor = outer;
  return result;
}

static _Thread_local __ftw64_func_t plain_visitor;

static int visit_plainly(const char *path, const struct stat *status, int kind) {
  return plain_visitor(path, &(struct stat64){WIDE_STATUS(*status)}, kind);
}

int ftw64(const char *path, __ftw64_func_t visitor, int descriptors) {
  __ftw64_func_t outer = plain_visitor;
  plain_visitor = visitor;
  int result = ftw(path, visit_plainly, descriptors);
  plain_visitor = outer;
  return result;
}
