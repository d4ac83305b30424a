// For LD_PRELOAD: writes to files fail once the directory "run" takes DISK_KILOBYTES.
#define _GNU_SOURCE
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local long used;

static int add(const char *path, const struct stat *file, int kind) {
  if (kind == FTW_F) used += (file->st_size + 4095) / 4096 * 4;
  return 0;
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
  struct stat file;
  if (descriptor > 2 && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)) {
    used = count / 1024;
    ftw("run", add, 4);
    if (used >= atol(getenv("DISK_KILOBYTES"))) {
      errno = ENOSPC;
      return -1;
    }
  }
  return syscall(SYS_write, descriptor, bytes, count);
}
