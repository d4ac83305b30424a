/* Compares operations with the processor.

   CHECK runs an operation on many concrete operands, and on a few that are symbolic but pinned to
   one value. The engine writes a digest of the results into its test, and the native replay fails
   unless the processor's digest is the same. */
#include <klee/klee.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 4, CONCRETE_ROUNDS = 60, PINNED_ROUNDS = 2 };

typedef struct {
  _Alignas(32) uint64_t first[WORDS], second[WORDS], third[WORDS];
} Operands;

/* An operation leaves its result in a cleared array of WORDS words. */
typedef void Operation(const Operands *in, uint64_t *out);

static Operands rounds[CONCRETE_ROUNDS + PINNED_ROUNDS];
static int failures;

static uint64_t random_word(void) {
  static uint64_t state = 0x9E3779B97F4A7C15;
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return state;
}

/* Random bits seldom saturate, compare equal, or make a shift count that is in range. */
static uint64_t integer_word(int round) {
  static const uint16_t edges[] = {0, 0, 1, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0x8080, 0xFF80, 0xFFFF, 0xFFFF};
  uint64_t word = 0;
  switch (round % 3 ? random_word() % 4 : 0) {
  case 0: return random_word();
  case 1: return random_word() % 70 >> random_word() % 3;
  default:
    for (int lane = 0; lane < 4; lane++) word = word << 16 | edges[random_word() % 12];
    return word;
  }
}

/* The symbolic rounds are the last ones. */
static void make_operands(uint64_t (*next_word)(int round)) {
  enum { ROUND_WORDS = sizeof(Operands) / 8, PINNED_WORDS = PINNED_ROUNDS * ROUND_WORDS };
  static uint64_t words[sizeof rounds / 8], pinned[PINNED_WORDS];
  for (size_t index = 0; index < sizeof words / 8; index++) words[index] = next_word(index / ROUND_WORDS);
  klee_make_symbolic(pinned, sizeof pinned, "pinned");
  for (int index = 0; index < PINNED_WORDS; index++) {
    uint64_t *word = &words[CONCRETE_ROUNDS * ROUND_WORDS + index];
    klee_assume(pinned[index] >= *word);
    klee_assume(pinned[index] <= *word);
    *word = pinned[index];
  }
  memcpy(rounds, words, sizeof rounds);
}

static void compare_with_hardware(const char *name, Operation *operation) {
  uint64_t digest = 0, other_values = 0, claim;
  for (int round = 0; round < CONCRETE_ROUNDS + PINNED_ROUNDS; round++) {
    _Alignas(32) uint64_t result[WORDS] = {0};
    operation(&rounds[round], result);
    for (int index = 0; index < WORDS; index++) {
      uint64_t example = klee_get_value_i64(result[index]);
      other_values |= example ^ result[index];
      digest = (digest ^ digest >> 29 ^ example) * 0x100000001B3;
    }
  }
  if (other_values) klee_abort();
  klee_make_symbolic(&claim, sizeof claim, "digest");
  if (!klee_is_replay()) {
    klee_assume(claim == digest);
  } else if (claim != digest) {
    fprintf(stderr, "the engine and the processor disagree on %s\n", name);
    failures++;
  }
}

/* Expands a list of X(name, statements) twice: into functions, and into a main that checks them.
   The file defines VARIABLES to declare what the statements use. */
#define DEFINE(name, ...)                                                                          \
  static void run_##name(const Operands *in, uint64_t *out) {                                      \
    VARIABLES;                                                                                     \
    __VA_ARGS__;                                                                                   \
  }
#define CALL(name, ...) compare_with_hardware(#name, run_##name);
#define CHECK(LIST, next_word)                                                                     \
  LIST(DEFINE)                                                                                     \
  int main(void) {                                                                                 \
    make_operands(next_word);                                                                      \
    LIST(CALL)                                                                                     \
    if (failures) abort();                                                                         \
  }

#define RESULT(expression)                                                                         \
  do {                                                                                             \
    __typeof__(expression) result = (expression);                                                  \
    memcpy(out, &result, sizeof result);                                                           \
  } while (0)
