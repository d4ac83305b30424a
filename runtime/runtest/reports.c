/* The functions of klee.h that print or end the program. */
#include <klee/klee.h>

#include <execinfo.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void klee_assert_fail(const char *expression, const char *file, unsigned line,
                      const char *function) {
  fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, expression);
  abort();
}

void klee_abort(void) { abort(); }

void klee_silent_exit(int status) { exit(status); }

void klee_report_error(const char *file, int line, const char *message, const char *suffix) {
  fprintf(stderr, "KLEE-RUNTIME: ERROR: %s:%d: %s (%s)\n", file, line, message, suffix);
  abort();
}

void klee_warning(const char *message) { fprintf(stderr, "KLEE-RUNTIME: WARNING: %s\n", message); }

void klee_warning_once(const char *message) {
  static bool warned;
  if (!warned) klee_warning(message);
  warned = true;
}

void klee_stack_trace(void) {
  void *frames[64];
  int count = backtrace(frames, sizeof frames / sizeof *frames);
  fflush(stdout);
  backtrace_symbols_fd(frames, count, STDOUT_FILENO);
}
