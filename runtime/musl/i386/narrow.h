/* Between glibc's 64-bit interfaces for i386 and the plain ones, which do the work. */
#ifndef KLEE_MUSL_NARROW_H
#define KLEE_MUSL_NARROW_H

#include "libc/engine.h"
#include <sys/stat.h>
#include <sys/types.h>

/* A value that does not fit ends the path, and the run's summary says why. */
static inline long narrow(long long value, const char *what) {
  if (value != (long)value)
    __klee_unsupported(what);
  return value;
}

static inline off_t narrow_offset(off64_t offset) {
  return narrow(offset, "file offsets beyond 2 GiB in 32-bit code");
}

#define DISTANT_TIMES "times outside the years 1901 to 2038 in 32-bit code"

static inline time_t narrow_time(long long seconds) { return narrow(seconds, DISTANT_TIMES); }

/* Initialises any of the wider forms of struct stat from the plain one. */
#define WIDE_STATUS(status)                                                                        \
  .st_dev = (status).st_dev, .st_ino = (status).st_ino, .st_mode = (status).st_mode,               \
  .st_nlink = (status).st_nlink, .st_uid = (status).st_uid, .st_gid = (status).st_gid,             \
  .st_rdev = (status).st_rdev, .st_size = (status).st_size, .st_blksize = (status).st_blksize,     \
  .st_blocks = (status).st_blocks, .st_atim = {(status).st_atim.tv_sec, (status).st_atim.tv_nsec}, \
  .st_mtim = {(status).st_mtim.tv_sec, (status).st_mtim.tv_nsec},                                  \
  .st_ctim = {(status).st_ctim.tv_sec, (status).st_ctim.tv_nsec}

/* Defines `name`, whose parameter `wide` gets the status that `call` puts into `status`. */
#define STATUS_CALL(name, parameters, call)                                                        \
  int name parameters {                                                                            \
    struct stat status;                                                                            \
    if (call)                                                                                      \
      return -1;                                                                                   \
    *wide = (__typeof(*wide)){WIDE_STATUS(status)};                                                \
    return 0;                                                                                      \
  }

#endif
