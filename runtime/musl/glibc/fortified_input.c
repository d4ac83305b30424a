/* What _FORTIFY_SOURCE makes of opening and reading files. */
#include "wrappers.h"
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

FORTIFIED(ssize_t, read, (int file, void *to, size_t count, size_t room), count, (file, to, count))
FORTIFIED(ssize_t, pread, (int file, void *to, size_t count, off_t offset, size_t room), count,
          (file, to, count, offset))
FORTIFIED(ssize_t, pread64, (int file, void *to, size_t count, off64_t offset, size_t room), count,
          (file, to, count, offset))
FORTIFIED(char *, fgets, (char *to, size_t room, int size, FILE *stream), size < 0 ? 0 : size,
          (to, size, stream))
FORTIFIED(size_t, fread, (void *to, size_t room, size_t size, size_t count, FILE *stream),
          size &&count > SIZE_MAX / size ? SIZE_MAX : size * count, (to, size, count, stream))

ALIAS(__fgets_unlocked_chk, __fgets_chk);
ALIAS(__fread_unlocked_chk, __fread_chk);

int __openat_2(int directory, const char *path, int flags) {
  if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)
    klee_report_error(__FILE__, __LINE__, "open creates a file without a mode", "abort.err");
  return openat(directory, path, flags);
}

int __open_2(const char *path, int flags) { return __openat_2(AT_FDCWD, path, flags); }

ALIAS(__open64_2, __open_2);
ALIAS(__openat64_2, __openat_2);
