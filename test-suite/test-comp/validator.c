/* Gives a native build of a task the numbers in the file `values`, and exits with REACHED if it calls
 * reach_error. Every way to end goes through exit, so that gcov's counts are written. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { REACHED = 107 };

static FILE *values;

static void end(int signal_number) { exit(0); }

__attribute__((constructor)) static void start(void) {
  values = fopen("values", "r");
  int signals[] = {SIGALRM, SIGABRT, SIGSEGV, SIGFPE};
  for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) signal(signals[index], end);
  alarm(1);
}

/* The run ends where its test does. */
static const char *next_value(void) {
  static char text[64];
  if (fscanf(values, "%63s", text) != 1) exit(0);
  return text;
}

#define INTEGER(suffix, type) \
  __attribute__((weak)) type __VERIFIER_nondet_##suffix(void) { return (type)(unsigned long long)strtoull(next_value(), 0, 0); }
#define FLOAT(type) \
  __attribute__((weak)) type __VERIFIER_nondet_##type(void) { return sizeof(type) == sizeof(float) ? strtof(next_value(), 0) : strtod(next_value(), 0); }
#include "inputs.h"

__attribute__((weak)) void __VERIFIER_assume(int condition) {
  if (!condition) exit(0);
}

__attribute__((weak)) void reach_error(void) { exit(REACHED); }

void __cyg_profile_func_enter(void (*function)(void), void *caller) {
  if (function == reach_error) exit(REACHED);
}
