/* drand48 and its kin. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_FACTOR 0x5deece66d
enum { USUAL_ADDEND = 0xb };

static unsigned short own[3];
static uint64_t factor = USUAL_FACTOR, addend = USUAL_ADDEND;

static uint64_t joined(const unsigned short parts[3]) {
  return parts[0] | (uint64_t)parts[1] << 16 | (uint64_t)parts[2] << 32;
}

static uint64_t step(unsigned short state[3]) {
  uint64_t next = joined(state) * factor + addend;
  state[0] = next, state[1] = next >> 16, state[2] = next >> 32;
  return next & 0xffffffffffff;
}

double erand48(unsigned short state[3]) { return step(state) * 0x1p-48; }
long nrand48(unsigned short state[3]) { return step(state) >> 17; }
long jrand48(unsigned short state[3]) { return (int32_t)(step(state) >> 16); }
double drand48(void) { return erand48(own); }
long lrand48(void) { return nrand48(own); }
long mrand48(void) { return jrand48(own); }

unsigned short *seed48(unsigned short seed[3]) {
  static unsigned short previous[3];
  memcpy(previous, own, sizeof own);
  memmove(own, seed, sizeof own);
  factor = USUAL_FACTOR;
  addend = USUAL_ADDEND;
  return previous;
}

void srand48(long seed) { seed48((unsigned short[]){0x330e, seed, seed >> 16}); }

void lcong48(unsigned short parameters[7]) {
  memcpy(own, parameters, sizeof own);
  factor = joined(parameters + 3);
  addend = parameters[6];
}
