/* The generators behind rand and random, which give glibc's sequences. */
#include "libc/engine.h"
#include <errno.h>
#include <stdlib.h>

/* By the size of the state: a linear congruence, then additive generators with these lags. */
static const struct {
  unsigned short state_size;
  unsigned char degree, separation;
} kinds[] = {{8, 0, 0}, {32, 7, 3}, {64, 15, 1}, {128, 31, 3}, {256, 63, 1}};
enum { KINDS = sizeof kinds / sizeof *kinds };

int random_r(struct random_data *generator, int32_t *result) {
  if (generator->rand_type == 0) {
    *result = generator->state[0] = (generator->state[0] * 1103515245U + 12345) & RAND_MAX;
    return 0;
  }
  *result = (uint32_t)(*generator->fptr += *generator->rptr) >> 1;
  if (++generator->fptr == generator->end_ptr)
    generator->fptr = generator->state;
  if (++generator->rptr == generator->end_ptr)
    generator->rptr = generator->state;
  return 0;
}

int srandom_r(unsigned seed, struct random_data *generator) {
  int32_t word = generator->state[0] = seed ? seed : 1;
  for (int index = 1; index < generator->rand_deg; index++) {
    int64_t next = 16807 * (int64_t)(word % 127773) - 2836 * (word / 127773);
    word = generator->state[index] = next < 0 ? next + RAND_MAX : next;
  }
  generator->fptr = generator->state + generator->rand_sep;
  generator->rptr = generator->state;
  for (int round = 0; round < 10 * generator->rand_deg; round++)
    random_r(generator, &word);
  return 0;
}

/* The word before the state lets setstate resume it. */
static void save_position(struct random_data *generator) {
  if (generator->state)
    generator->state[-1] = KINDS * (generator->rptr - generator->state) + generator->rand_type;
}

static void attach(struct random_data *generator, char *memory, int kind, int position) {
  int32_t *state = (int32_t *)memory + 1;
  int degree = kinds[kind].degree, separation = kinds[kind].separation;
  *generator = (struct random_data){.fptr = state + (degree ? (position + separation) % degree : 0),
                                    .rptr = state + position,
                                    .state = state,
                                    .rand_type = kind,
                                    .rand_deg = degree,
                                    .rand_sep = separation,
                                    .end_ptr = state + degree};
}

int initstate_r(unsigned seed, char *memory, size_t size, struct random_data *generator) {
  int kind = KINDS - 1;
  while (kind >= 0 && size < kinds[kind].state_size)
    kind--;
  if (kind < 0) {
    errno = EINVAL;
    return -1;
  }
  save_position(generator);
  attach(generator, memory, kind, 0);
  srandom_r(seed, generator);
  save_position(generator);
  return 0;
}

int setstate_r(char *memory, struct random_data *generator) {
  save_position(generator);
  int32_t saved = *(int32_t *)memory;
  if (saved < 0) {
    errno = EINVAL;
    return -1;
  }
  attach(generator, memory, saved % KINDS, saved / KINDS);
  return 0;
}

static struct random_data *shared_generator(void) {
  static int32_t memory[32];
  static struct random_data generator;
  if (!generator.state)
    initstate_r(1, (char *)memory, sizeof memory, &generator);
  return &generator;
}

long random(void) {
  int32_t result;
  random_r(shared_generator(), &result);
  return result;
}

void srandom(unsigned seed) { srandom_r(seed, shared_generator()); }

char *initstate(unsigned seed, char *memory, size_t size) {
  char *previous = (char *)(shared_generator()->state - 1);
  return initstate_r(seed, memory, size, shared_generator()) ? NULL : previous;
}

char *setstate(char *memory) {
  char *previous = (char *)(shared_generator()->state - 1);
  return setstate_r(memory, shared_generator()) ? NULL : previous;
}

int rand(void) { return random(); }
void srand(unsigned seed) { srandom(seed); }

static unsigned next_bits(unsigned *seed, int count) {
  *seed = *seed * 1103515245 + 12345;
  return *seed >> 16 & ((1U << count) - 1);
}

int rand_r(unsigned *seed) {
  unsigned high = next_bits(seed, 11), middle = next_bits(seed, 10);
  return high << 20 | middle << 10 | next_bits(seed, 10);
}
