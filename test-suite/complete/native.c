/* Runs the subject whose source file the argument names on every input, in little-endian order,
 * and prints a line for each: `exit TRACE RESULT`, or `KIND LINE -` for a fault. */
#include "subject.h"

#include <setjmp.h>
#include <stdio.h>

uint32_t trace;
static jmp_buf next_input;

static void fault_unless(int condition, const char *kind, int line) {
  if (!condition) {
    printf("%s %d -\n", kind, line);
    longjmp(next_input, 1);
  }
}

uint32_t divide(int line, uint32_t dividend, uint32_t divisor) {
  fault_unless(divisor != 0, "div", line);
  return dividend / divisor;
}

uint32_t shift(int line, uint32_t value, uint32_t distance) {
  fault_unless(distance < 32, "overshift", line);
  return value << distance;
}

uint8_t load(int line, const uint8_t *block, int32_t index, int32_t live_size) {
  fault_unless(index >= 0 && index < live_size, "ptr", line);
  return block[index];
}

void store(int line, uint8_t *block, int32_t index, int32_t live_size) {
  load(line, block, index, live_size);
  block[index] = 1;
}

void require(int line, int condition) { fault_unless(condition, "assert", line); }

void klee_open_merge(void) {}
void klee_close_merge(void) {}

static struct {
  const char *source;
  int input_size;
  Subject *subject;
} offered[256];
static size_t offers;

void offer(const char *source, int input_size, Subject *subject) {
  offered[offers].source = source;
  offered[offers].input_size = input_size;
  offered[offers++].subject = subject;
}

static void run(Subject *subject, uint32_t input) {
  trace = 0;
  if (!setjmp(next_input)) {
    uint32_t result = subject(input & 255, input >> 8);
    printf("exit %u %u\n", trace, result);
  }
}

int main(int count, char **arguments) {
  for (size_t n = 0; count == 2 && n < offers; n++) {
    if (strcmp(offered[n].source, arguments[1]) == 0) {
      for (uint32_t input = 0; input < 1u << 8 * offered[n].input_size; input++)
        run(offered[n].subject, input);
      return 0;
    }
  }
  fputs("name the source file of one subject\n", stderr);
  return 1;
}
