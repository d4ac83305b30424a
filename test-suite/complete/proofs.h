/* What a program of `klee-dev complete --proofs` has from its driver. */
#include <stdint.h>

void *malloc(__SIZE_TYPE__), free(void *);

/* The next byte of the input. */
uint8_t input(void);
/* Notes that the run has come to this mark, of up to 64. */
void reach(int mark);

/* The deliberate faults, compiled apart so that no optimiser can assume them away. */
uint32_t divide(uint32_t dividend, uint32_t divisor);
void store(uint8_t *block, uint32_t index, uint32_t size, uint8_t value);
void require(int condition);

#ifdef NATIVE
/* One native program holds many subjects. `bits` of each input byte matter. */
void offer(const char *source, int bits, void (*subject)(void));
#define EXPORT(bits) \
  __attribute__((constructor)) static void announce(void) { offer(__FILE__, bits, subject); }
#else
#define EXPORT(bits) \
  int main(void) { return subject(), 0; }
#endif
