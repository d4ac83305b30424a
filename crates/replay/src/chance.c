/* Preloaded into a replayed program to give it the readings of --sym-clock and the bytes of
 * --sym-random. Each comes from a file whose descriptor is named in the environment. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* The C library's own function. It is looked up once, since `dlsym` may call a sanitizer's
 * allocator, which calls `syscall`. */
#define NEXT(name)                                                                                 \
  ({                                                                                               \
    static __typeof__(&name) found;                                                                \
    found ? found : (found = (__typeof__(&name))dlsym(RTLD_NEXT, #name));                          \
  })

enum { SECOND = 1000000000, LONGEST_ENTROPY = 256 };

struct __attribute__((packed)) Reading {
  uint64_t seconds;
  uint32_t nanoseconds;
};

static int readings = -1, random_bytes = -1;

static int descriptor_in(const char *variable) {
  const char *number = getenv(variable);
  return number ? atoi(number) : -1;
}

__attribute__((constructor)) static void find_inputs(void) {
  readings = descriptor_in("KLEE_REPLAY_CLOCK");
  random_bytes = descriptor_in("KLEE_REPLAY_RANDOM");
}

/* The clock */

static bool is_played(clockid_t clock) {
  return readings >= 0 && clock >= 0 && clock <= CLOCK_TAI && clock != CLOCK_PROCESS_CPUTIME_ID &&
         clock != CLOCK_THREAD_CPUTIME_ID;
}

static int64_t real_nanoseconds(void) {
  struct timespec now;
  NEXT(clock_gettime)(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

/* Once the test's readings are used up, the clock runs on from the last. */
static struct Reading next_reading(void) {
  static struct Reading last;
  static int64_t last_read_at;
  if (read(readings, &last, sizeof last) == sizeof last)
    last_read_at = real_nanoseconds();
  else if (last_read_at) {
    int64_t nanoseconds = last.nanoseconds + real_nanoseconds() - last_read_at;
    return (struct Reading){last.seconds + nanoseconds / SECOND, nanoseconds % SECOND};
  }
  return (struct Reading){last.seconds, last.nanoseconds % SECOND};
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!is_played(clock))
    return NEXT(clock_gettime)(clock, time);
  struct Reading now = next_reading();
  *time = (struct timespec){now.seconds, now.nanoseconds};
  return 0;
}

int timespec_get(struct timespec *time, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

int gettimeofday(struct timeval *time, void *zone) {
  if (readings < 0)
    return NEXT(gettimeofday)(time, zone);
  struct Reading now = next_reading();
  *time = (struct timeval){now.seconds, now.nanoseconds / 1000};
  return 0;
}

time_t time(time_t *seconds) {
  time_t now = readings < 0 ? NEXT(time)(NULL) : (time_t)next_reading().seconds;
  if (seconds)
    *seconds = now;
  return now;
}

#ifdef __i386__
/* A program that is built with _TIME_BITS=64 calls these. Both parts of its times have 64 bits. */
int __clock_gettime64(clockid_t clock, int64_t time[2]) {
  struct timespec narrow;
  int result = clock_gettime(clock, &narrow);
  time[0] = (uint32_t)narrow.tv_sec;
  time[1] = narrow.tv_nsec;
  return result;
}

int __timespec_get64(int64_t time[2], int base) {
  return base == TIME_UTC && __clock_gettime64(CLOCK_REALTIME, time) == 0 ? base : 0;
}

int __gettimeofday64(int64_t time[2], void *zone) {
  (void)zone;
  int result = __clock_gettime64(CLOCK_REALTIME, time);
  time[1] /= 1000;
  return result;
}

int64_t __time64(int64_t *seconds) {
  int64_t now = (uint32_t)time(NULL);
  if (seconds)
    *seconds = now;
  return now;
}
#endif

/* Random bytes */

ssize_t getrandom(void *buffer, size_t count, unsigned flags) {
  if (random_bytes < 0 || flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
    return NEXT(getrandom)(buffer, count, flags);
  long taken = read(random_bytes, buffer, count);
  return taken > 0 ? taken : NEXT(getrandom)(buffer, count, flags);
}

int getentropy(void *buffer, size_t count) {
  if (random_bytes < 0 || count > LONGEST_ENTROPY)
    return NEXT(getentropy)(buffer, count);
  return getrandom(buffer, count, 0) == (ssize_t)count ? 0 : -1;
}

/* These use the bytes as those of runtime/musl/glibc do. */
void arc4random_buf(void *buffer, size_t count) {
  if (getrandom(buffer, count, 0) != (ssize_t)count)
    abort();
}

uint32_t arc4random(void) {
  uint32_t value;
  arc4random_buf(&value, sizeof value);
  return value;
}

uint32_t arc4random_uniform(uint32_t bound) { return (uint64_t)arc4random() * bound >> 32; }

long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  long words[6];
  for (int index = 0; index < 6; index++)
    words[index] = va_arg(list, long);
  va_end(list);
  if (number == SYS_getrandom && random_bytes >= 0)
    return getrandom((void *)words[0], words[1], words[2]);
  if (number == SYS_clock_gettime && is_played(words[0]))
    return clock_gettime(words[0], (struct timespec *)words[1]);
  if (number == SYS_gettimeofday && readings >= 0 && words[0])
    return gettimeofday((struct timeval *)words[0], NULL);
  if (number == SYS_time && readings >= 0)
    return time((time_t *)words[0]);
  return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static bool is_random_device(const char *path) {
  return random_bytes >= 0 && path &&
         (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0);
}

/* A duplicate shares its position with `getrandom` and with every other one. */
static int open_device(int flags) {
  return fcntl(random_bytes, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
}

static int open_file(int base, const char *path, int flags, va_list rest) {
  bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
  mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  if (is_random_device(path) && (flags & O_ACCMODE) == O_RDONLY)
    return open_device(flags);
  return NEXT(openat)(base, path, flags, mode);
}

#define OPEN(name, base, more_flags, ...)                                                          \
  int name(__VA_ARGS__, int flags, ...) {                                                          \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    int descriptor = open_file(base, path, flags | more_flags, rest);                              \
    va_end(rest);                                                                                  \
    return descriptor;                                                                             \
  }

OPEN(open, AT_FDCWD, 0, const char *path)
OPEN(open64, AT_FDCWD, O_LARGEFILE, const char *path)
OPEN(__open_2, AT_FDCWD, 0, const char *path)
OPEN(__open64_2, AT_FDCWD, O_LARGEFILE, const char *path)
OPEN(openat, base, 0, int base, const char *path)
OPEN(openat64, base, O_LARGEFILE, int base, const char *path)

#define FOPEN(name)                                                                                \
  FILE *name(const char *path, const char *mode) {                                                 \
    if (is_random_device(path) && mode[0] == 'r' && !strchr(mode, '+'))                            \
      return fdopen(open_device(0), "r");                                                          \
    return NEXT(name)(path, mode);                                                                 \
  }

FOPEN(fopen)
FOPEN(fopen64)
