// complete-runs: 1 of 1
// Seeded random file operations on a few colliding names give the same results as on Linux.
// RUN: %clang %s -o a.bc && %cc %s -o native && mkdir empty && ktest-gen 40 --bout-file rounds
// RUN: klee-replay native rounds > expected
// RUN: %klee --posix-runtime --output-dir=out --run-in-dir=empty a.bc 40 > found
// RUN: diff expected found && test $(wc -l < found) = 4000
#include "inputs/check.h"
#include <dirent.h>
#include <stdio.h>

static unsigned long state;
static int files[3];

static int below(int limit) {
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return (state >> 33) % limit;
}

#define PICK(...) ((typeof((__VA_ARGS__) + 0)[]){__VA_ARGS__})[below(COUNT(__VA_ARGS__))]
#define COUNT(...) (sizeof((typeof((__VA_ARGS__) + 0)[]){__VA_ARGS__}) / sizeof((__VA_ARGS__) + 0))
#pragma clang diagnostic ignored "-Wunused-value"

// No name or link leads upwards, so every operation stays inside the round's directory.
static const char *any_name(void) {
  return PICK("a", "b", "c", "a", "b", "a/a", "a/b", "b/a", "a/a/a", "a/", "b/", "a/.", "./c", "");
}

static long describe(int result, const struct stat *status) {
  if (result < 0 || S_ISDIR(status->st_mode))
    return result < 0 ? -1 : (long)status->st_mode;
  return status->st_mode + 1000000 * status->st_nlink + 100000000 * status->st_size;
}

static long count_entries(const char *name) {
  DIR *directory = opendir(name);
  long count = 0;
  while (directory && readdir(directory))
    count++;
  return directory ? closedir(directory) + count : -1;
}

static long read_some(int file, int count) {
  char bytes[8];
  long result = read(file, bytes, count);
  for (int index = result; index > 0; index--)
    result = 131 * result + bytes[index - 1];
  return result;
}

static long reopen(int *file, const char *name) {
  int flags = PICK(O_RDONLY, O_WRONLY, O_RDWR);
  flags |= PICK(0, O_CREAT, O_CREAT, O_CREAT | O_EXCL, O_DIRECTORY);
  flags |= PICK(0, 0, O_TRUNC, O_APPEND, O_NOFOLLOW);
  close(*file);
  return *file = open(name, flags, 0666);
}

// With a final slash, which of two errors comes first depends on Linux's version.
static long move(const char *name, const char *other) {
  int result = rename(name, other);
  if (result && (errno == ENOTEMPTY || errno == EINVAL) &&
      (name[strlen(name) - 1] == '/' || other[strlen(other) - 1] == '/'))
    errno = ENOTDIR;
  return result;
}

static long operate(int operation, const char *name, const char *other, int *file, int amount) {
  struct stat status;
  char target[8];
  switch (operation) {
  case 0: case 1: return mkdir(name, 0777);
  case 2: return rmdir(name);
  case 3: return unlink(name);
  case 4: case 5: return move(name, other);
  case 6: return link(name, other);
  case 7: return symlink(other, name);
  case 8: return chmod(name, PICK(0700, 0700, 0700, 0500, 0600, 0300));
  case 9: return describe(stat(name, &status), &status);
  case 10: return describe(lstat(name, &status), &status);
  case 11: return describe(fstat(*file, &status), &status);
  case 12: return readlink(name, target, sizeof target);
  case 13: return truncate(name, amount);
  case 14: return ftruncate(*file, amount);
  case 15: return count_entries(name);
  case 16: return access(name, amount);
  case 17: case 18: return write(*file, "0123456", amount);
  case 19: return read_some(*file, amount);
  case 20: return lseek(*file, amount - 1, amount % 2 ? SEEK_SET : SEEK_CUR);
  default: return reopen(file, name);
  }
}

int main(int argc, char **argv) {
  int top = open(".", O_RDONLY);
  for (int round = 0; round < atoi(argv[1]); round++) {
    char directory[16];
    sprintf(directory, "%d", round);
    OK(fchdir(top) || mkdir(directory, 0777) || chdir(directory));
    for (int step = 0; step < 100; step++) {
      const char *name = any_name(), *other = any_name();
      int operation = below(24), *file = &files[below(3)], amount = below(8);
      if (*file == 0)
        *file = -1;
      long result = operate(operation, name, other, file, amount);
      printf("%d: %d '%s' '%s' gives %ld\n", round, operation, name, other,
             result < 0 ? -errno : result);
    }
  }
}
