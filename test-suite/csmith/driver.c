/* Gives a generated program its inputs and reports its checksum. Built with -DNATIVE for replay. */
#include "driver.h"

#include <inttypes.h>
#include <klee/klee.h>
#include <stdio.h>
#include <sys/time.h>

/* The order is that of `Mode` in tools/klee-dev/src/csmith. */
static enum { CONCRETE, PINNED, FREE } mode;
static uint64_t checksum;

/* Where a program has no inputs, --optimize would otherwise remove the forks. */
__attribute__((optnone, noinline)) void choose_mode(void) {
#ifdef NATIVE
  /* Some programs never end. Processor time does not depend on the machine's load. */
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
#endif
  unsigned char choice;
  klee_make_symbolic(&choice, sizeof choice, "mode");
  if (choice == CONCRETE)
    mode = CONCRETE;
  else if (choice == PINNED)
    mode = PINNED;
  else
    mode = FREE;
}

static uint64_t element(const void *array, size_t index, size_t unit) {
  switch (unit) {
  case 2: return ((const uint16_t *)array)[index];
  case 4: return ((const uint32_t *)array)[index];
  case 8: return ((const uint64_t *)array)[index];
  default: return ((const uint8_t *)array)[index];
  }
}

/* An equality would let the engine put the constant back. */
static void pin(void *variable, size_t size, size_t unit, const char *name) {
  size_t count = size / unit;
  uint64_t initial[count];
  for (size_t index = 0; index < count; index++) initial[index] = element(variable, index, unit);
  klee_make_symbolic(variable, size, name);
  for (size_t index = 0; index < count; index++) {
    klee_assume(element(variable, index, unit) >= initial[index]);
    klee_assume(element(variable, index, unit) <= initial[index]);
  }
}

void offer_input(volatile void *variable, size_t size, size_t unit, const char *name) {
  if (mode == PINNED) pin((void *)variable, size, unit, name);
  if (mode == FREE) klee_make_symbolic((void *)variable, size, name);
}

/* Each step is a bijection, so one wrong value always shows. */
void add_to_checksum(uint64_t value) { checksum = (checksum << 7 | checksum >> 57) + value; }

void report_checksum(void) {
#ifdef NATIVE
  printf("%" PRIu64 "\n", checksum);
#else
  uint64_t example = klee_get_value_i64(checksum), claim;
  if (mode == PINNED && checksum != example) klee_abort();
  klee_assume(checksum == example);
  klee_make_symbolic(&claim, sizeof claim, "checksum");
  klee_assume(claim == example);
#endif
}
