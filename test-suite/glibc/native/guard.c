/* Linked into the native drivers. glibc's matcher recurses without end on some back references, such
 * as that of (b|)\1{0,2}*. Such a case is marked, so that `compare` skips it, and the driver goes on. */
#define _GNU_SOURCE
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf escape;
static volatile sig_atomic_t is_matching;
/* The expression that glibc crashed on. It is still locked, so nothing more can be done with it. */
static const regex_t *broken;

static void recover(int number) {
  if (is_matching)
    siglongjmp(escape, 1);
  signal(number, SIG_DFL);
}

__attribute__((constructor)) static void start(void) {
  static char stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  struct sigaction action = {.sa_handler = recover, .sa_flags = SA_ONSTACK | SA_NODEFER};
  sigaction(SIGSEGV, &action, NULL);
}

#define GUARD(name, failure, parameters, ...)                                                      \
  int __real_##name parameters;                                                                    \
  int __wrap_##name parameters {                                                                   \
    if (regex != broken && !sigsetjmp(escape, 0)) {                                                \
      is_matching = 1;                                                                             \
      int result = __real_##name(regex, __VA_ARGS__);                                              \
      is_matching = 0;                                                                             \
      return result;                                                                               \
    }                                                                                              \
    is_matching = 0;                                                                               \
    broken = regex;                                                                                \
    printf("GLIBC CRASHED ");                                                                      \
    return failure;                                                                                \
  }

GUARD(regexec, REG_NOMATCH,
      (regex_t *regex, const char *text, size_t count, regmatch_t *groups, int options),
      text, count, groups, options)
GUARD(re_match, -1, (regex_t *regex, const char *text, int length, int start, void *registers),
      text, length, start, registers)
GUARD(re_search, -1,
      (regex_t *regex, const char *text, int length, int start, int range, void *registers),
      text, length, start, range, registers)

void __real_regfree(regex_t *regex);

void __wrap_regfree(regex_t *regex) {
  if (regex != broken)
    __real_regfree(regex);
  broken = NULL;
}
