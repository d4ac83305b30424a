/* Included first by every file of the model: its headers, and ways to compute without forking.
 *
 * A branch on a symbolic value forks the path, so conditions that may be symbolic are joined with
 * & and |, and values are picked with choose(). */
#ifndef KLEE_POSIX_SUPPORT_H
#define KLEE_POSIX_SUPPORT_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <klee/klee.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "engine.h"
#include "model.h"

#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"

/* Keeps a name that several files share out of the analysed program's name space. */
#define SHARED(name) __asm__("__klee_posix_" #name)

/* A fork copies each variable, and exec resets it. The engine tells the exceptions by name: all
 * processes share a KERNEL variable, and a process keeps a LASTING one across exec. */
#define KERNEL(name) __asm__("__klee_kernel_" #name)
#define LASTING(name) __asm__("__klee_lasting_" #name)

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Returns from the calling function if the expression gives -errno. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    long long failure = (expression);                                                              \
    if (failure < 0)                                                                               \
      return failure;                                                                              \
  } while (0)

enum { PAGE_BYTES = 4096 };

static inline size_t whole_pages(size_t size) {
  return (size + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;
}

/* The bound of every call whose answer another process could change. */
#define NO_OTHER_PROCESS "the absence of other processes"

static inline long choose(bool condition, long if_true, long if_false) {
  return if_false ^ ((if_true ^ if_false) & -(long)condition);
}

/* The same for what has 64 bits on every architecture. */
static inline int64_t choose_wide(bool condition, int64_t if_true, int64_t if_false) {
  return if_false ^ ((if_true ^ if_false) & -(int64_t)condition);
}

static inline size_t smaller(size_t left, size_t right) {
  return choose(left < right, left, right);
}

static inline size_t larger(size_t left, size_t right) { return choose(left > right, left, right); }

/* How much of `size` lies past `offset`. */
static inline size_t remaining(size_t size, size_t offset) { return size - smaller(offset, size); }

static inline bool certainly(bool condition) { return !klee_is_symbolic(condition) && condition; }

/* The condition as a constant. The optimiser would turn a plain `if` into a symbolic choice. */
static inline bool fork_on(bool condition) {
  volatile bool holds = false;
  if (condition)
    holds = true;
  return holds;
}

/* Forks once for each value that is still possible, and returns it as a constant. */
static inline long each_value(long value) {
  while (klee_is_symbolic(value))
    if (value == klee_get_valuel(value))
      return klee_get_valuel(value);
  return value;
}

/* Zeroed memory that lasts as long as the path and never counts as the program's leak. */
void *keep(size_t size) SHARED(keep);

/* For a condition under which an ordinary use of a symbolic file fails, such as its being a
 * directory. True only if the program has already established it; otherwise the file is taken to
 * be ordinary, which is a loss or a bound. With --sym-file-errors it forks. */
bool is_unexpected(bool condition) SHARED(is_unexpected);
extern bool explores_file_errors KERNEL(explores_file_errors);
/* Whether one of KLEE's own options made a symbolic file. Those stand for files that fail too. */
extern bool promises_file_errors KERNEL(promises_file_errors);

/* The calls that --max-fail can fail, in the order of their objects. */
enum Fallible { FAIL_READ, FAIL_WRITE, FAIL_CLOSE, FAIL_FTRUNCATE, FAIL_GETCWD, FALLIBLE_COUNT };
struct Failures {
  int budget;
  int calls_made[FALLIBLE_COUNT];
  int *failing_call[FALLIBLE_COUNT];
};
extern struct Failures failures KERNEL(failures);
bool call_fails(enum Fallible call) SHARED(call_fails);

/* Cleared by exec, after which the arguments hold no --sym-* options. */
extern bool is_first_program LASTING(is_first_program);

struct Identity {
  unsigned user, group;
  unsigned other_groups[];
};
const struct Identity *identity(void) SHARED(identity);
bool is_in_group(unsigned group) SHARED(is_in_group);

#endif
