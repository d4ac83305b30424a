// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// The errors and side effects that the manual pages give for unusual requests.
#include "inputs/check.h"
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/xattr.h>

enum { UNKNOWN_FLAG = 1 << 20 };
static char bytes[8];
static int ends[2];

static void open_files(void) {
  int neither = open("file", O_ACCMODE);
  FAILS(read(neither, bytes, 1), EBADF);
  FAILS(write(neither, bytes, 1), EBADF);
  int place = open("file", O_PATH | O_RDWR | O_APPEND);
  assert(fcntl(place, F_GETFL) == O_PATH);
  FAILS(fcntl(place, F_SETFL, 0), EBADF);

  static char path[PATH_MAX + 1];
  OK(access(memset(path, '/', PATH_MAX - 1), F_OK));
  FAILS(access(memset(path, '/', PATH_MAX), F_OK), ENAMETOOLONG);
  FAILS(symlink(path, "link"), ENAMETOOLONG);
}

static void lock_files(void) {
  int first = open("file", O_RDONLY), second = open("file", O_RDONLY);
  OK(fcntl(first, F_SETLK, &(struct flock){F_RDLCK}));
  FAILS(fcntl(first, F_SETLK, &(struct flock){F_WRLCK}), EBADF);
  FAILS(fcntl(first, F_SETLK, &(struct flock){77}), EINVAL);

  OK(flock(first, LOCK_SH) | flock(second, LOCK_SH) | flock(second, LOCK_UN));
  OK(flock(first, LOCK_EX));
  FAILS(flock(second, LOCK_SH | LOCK_NB), EWOULDBLOCK);
  int copy = dup(first);
  OK(flock(copy, LOCK_EX | LOCK_NB) | close(first));
  FAILS(flock(second, LOCK_EX | LOCK_NB), EWOULDBLOCK);
  OK(close(copy));
  OK(flock(second, LOCK_EX | LOCK_NB));
}

static void change_status(void) {
  struct stat status;
  FAILS(fstatat(AT_FDCWD, "file", &status, UNKNOWN_FLAG), EINVAL);
  FAILS(fchownat(AT_FDCWD, "file", -1, -1, UNKNOWN_FLAG), EINVAL);
  FAILS(utimensat(AT_FDCWD, "file", NULL, UNKNOWN_FLAG), EINVAL);
  FAILS(faccessat(AT_FDCWD, "file", F_OK, UNKNOWN_FLAG), EINVAL);
  OK(utimensat(AT_FDCWD, "absent", (struct timespec[]){{0, UTIME_OMIT}, {0, UTIME_OMIT}}, 0));
  FAILS(getxattr("absent", "user.a", bytes, 1), ENOENT);
  FAILS(flistxattr(-1, bytes, 1), EBADF);

  OK(chmod("file", 06754));
  OK(chown("file", -1, getgid()));
  assert(status_of("file").st_mode == (S_IFREG | 0754));
  OK(mkdir("shared", 0700));
  OK(chmod("shared", 02700));
  OK(mkdir("shared/inner", 0700));
  assert(status_of("shared/inner").st_mode & S_ISGID);

  OK(utimensat(AT_FDCWD, "file", (struct timespec[]){{7}, {7}}, 0));
  assert(write(open("file", O_WRONLY), "", 0) == 0 && status_of("file").st_mtime == 7);
}

static void transfer(void) {
  int file = open("file", O_RDWR), null = open("/dev/null", O_RDWR), unread;
  FAILS(pread(ends[0], bytes, 1, -1), EINVAL);
  FAILS(pread(ends[1], bytes, 1, 0), ESPIPE);
  FAILS(truncate("absent", -1), EINVAL);
  FAILS(fallocate(ends[1], 0, 0, 1), ESPIPE);
  FAILS(fallocate(null, 0, 0, 1), ENODEV);
  assert(posix_fadvise(ends[0], 0, 0, POSIX_FADV_NORMAL) == ESPIPE);
  assert(posix_fadvise(file, 0, 0, 77) == EINVAL);
  FAILS(copy_file_range(file, NULL, open("file", O_WRONLY | O_APPEND), NULL, 1, 0), EBADF);
  FAILS(copy_file_range(open(".", O_RDONLY), NULL, file, NULL, 1, 0), EISDIR);
  FAILS(copy_file_range(file, &(loff_t){0}, file, &(loff_t){1}, 2, 0), EINVAL);
  assert(write(null, "ab", 2) == 2 && lseek(null, 5, SEEK_CUR) == 0);
  FAILS(ioctl(null, FIONREAD, &unread), ENOTTY);
  FAILS(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, null, &(struct epoll_event){EPOLLIN}), EPERM);
  FAILS(getrandom(bytes, 1, UNKNOWN_FLAG), EINVAL);

  // A FIFO hangs up only on a reader that has seen a writer.
  OK(mkfifo("fifo", 0600));
  struct pollfd reader = {open("fifo", O_RDONLY | O_NONBLOCK), POLLIN};
  assert(poll(&reader, 1, 0) == 0);
  OK(close(open("fifo", O_WRONLY)));
  assert(poll(&reader, 1, 0) == 1 && reader.revents == POLLHUP);
}

static void map_files(void) {
  char *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open("file", O_RDONLY), 0);
  FAILS(mprotect(page, 4096, PROT_READ | PROT_WRITE), EACCES);
  FAILS(msync(page, 4096, MS_SYNC | MS_ASYNC), EINVAL);
  FAILS(mmap(page, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
  char *two = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);
  OK(munmap(two, 4096));
  assert(mmap(two, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED_NOREPLACE, -1, 0) == two);
}

static void change_process(void) {
  FAILS(setuid(-1), EINVAL);
  OK(setpgid(0, 0));
  assert(getpgrp() == getpid() && getpgid(0) == getpid());
  OK(kill(-getpid(), 0));
  FAILS(setsid(), EPERM);
}

int main(void) {
  put("file", "text");
  OK(pipe(ends));
  open_files();
  lock_files();
  change_status();
  transfer();
  map_files();
  change_process();
}
