/* Runs the subject in the engine. Its faults are real, and the engine has to notice them. */
#include "subject.h"

#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>

uint32_t trace;

/* Under --optimize the engine's optimiser sees these too. */
#pragma clang optimize off
uint32_t divide(int line, uint32_t dividend, uint32_t divisor) { return dividend / divisor; }
uint32_t shift(int line, uint32_t value, uint32_t distance) { return value << distance; }
uint8_t load(int line, const uint8_t *block, int32_t index, int32_t live_size) { return block[index]; }
void store(int line, uint8_t *block, int32_t index, int32_t live_size) { block[index] = 1; }
void require(int line, int condition) { assert(condition); }

static volatile uint32_t revealed;

static void reveal(uint32_t bit) { revealed |= bit; }
#pragma clang optimize on

int main(void) {
  uint8_t input[2] = {0};
  klee_make_symbolic(input, input_size, "input");
  uint32_t result = entry(input[0], input[1]);
  /* Where branches were folded or merged, one path has several traces. This parts them again. */
  for (uint32_t bit = 1; bit; bit <<= 1)
    if (trace & bit)
      reveal(bit);
  printf("exit %u %u\n", revealed, result);
  return 0;
}
