/* Tells the objects of the POSIX model from the program's own, which may have the same names. */
#include "runtest.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* An object belongs to the model only if the test's arguments hold the option that creates it.
 * Older releases wrote '-' for '_' and added model_version to every test. */
static const struct {
  const char *name;
  const char *option;
} POSIX_OBJECTS[] = {
    {"n_args", "-*sym-args"},
    {"arg[0-9]*", "-*sym-arg*"},
    {"?[-_]data", "-*sym-files*"},
    {"?[-_]data[-_]stat", "-*sym-files*"},
    {"stdin", "-*sym-stdin*"},
    {"stdin[-_]stat", "-*sym-stdin*"},
    {"read_fail", "-*-fail"},
    {"write_fail", "-*-fail"},
    {"close_fail", "-*-fail"},
    {"ftruncate_fail", "-*-fail"},
    {"getcwd_fail", "-*-fail"},
    {"stdout", "-*sym-stdout"},
    {"stdout[-_]stat", "-*sym-stdout"},
    {"env[0-9]*", "-*sym-env"},
    {"socket[0-9]*", "-*sym-sockets*"},
    {"clock", "-*sym-clock"},
    {"random", "-*sym-random"},
    {"lengths", "-*sym-*-up-to"},
    {"cuts", "-*sym-short-reads"},
    {"model_version", "*"},
};

static unsigned count_arguments(const KTest *test, const char *pattern) {
  unsigned count = 0;
  for (unsigned index = 0; index < test->numArgs; index++)
    count += fnmatch(pattern, test->args[index], 0) == 0;
  return count;
}

static unsigned count_earlier_namesakes(const KTest *test, unsigned position) {
  unsigned count = 0;
  for (unsigned index = 0; index < position; index++)
    count += strcmp(test->objects[index].name, test->objects[position].name) == 0;
  return count;
}

static bool is_posix_object(const KTest *test, unsigned position) {
  const char *name = test->objects[position].name;
  for (size_t row = 0; row < sizeof POSIX_OBJECTS / sizeof *POSIX_OBJECTS; row++) {
    if (fnmatch(POSIX_OBJECTS[row].name, name, 0) != 0) continue;
    unsigned most = count_arguments(test, POSIX_OBJECTS[row].option);
    /* Only n_args comes once for each option; every other name comes once at most. */
    if (most > 1 && strcmp(name, "n_args") != 0) most = 1;
    return count_earlier_namesakes(test, position) < most;
  }
  return false;
}

unsigned count_posix_objects(const KTest *test) {
  unsigned count = 0;
  while (count < test->numObjects && is_posix_object(test, count)) count++;
  return count;
}
