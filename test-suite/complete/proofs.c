/* The driver of `klee-dev complete --proofs`, for the engine or, with NATIVE, for the host. */
#include "proofs.h"

#include <stdio.h>
#include <string.h>

#ifdef NATIVE
#include <setjmp.h>

/* Takes a subject's source file, and inputs in hexadecimal. Prints the marks and the kinds of fault
 * of all inputs of 16 bits together, and then a line for each given input. */

enum { DIV = 1, PTR = 2, ASSERT = 4 };

static jmp_buf end_of_run;
static uint8_t bytes[4096];
static size_t length, used;
static uint64_t marks;
static unsigned faults;

uint8_t input(void) { return used < length ? bytes[used++] : 0; }
void reach(int mark) { marks |= (uint64_t)1 << mark; }

static void fault_unless(int condition, unsigned kind) {
  if (!condition) faults |= kind, longjmp(end_of_run, 1);
}

uint32_t divide(uint32_t dividend, uint32_t divisor) {
  return fault_unless(divisor != 0, DIV), dividend / divisor;
}

void store(uint8_t *block, uint32_t index, uint32_t size, uint8_t value) {
  fault_unless(index < size, PTR), block[index] = value;
}

void require(int condition) { fault_unless(condition, ASSERT); }

static struct {
  const char *source;
  int bits;
  void (*subject)(void);
} offered[256], *next_offer = offered;

void offer(const char *source, int bits, void (*subject)(void)) {
  next_offer->source = source, next_offer->bits = bits, next_offer++->subject = subject;
}

static void run(void (*subject)(void)) {
  used = 0;
  if (!setjmp(end_of_run)) subject();
}

static void report(void) {
  printf("%llu %u\n", (unsigned long long)marks, faults);
  marks = faults = 0;
}

int main(int count, char **arguments) {
  __typeof__(next_offer) chosen = offered;
  while (chosen < next_offer && (count < 2 || strcmp(chosen->source, arguments[1]) != 0)) chosen++;
  if (chosen == next_offer) return fputs("name the source file of one subject\n", stderr), 1;
  for (unsigned all = 0; all < 1u << 16; all++) {
    for (length = 0; length * chosen->bits < 16; length++)
      bytes[length] = all >> length * chosen->bits & ((1 << chosen->bits) - 1);
    run(chosen->subject);
  }
  report();
  for (int given = 2; given < count; given++) {
    const char *digits = arguments[given];
    for (length = 0; length < sizeof bytes && sscanf(digits + 2 * length, "%2hhx", bytes + length) == 1;)
      length++;
    run(chosen->subject);
    report();
  }
}

#else
#include <assert.h>
#include <klee/klee.h>

uint8_t input(void) {
  uint8_t byte;
  klee_make_symbolic(&byte, 1, "input");
  return byte;
}

/* Each mark has a branch of its own here, even if an optimiser has made one call of several. */
#define ONE(mark) case mark: break;
#define FOUR(first) ONE(first) ONE(first + 1) ONE(first + 2) ONE(first + 3)
#define SIXTEEN(first) FOUR(first) FOUR(first + 4) FOUR(first + 8) FOUR(first + 12)

void reach(int mark) {
  switch (mark) { SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48) }
}

uint32_t divide(uint32_t dividend, uint32_t divisor) { return dividend / divisor; }
void store(uint8_t *block, uint32_t index, uint32_t size, uint8_t value) { block[index] = value; }
void require(int condition) { assert(condition); }
#endif
