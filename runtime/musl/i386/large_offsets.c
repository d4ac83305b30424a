/* What _FILE_OFFSET_BITS=64 makes of the calls that take an offset or a limit. */
#include "narrow.h"
#include "posix/syscalls.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

off64_t lseek64(int file, off64_t offset, int origin) {
  return lseek(file, narrow_offset(offset), origin);
}

int fseeko64(FILE *stream, off64_t offset, int origin) {
  return fseeko(stream, narrow_offset(offset), origin);
}

off64_t ftello64(FILE *stream) { return ftello(stream); }

ssize_t pread64(int file, void *buffer, size_t count, off64_t offset) {
  return pread(file, buffer, count, narrow_offset(offset));
}

ssize_t pwrite64(int file, const void *buffer, size_t count, off64_t offset) {
  return pwrite(file, buffer, count, narrow_offset(offset));
}

ssize_t preadv64(int file, const struct iovec *parts, int count, off64_t offset) {
  return preadv(file, parts, count, narrow_offset(offset));
}

ssize_t pwritev64(int file, const struct iovec *parts, int count, off64_t offset) {
  return pwritev(file, parts, count, narrow_offset(offset));
}

ssize_t preadv64v2(int file, const struct iovec *parts, int count, off64_t offset, int flags) {
  return preadv2(file, parts, count, narrow_offset(offset), flags);
}

ssize_t pwritev64v2(int file, const struct iovec *parts, int count, off64_t offset, int flags) {
  return pwritev2(file, parts, count, narrow_offset(offset), flags);
}

int truncate64(const char *path, off64_t size) { return truncate(path, narrow_offset(size)); }

int ftruncate64(int file, off64_t size) { return ftruncate(file, narrow_offset(size)); }

int fallocate64(int file, int mode, off64_t offset, off64_t length) {
  return fallocate(file, mode, narrow_offset(offset), narrow_offset(length));
}

int posix_fallocate64(int file, off64_t offset, off64_t length) {
  return posix_fallocate(file, narrow_offset(offset), narrow_offset(length));
}

/* Advice has no effect, wherever it applies. */
int posix_fadvise64(int file, off64_t, off64_t, int advice) {
  return posix_fadvise(file, 0, 0, advice);
}

int lockf64(int file, int command, off64_t size) {
  return lockf(file, command, narrow_offset(size));
}

void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset) {
  return mmap(address, size, protection, flags, file, narrow_offset(offset));
}

/* A position that a call advances, and that may be left out. */
#define NARROW_POSITION(wide) ((wide) ? &(off_t){narrow_offset(*(wide))} : NULL)

static void store_position(off64_t *wide, const off_t *position) {
  if (wide)
    *wide = *position;
}

ssize_t sendfile64(int target, int source, off64_t *wide, size_t count) {
  off_t *position = NARROW_POSITION(wide);
  ssize_t result = sendfile(target, source, position, count);
  store_position(wide, position);
  return result;
}

ssize_t copy_file_range(int source, off64_t *wide_from, int target, off64_t *wide_to, size_t count,
                        unsigned flags) {
  off_t *from = NARROW_POSITION(wide_from), *to = NARROW_POSITION(wide_to);
  long result = __klee_sys_copy_file_range(source, from, target, to, count, flags);
  store_position(wide_from, from);
  store_position(wide_to, to);
  if (fork_on(result >= 0))
    return result;
  errno = -result;
  return -1;
}

static rlim_t narrow_limit(rlim64_t limit) { return limit < RLIM_INFINITY ? limit : RLIM_INFINITY; }
static rlim64_t wide_limit(rlim_t limit) { return limit < RLIM_INFINITY ? limit : RLIM64_INFINITY; }

int prlimit64(pid_t process, __rlimit_resource_t resource, const struct rlimit64 *wanted,
              struct rlimit64 *old) {
  struct rlimit limit, previous;
  if (wanted)
    limit = (struct rlimit){narrow_limit(wanted->rlim_cur), narrow_limit(wanted->rlim_max)};
  if (prlimit(process, resource, wanted ? &limit : NULL, &previous))
    return -1;
  if (old)
    *old = (struct rlimit64){wide_limit(previous.rlim_cur), wide_limit(previous.rlim_max)};
  return 0;
}

int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *limit) {
  return prlimit64(0, resource, NULL, limit);
}

int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit) {
  return prlimit64(0, resource, limit, NULL);
}
