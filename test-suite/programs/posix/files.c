// klee: --posix-runtime
// args: --sym-arg 0
// paths: 1
// complete: yes
// Files are created, grown, cut and read at any position, and duplicates share their offset.
#include "inputs/check.h"
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

static void contents(void) {
  int file = open("data", O_RDWR | O_CREAT | O_EXCL, 0666);
  assert(file == 3 && status_of("data").st_mode == (S_IFREG | 0644));
  FAILS(open("data", O_RDWR | O_CREAT | O_EXCL, 0666), EEXIST);
  assert(write(file, "abc", 3) == 3 && pwrite(file, "z", 1, 5) == 1);
  assert(READS(file, "\0\0z") && READS(file, ""));
  OK(ftruncate(file, 2));
  OK(truncate("data", 4));
  assert(HOLDS("data", "ab\0\0") && lseek(file, 0, SEEK_CUR) == 6);
  FAILS(lseek(file, -5, SEEK_END), EINVAL);
  FAILS(lseek(file, 0, 99), EINVAL);
  FAILS(pread(file, &file, 1, -1), EINVAL);

  char first[1], second[9];
  OK(lseek(file, 0, SEEK_SET));
  assert(writev(file, (struct iovec[]){{"12", 2}, {"", 0}, {"345", 3}}, 3) == 5);
  assert(preadv(file, (struct iovec[]){{first, 1}, {second, 9}}, 2, 1) == 4);
  assert(first[0] == '2' && !memcmp(second, "345", 3));

  OK(ftruncate(file, 1L << 32));
  assert(pread(file, second, 9, (1L << 32) - 2) == 2 && second[1] == 0);
  OK(ftruncate(file, 1));
  OK(posix_fallocate(file, 0, 3));
  OK(unlink("data"));
  assert(pread(file, second, 9, 0) == 3 && !memcmp(second, "1\0\0", 3));
  OK(close(file));
  FAILS(close(file), EBADF);
}

static void descriptors(void) {
  put("text", "abcdef");
  int file = open("text", O_RDONLY | O_CLOEXEC), copy = dup(file);
  assert(lseek(copy, 4, SEEK_SET) == 4 && READS(file, "ef"));
  assert(fcntl(file, F_GETFD) == FD_CLOEXEC && fcntl(copy, F_GETFD) == 0);
  assert(dup2(file, 100) == 100 && fcntl(file, F_DUPFD, 100) == 101 && dup2(file, file) == file);
  FAILS(dup3(file, file, 0), EINVAL);
  FAILS(dup2(50, 51), EBADF);
  FAILS(write(file, "x", 1), EBADF);
  FAILS(ftruncate(file, 0), EINVAL);
  assert(!isatty(file) && errno == ENOTTY);
  assert(HOLDS("/dev/fd/100", "abcdef"));

  int appending = open("text", O_WRONLY | O_APPEND);
  FAILS(read(appending, &copy, 1), EBADF);
  assert(write(appending, "g", 1) == 1 && READS(101, "g"));
  assert((fcntl(appending, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND));

  int memory = memfd_create("copy", 0);
  assert(sendfile(memory, file, &(off_t){1}, 2) == 2 && !lseek(memory, 0, SEEK_SET));
  assert(READS(memory, "bc"));
}

static void attributes(void) {
  assert(umask(077) == 022);
  put("private", "x");
  assert(status_of("private").st_mode == (S_IFREG | 0600));
  OK(chmod("private", 0400));
  FAILS(open("private", O_WRONLY), EACCES);
  FAILS(access("private", X_OK), EACCES);
  OK(access("private", R_OK));
  OK(chown("private", getuid(), getgid()));
  OK(utimensat(AT_FDCWD, "private", (struct timespec[]){{5, 6}, {7, 8}}, 0));
  OK(utimensat(AT_FDCWD, "private", (struct timespec[]){{9, 0}, {0, UTIME_OMIT}}, 0));
  struct statx status;
  OK(statx(AT_FDCWD, "private", 0, STATX_BASIC_STATS, &status));
  assert(status.stx_atime.tv_sec == 9 && status.stx_mtime.tv_nsec == 8 && status.stx_size == 1);
  assert(status.stx_uid == geteuid() && status.stx_ino == status_of("private").st_ino);
}

static void devices_and_stdio(void) {
  char line[8] = "x";
  assert(HOLDS("/dev/null", "") && write(open("/dev/null", O_WRONLY | O_TRUNC), "ab", 2) == 2);
  assert(read(open("/dev/zero", O_RDONLY), line, 8) == 8 && line[0] == 0);
  assert(read(open("/dev/urandom", O_RDONLY), line, 8) == 8);
  FAILS(write(open("/dev/full", O_WRONLY), "a", 1), ENOSPC);
  FILE *stream = fopen("stream", "w+");
  fprintf(stream, "%d\nrest", 42);
  rewind(stream);
  assert(fgets(line, sizeof line, stream) && !strcmp(line, "42\n") && ftell(stream) == 3);
  OK(fclose(stream));
}

int main(void) {
  contents();
  descriptors();
  attributes();
  devices_and_stdio();
}
