/* Hands the objects of a test to the program, in the order in which the engine created them. */
#include "runtest.h"

#include <klee/klee.h>

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static KTest *test;
static unsigned next_object;

void replay_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("KLEE_RUN_TEST_ERROR: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  if (!getenv("KLEE_RUN_TEST_ERRORS_NON_FATAL")) exit(1);
  fputs("KLEE_RUN_TEST_ERROR: Forcing execution to continue\n", stderr);
}

static bool inputs_are_random(void) { return getenv("KLEE_RANDOM") != NULL; }

static void fill_randomly(unsigned char *bytes, size_t size) {
  for (size_t filled = 0; filled < size;) {
    ssize_t count = getrandom(bytes + filled, size - filled, 0);
    if (count >= 0) {
      filled += count;
    } else if (errno != EINTR) {
      replay_error("no random bytes: %s", strerror(errno));
      return;
    }
  }
}

static void load_test(const char *first_name) {
  char typed[PATH_MAX] = "";
  const char *path = getenv("KTEST_FILE");
  if (!path) {
    fputs("KLEE-RUNTIME: KTEST_FILE not set, please enter .ktest path: ", stdout);
    fflush(stdout);
    if (fgets(typed, sizeof typed, stdin)) typed[strcspn(typed, "\r\n")] = '\0';
    path = typed;
  }
  errno = 0;
  test = kTest_fromFile(path);
  if (!test) {
    fprintf(stderr, "KLEE-RUNTIME: unable to open .ktest file '%s': %s\n", path,
            errno ? strerror(errno) : "it is corrupt or not a test");
    exit(1);
  }
  next_object = count_posix_objects(test);
  /* The model's objects are still handed out to a program that asks for them by name. */
  bool own_object_fits = next_object < test->numObjects &&
                         strcmp(test->objects[next_object].name, first_name) == 0;
  if (next_object > 0 && !own_object_fits && strcmp(test->objects[0].name, first_name) == 0)
    next_object = 0;
}

static void fill_from_test(unsigned char *bytes, size_t size, const char *name) {
  if (!test) load_test(name);
  memset(bytes, 0, size);
  if (next_object == test->numObjects) {
    replay_error("out of inputs. Will use zero if continuing.");
    return;
  }
  const KTestObject *object = &test->objects[next_object++];
  if (strcmp(name, object->name) != 0)
    replay_error("object name mismatch. Requesting \"%s\" but returning \"%s\"", name,
                 object->name);
  if (size != object->numBytes)
    replay_error("object sizes differ. Expected %zu but got %u", size, object->numBytes);
  memcpy(bytes, object->bytes, size < object->numBytes ? size : object->numBytes);
}

static const char *stored_name(const char *name) { return name && *name ? name : "unnamed"; }

void klee_make_symbolic(void *address, size_t size, const char *name) {
  /* The engine's version leaves errno alone, so the replay has to. */
  int saved_errno = errno;
  if (inputs_are_random())
    fill_randomly(address, size);
  else
    fill_from_test(address, size, stored_name(name));
  errno = saved_errno;
}

int klee_int(const char *name) {
  int value;
  klee_make_symbolic(&value, sizeof value, name);
  return value;
}

int klee_range(int begin, int end, const char *name) {
  if (begin >= end) klee_report_error(__FILE__, __LINE__, "invalid range", "user");
  if (begin + 1 == end) return begin;
  int value = klee_int(name);
  if (inputs_are_random()) return (int)(begin + (unsigned)value % ((int64_t)end - begin));
  if (value < begin || value >= end)
    replay_error("invalid klee_range(%d,%d,%s) value, got: %d", begin, end, stored_name(name),
                 value);
  return value;
}

uintptr_t klee_choose(uintptr_t count) {
  uintptr_t value;
  klee_make_symbolic(&value, sizeof value, "klee_choose");
  if (inputs_are_random() && count > 0) return value % count;
  if (value >= count)
    replay_error("klee_choose failure. max = %" PRIuPTR ", got = %" PRIuPTR, count, value);
  return value;
}

void klee_assume(uintptr_t condition) {
  if (!condition) replay_error("invalid klee_assume");
}
