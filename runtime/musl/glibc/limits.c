/* sysconf and its kin. What the POSIX model does not know is the host's (see host_texts.c). */
#include "approximate.h"
#include "host_texts.h"
#include "libc/characters.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

long __musl_sysconf(int name);
size_t strlcpy(char *to, const char *from, size_t size);

enum { NO_SUCH_NAME = -2 };

static long resource_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) || limit.rlim_cur > LONG_MAX ? -1 : (long)limit.rlim_cur;
}

static bool depends_on_word_size(int name) {
  return name == _SC_LONG_BIT || name == _SC_ULONG_MAX ||
         IS_BETWEEN(name, _SC_XBS5_ILP32_OFF32, _SC_XBS5_LPBIG_OFFBIG) ||
         IS_BETWEEN(name, _SC_V6_ILP32_OFF32, _SC_V6_LPBIG_OFFBIG) ||
         IS_BETWEEN(name, _SC_V7_ILP32_OFF32, _SC_V7_LPBIG_OFFBIG);
}

long sysconf(int name) {
  static const long long limits[] = {SYSTEM_LIMITS};
  switch (name) {
  case _SC_CHILD_MAX:
  case _SC_NPROCESSORS_CONF:
  case _SC_NPROCESSORS_ONLN:
  case _SC_PHYS_PAGES:
  case _SC_AVPHYS_PAGES:
    return __musl_sysconf(name);
  case _SC_OPEN_MAX:
    return resource_limit(RLIMIT_NOFILE);
  case _SC_SIGQUEUE_MAX:
    return resource_limit(RLIMIT_SIGPENDING);
  case _SC_ARG_MAX:;
    unsigned long quarter = (unsigned long)resource_limit(RLIMIT_STACK) / 4;
    return quarter < 128 << 10 ? 128 << 10 : quarter > 6 << 20 ? 6 << 20 : quarter;
  case _SC_LEVEL1_DCACHE_LINESIZE:
    return 64;
  case _SC_MINSIGSTKSZ:
  case _SC_SIGSTKSZ:
    __klee_approximate("the size of a signal's stack, which depends on the processor");
    return name == _SC_SIGSTKSZ ? 65536 : 16384;
  }
  if ((unsigned)name >= sizeof limits / sizeof *limits || limits[name] == NO_SUCH_NAME) {
    errno = EINVAL;
    return -1;
  }
  if (IS_BETWEEN(name, _SC_LEVEL1_ICACHE_SIZE, _SC_LEVEL4_CACHE_LINESIZE))
    __klee_approximate("the sizes of the processor's caches");
  if (sizeof(long) == 4 && depends_on_word_size(name))
    __klee_approximate("the limits of sysconf that depend on the size of a word");
  return limits[name];
}

static long file_limit(int name) {
  switch (name) {
  case _PC_MAX_CANON:
  case _PC_MAX_INPUT:
  case _PC_NAME_MAX:
    return 255;
  case _PC_PATH_MAX:
  case _PC_PIPE_BUF:
    return 4096;
  case _PC_CHOWN_RESTRICTED:
  case _PC_NO_TRUNC:
    return 1;
  case _PC_VDISABLE:
    return 0;
  }
  if ((unsigned)name > _PC_2_SYMLINKS) {
    errno = EINVAL;
    return -1;
  }
  __klee_approximate("the limits of pathconf that depend on the file system");
  return name == _PC_LINK_MAX ? 127 : name == _PC_FILESIZEBITS ? 64 : -1;
}

static bool needs_file(int name) { return name == _PC_NAME_MAX || name == _PC_CHOWN_RESTRICTED; }

long pathconf(const char *path, int name) {
  if (!*path) {
    errno = ENOENT;
    return -1;
  }
  return needs_file(name) && stat(path, &(struct stat){0}) ? -1 : file_limit(name);
}

long fpathconf(int file, int name) {
  if (file < 0) {
    errno = EBADF;
    return -1;
  }
  return needs_file(name) && fstat(file, &(struct stat){0}) ? -1 : file_limit(name);
}

size_t confstr(int name, char *buffer, size_t size) {
  if (name != _CS_PATH) {
    __klee_approximate("confstr of other names than _CS_PATH");
    errno = EINVAL;
    return 0;
  }
  return strlcpy(buffer, "/bin:/usr/bin", buffer ? size : 0) + 1;
}
