/* Operands for operations on floats. */
#include "hardware.h"

static const double SAMPLES[] = {0.0,  -0.0, 0.5,   -0.5, 1.5,          2.5,           -2.5,
                                 1.0,  1.0,  -7.75, 0.1,  2147483647.5, -2147483648.0, 1e19,
                                 1e-40, __builtin_inf(), -__builtin_inf(), __builtin_nan("")};

static double sample(void) { return SAMPLES[random_word() % (sizeof SAMPLES / sizeof *SAMPLES)]; }

/* One double or two singles, by turns. */
static uint64_t float_word(int round) {
  union {
    uint64_t word;
    double wide;
    float narrow[2];
  } value = {.wide = sample()};
  if (round % 2) value.narrow[0] = sample(), value.narrow[1] = sample();
  return value.word;
}
