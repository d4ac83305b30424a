/* What the files of libkleeRuntest share. None of it is exported. */
#ifndef KLEE_RUNTEST_H
#define KLEE_RUNTEST_H

#include <klee/ADT/KTest.h>

#pragma GCC visibility push(hidden)

/* Reports that the test does not fit the program. Exits with status 1, unless
 * KLEE_RUN_TEST_ERRORS_NON_FATAL is set. */
__attribute__((format(printf, 1, 2))) void replay_error(const char *format, ...);

/* Returns how many objects at the start of `test` describe arguments and files. Those are
 * klee-replay's to use; the program's own objects follow them. */
unsigned count_posix_objects(const KTest *test);

#pragma GCC visibility pop

#endif
