/* The functions that a Test-Comp task leaves undefined, for the engine or, with KLEE_NATIVE, for a
 * native replay. Each input is named after its C type, which is how its value is later printed. */
#include <klee/klee.h>

#define WEAK __attribute__((weak))

/* What a shell reports for a process that aborted. */
enum { ABORTED = 134 };

#define NONDET(suffix, type)                                                                       \
  WEAK type __VERIFIER_nondet_##suffix(void) {                                                     \
    type value;                                                                                    \
    klee_make_symbolic(&value, sizeof value, #type);                                               \
    return value;                                                                                  \
  }

NONDET(char, char)
NONDET(schar, signed char)
NONDET(s8, signed char)
NONDET(uchar, unsigned char)
NONDET(unsigned_char, unsigned char)
NONDET(u8, unsigned char)
NONDET(short, short)
NONDET(s16, short)
NONDET(ushort, unsigned short)
NONDET(unsigned_short, unsigned short)
NONDET(u16, unsigned short)
NONDET(int, int)
NONDET(s32, int)
NONDET(uint, unsigned int)
NONDET(unsigned, unsigned int)
NONDET(unsigned_int, unsigned int)
NONDET(u32, unsigned int)
NONDET(long, long)
NONDET(ulong, unsigned long)
NONDET(unsigned_long, unsigned long)
NONDET(size_t, unsigned long)
NONDET(pthread_t, unsigned long)
NONDET(longlong, long long)
NONDET(loff_t, long long)
NONDET(s64, long long)
NONDET(ulonglong, unsigned long long)
NONDET(sector_t, unsigned long long)
NONDET(u64, unsigned long long)
NONDET(pointer, void *)
NONDET(pchar, char *)
NONDET(charp, char *)
NONDET(const_char_pointer, const char *)
#ifdef __SIZEOF_INT128__
NONDET(int128, __int128)
NONDET(uint128, unsigned __int128)
#endif

/* A test suite's format keeps nothing of a NaN but its sign, so a test avoids other NaNs if it can. */
#define NONDET_FLOAT(type, bits_type, infinity, usual_nan)                                         \
  WEAK type __VERIFIER_nondet_##type(void) {                                                       \
    union {                                                                                        \
      type value;                                                                                  \
      bits_type bits;                                                                              \
    } input;                                                                                       \
    klee_make_symbolic(&input, sizeof input, #type);                                               \
    bits_type magnitude = input.bits << 1 >> 1;                                                    \
    klee_prefer_cex(&input, (magnitude <= infinity) | (magnitude == usual_nan));                   \
    return input.value;                                                                            \
  }

NONDET_FLOAT(float, unsigned, 0x7f800000, 0x7fc00000)
NONDET_FLOAT(double, unsigned long long, 0x7ffull << 52, 0xfffull << 51)

WEAK _Bool __VERIFIER_nondet_bool(void) {
  unsigned char value;
  klee_make_symbolic(&value, sizeof value, "_Bool");
  klee_assume(value <= 1);
  return value;
}

WEAK _Bool __VERIFIER_nondet__Bool(void) { return __VERIFIER_nondet_bool(); }

WEAK void __VERIFIER_nondet_memory(void *start, size_t size) {
  for (size_t index = 0; index < size; index++)
    ((unsigned char *)start)[index] = __VERIFIER_nondet_uchar();
}

WEAK void __VERIFIER_assume(int condition) {
#if defined KLEE_NATIVE || defined KLEE_HAS_PROPERTY
  if (!condition) klee_silent_exit(0);
#else
  /* Tasks prune a branch with a condition that is plainly false, which is no mistake. */
  if (!klee_is_symbolic(condition) && !condition) klee_silent_exit(0);
  klee_assume(condition);
#endif
}

#define REACHED "reach_error() is called"

#ifdef KLEE_NATIVE
#include <stdio.h>
#include <stdlib.h>

/* These two end a task in order, so that gcov's counts are written. */
void abort(void) { exit(ABORTED); }

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
  abort();
}

WEAK void reach_error(void) { __assert_fail(REACHED, __FILE__, __LINE__, __func__); }
WEAK void __VERIFIER_error(void) { __assert_fail(REACHED, __FILE__, __LINE__, __func__); }

#ifdef KLEE_WATCH_CALLS
/* With -finstrument-functions, this notices the call whatever the task's own function does. */
void __cyg_profile_func_enter(void (*function)(void), void *caller) {
  (void)caller;
  if (function == reach_error || function == __VERIFIER_error)
    __assert_fail(REACHED, __FILE__, __LINE__, __func__);
}
#endif

#else
/* Tells klee which harness a linked module has. */
const char __klee_task_harness = 1;

_Noreturn void _Exit(int status);

/* Tasks abort to reject an input. */
void __klee_replaces_abort(void) { _Exit(ABORTED); }

#ifdef KLEE_HAS_PROPERTY
void __klee_replaces___assert_fail(void) { _Exit(ABORTED); }
#endif

#ifdef KLEE_COVER_BRANCHES
WEAK void reach_error(void) { _Exit(ABORTED); }
WEAK void __VERIFIER_error(void) { _Exit(ABORTED); }
#else
void __klee_replaces_reach_error(void) { klee_assert_fail(REACHED, "", 0, ""); }
void __klee_replaces___VERIFIER_error(void) { klee_assert_fail(REACHED, "", 0, ""); }
#endif
#endif
