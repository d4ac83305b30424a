/* What the C libraries ask of the engine beyond klee.h. */
#ifndef KLEE_LIBC_ENGINE_H
#define KLEE_LIBC_ENGINE_H

#include <klee/klee.h>
#include <stdbool.h>

/* How many bytes from `start`, at most `limit`, are certain to be initialised, accessible and
 * inside its object. Never forks or faults; with a symbolic argument it may answer 0. */
size_t __klee_readable_bytes(const void *start, size_t limit);

/* Ends the inputs for which any of the `count` bytes cannot be read, as AddressSanitizer does for
 * a function that may read them all. */
void __klee_require_readable(const void *start, size_t count);

/* Looks for leaks, and for a harness that exits. */
void __klee_check_exit(void);

/* These print on the engine's own standard output (1) or error (2) without forking. Only `count`
 * has to be concrete. */
void __klee_print(int output, const void *bytes, size_t count);
void __klee_print_slice(int output, const void *bytes, size_t count, size_t start, size_t length);
void __klee_print_repeated(int output, int byte, size_t times);

/* One conversion of a printf format. A negative precision stands for none. */
struct klee_field {
  int conversion, flags, width, precision;
};
enum {
  FIELD_LEFT = 1,
  FIELD_PLUS = 2,
  FIELD_SPACE = 4,
  FIELD_ALTERNATE = 8,
  FIELD_ZEROS = 16,
};

/* `value` points to a double (`size` 8) or a long double (`size` 10). */
void __klee_print_float(int output, const struct klee_field *field, const void *value, size_t size);

/* Stores the part of the text from `offset` on that fits, and returns the length of all of it.
 * Symbolic operands are fixed to one value, which the run's summary reports. */
size_t __klee_format_float(const struct klee_field *field, const void *value, size_t size,
                           size_t offset, char *buffer, size_t capacity);

/* Fixes a character of a float's text to one value, which the run's summary reports. */
int __klee_fix_digit(int character);

/* Whether the program reads the result of the library function that it is calling. */
int __klee_result_is_used(void);

/* Ends the path because it needs `feature`, which the run's summary reports. */
_Noreturn void __klee_unsupported(const char *feature);

static inline bool is_surely_zero(uintptr_t value) { return !klee_is_symbolic(value) && !value; }

/* The condition as a concrete value. The optimiser turns a plain `if` into a select where it can,
 * which is a bad bargain when that leaves a pointer or a loop bound symbolic. */
static inline bool fork_on(bool condition) {
  volatile bool holds = false;
  if (condition)
    holds = true;
  return holds;
}

/* Ends the path with a memory error. */
#define REPORT_OVERFLOW(message) klee_report_error(__FILE__, __LINE__, message, "ptr.err")

#define ALIAS(name, target)                                                                        \
  extern __typeof(target) name __attribute__((__weak__, __alias__(#target)))

#endif
