#include <stdint.h>
#include <string.h>

/* Always 0, since no square leaves 2 when divided by 3. A solver has to work that out each time. */
static uint64_t zero_from(uint32_t value) { return (uint64_t)value * value % 3 / 2; }

/* Whether eight bytes hold their own checksum. A fuzzer gets past this by copying the operand of the
 * comparison into the input. To a solver both operands depend on the input, in a term too large for it.
 * Only the stage `parity` gets past it, so the tests turn that off. */
static int has_checksum(const uint8_t *data) {
  uint64_t stored, state = 1;
  memcpy(&stored, data, sizeof stored);
  for (int round = 0; round < 400; round++) {
    state = (state + zero_from(state ^ stored)) * 0x9e3779b97f4a7c15u;
    state ^= state >> 29;
  }
  return stored * (1 + zero_from(state)) == state;
}
