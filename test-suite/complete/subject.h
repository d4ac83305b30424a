/* What a generated program, the subject, has from its driver. */
#include <stdint.h>

/* A hash of the marks that the run has passed, which tells its outcome from others. */
extern uint32_t trace;

static inline int mark(uint32_t number) {
  trace = trace * 33 + number;
  return 1;
}

/* The deliberate faults. They are compiled apart from the subject, so that its optimiser cannot
 * assume them away. */
uint32_t divide(int line, uint32_t dividend, uint32_t divisor);
uint32_t shift(int line, uint32_t value, uint32_t distance);
uint8_t load(int line, const uint8_t *block, int32_t index, int32_t live_size);
void store(int line, uint8_t *block, int32_t index, int32_t live_size);
void require(int line, int condition);

void klee_open_merge(void);
void klee_close_merge(void);

extern const int input_size;
uint32_t subject(uint32_t x, uint32_t y);
