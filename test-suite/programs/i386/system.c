// paths: 1
// complete: yes
// cflags: -m32 -D_GNU_SOURCE
// each-cflags: | -D_FILE_OFFSET_BITS=64 | -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
// Files, directories, clocks and signals have the layouts of each of glibc's three interfaces.
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long long walked_bytes;

static int add_size(const char *path, const struct stat *status, int kind, struct FTW *place) {
  walked_bytes += kind == FTW_F ? status->st_size : 0;
  return 0;
}

static void check_files(void) {
  assert(mkdir("made", 0700) == 0);
  int file = open("made/file", O_RDWR | O_CREAT, 0600);
  assert(pwrite(file, "abc", 3, 4096) == 3 && lseek(file, -2, SEEK_END) == 4097);
  assert(*(char *)mmap(NULL, 3, PROT_READ, MAP_PRIVATE, file, 4096) == 'a');
  assert(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
  assert(futimens(file, (struct timespec[]){{.tv_sec = 5}, {.tv_sec = 7, .tv_nsec = 8}}) == 0);
  struct stat status;
  assert(fstat(file, &status) == 0 && status.st_size == 4099 && status.st_nlink == 1);
  assert(status.st_mode == (S_IFREG | 0600) && status.st_uid == geteuid());
  assert(status.st_atime == 5 && status.st_mtime == 7 && status.st_mtim.tv_nsec == 8);

  struct dirent **entries;
  assert(scandir("made", &entries, NULL, alphasort) == 3 && !strcmp(entries[2]->d_name, "file"));
  assert(entries[2]->d_type == DT_REG && entries[2]->d_ino == status.st_ino);
#ifndef _TIME_BITS
  assert(nftw("made", add_size, 4, 0) == 0 && walked_bytes == 4099);
#endif

  FILE *stream = fdopen(file, "r");
  assert(fseeko(stream, 4097, SEEK_SET) == 0 && getc_unlocked(stream) == 'b');
  assert(ftello(stream) == 4098);

  struct statvfs system;
  assert(stat("program.bc", &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 100);
  assert(statvfs("/proc", &system) == 0 && system.f_namemax == 255);
  struct rlimit limit;
  assert(getrlimit(RLIMIT_CPU, &limit) == 0 && limit.rlim_max == RLIM_INFINITY);
}

static void check_clocks(void) {
  struct timespec before, after;
  struct timeval now;
  assert(clock_gettime(CLOCK_MONOTONIC, &before) == 0);
  assert(nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL) == 0);
  assert(clock_gettime(CLOCK_MONOTONIC, &after) == 0);
  assert((after.tv_sec - before.tv_sec) * 1000000000LL + after.tv_nsec - before.tv_nsec >= 2000000);
  assert(gettimeofday(&now, NULL) == 0 && now.tv_sec > 1700000000 && time(NULL) >= now.tv_sec - 1);
  struct tm *date = gmtime(&(time_t){86400 * 365});
  assert(date->tm_year == 71 && timegm(date) == 86400 * 365);

  // Far more nanoseconds than a long holds.
  alarm(100);
  assert(alarm(0) == 100);
}

static volatile int caught;
static void note(int number) { caught = number; }

static void check_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGRTMIN + 3);
  signal(SIGRTMIN + 3, note);
  sigprocmask(SIG_BLOCK, &set, NULL);
  assert(syscall(SYS_kill, syscall(SYS_getpid), SIGRTMIN + 3) == 0 && !caught);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
  assert(caught == SIGRTMIN + 3);
}

int main(void) {
  check_files();
  check_clocks();
  check_signals();
}
