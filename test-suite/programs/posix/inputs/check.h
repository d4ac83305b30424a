// For programs that check the model against Linux: each must pass in the engine and natively.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OK(call) assert((call) == 0)
#define FAILS(call, error) assert((errno = 0, (long)(call)) == -1 && errno == (error))

static inline void put(const char *path, const char *text) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  assert(write(file, text, strlen(text)) == (ssize_t)strlen(text));
  OK(close(file));
}

// Whether one read gives exactly the bytes of the literal.
#define READS(file, literal) reads(file, literal, sizeof(literal) - 1)
static inline int reads(int file, const char *expected, size_t size) {
  char bytes[64];
  return read(file, bytes, sizeof bytes) == (ssize_t)size && !memcmp(bytes, expected, size);
}

#define HOLDS(path, literal) holds(path, literal, sizeof(literal) - 1)
static inline int holds(const char *path, const char *expected, size_t size) {
  int file = open(path, O_RDONLY);
  int is_same = reads(file, expected, size);
  close(file);
  return is_same;
}

static inline struct stat status_of(const char *path) {
  struct stat status;
  OK(lstat(path, &status));
  return status;
}
