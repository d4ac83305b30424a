/* What _TIME_BITS=64 makes of the usual calls for clocks, calendars and file times. */
#include "narrow.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/time.h>
#include <time.h>

typedef long long time64;

struct timespec64 {
  time64 tv_sec;
  long tv_nsec, padding;
};

struct timeval64 {
  time64 tv_sec, tv_usec;
};

struct status64 {
  dev_t st_dev;
  ino64_t st_ino;
  mode_t st_mode;
  nlink_t st_nlink;
  uid_t st_uid;
  gid_t st_gid;
  dev_t st_rdev;
  off64_t st_size;
  blksize_t st_blksize;
  blkcnt64_t st_blocks;
  struct timespec64 st_atim, st_mtim, st_ctim;
};

STATUS_CALL(__stat64_time64, (const char *path, struct status64 *wide), stat(path, &status))
STATUS_CALL(__lstat64_time64, (const char *path, struct status64 *wide), lstat(path, &status))
STATUS_CALL(__fstat64_time64, (int file, struct status64 *wide), fstat(file, &status))
STATUS_CALL(__fstatat64_time64, (int base, const char *path, struct status64 *wide, int flags),
            fstatat(base, path, &status, flags))

static struct timespec narrow_span(struct timespec64 span) {
  return (struct timespec){narrow_time(span.tv_sec), span.tv_nsec};
}

static struct timespec64 wide_span(struct timespec span) {
  return (struct timespec64){span.tv_sec, span.tv_nsec};
}

time64 __time64(time64 *result) {
  time64 now = time(NULL);
  if (result)
    *result = now;
  return now;
}

int __gettimeofday64(struct timeval64 *wide, void *zone) {
  struct timeval now;
  int result = gettimeofday(&now, zone);
  if (wide)
    *wide = (struct timeval64){now.tv_sec, now.tv_usec};
  return result;
}

int __clock_gettime64(clockid_t clock, struct timespec64 *wide) {
  struct timespec now;
  if (clock_gettime(clock, &now))
    return -1;
  *wide = wide_span(now);
  return 0;
}

int __timespec_get64(struct timespec64 *wide, int base) {
  return base == TIME_UTC && !__clock_gettime64(CLOCK_REALTIME, wide) ? base : 0;
}

int __nanosleep64(const struct timespec64 *wide, struct timespec64 *wide_left) {
  struct timespec span = narrow_span(*wide), left = span;
  int result = nanosleep(&span, &left);
  if (result && wide_left)
    *wide_left = wide_span(left);
  return result;
}

#define NARROW_PAIR(wide)                                                                          \
  ((wide) ? (struct timespec[]){narrow_span((wide)[0]), narrow_span((wide)[1])} : NULL)

int __utimensat64(int base, const char *path, const struct timespec64 *times, int flags) {
  return utimensat(base, path, NARROW_PAIR(times), flags);
}

int __futimens64(int file, const struct timespec64 *times) {
  return futimens(file, NARROW_PAIR(times));
}

double __difftime64(time64 end, time64 start) { return (long double)end - start; }

static time64 to_seconds(time_t (*convert)(struct tm *), struct tm *date) {
  int previous = errno;
  errno = 0;
  time_t seconds = convert(date);
  if (errno == EOVERFLOW)
    __klee_unsupported(DISTANT_TIMES);
  errno = previous;
  return seconds;
}

time64 __mktime64(struct tm *date) { return to_seconds(mktime, date); }
time64 __timegm64(struct tm *date) { return to_seconds(timegm, date); }

#define CALENDAR_CALLS(Result, name)                                                               \
  Result __##name##64(const time64 *time) { return name(&(time_t){narrow_time(*time)}); }          \
                                                                                                   \
  Result __##name##64_r(const time64 *time, Result result) {                                       \
    return name##_r(&(time_t){narrow_time(*time)}, result);                                        \
  }

CALENDAR_CALLS(struct tm *, gmtime)
CALENDAR_CALLS(struct tm *, localtime)
CALENDAR_CALLS(char *, ctime)
