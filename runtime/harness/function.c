/* The functions of klee/harness.h, for the engine and for native builds. */
#include <klee/harness.h>
#include <klee/klee.h>

#ifdef KLEE_NATIVE
#define __klee_limit_input(what) (void)(what)
#define __klee_hold_fixed(what) (void)(what)
#define __klee_leave_unchecked(what) (void)(what)
#define __klee_leave_out(what) (void)(what)
#define __klee_malloc __builtin_malloc
#else
void __klee_limit_input(const char *what);
void __klee_hold_fixed(const char *what);
void __klee_leave_unchecked(const char *what);
void __klee_leave_out(const char *what);
/* The engine's own heap, whatever allocator the program has. */
void *__klee_malloc(size_t size);
uint64_t __klee_unset_bits(const volatile void *address, size_t size);

/* Tells klee which harness a linked module has. */
const char __klee_function_harness = 1;
#endif

_Noreturn void _Exit(int status);

/* The engine reads this at each fault. */
volatile char __klee_excuses_faults;
/* The lengths that the old version has chosen, as one number. The merged search keeps apart the paths that differ in it. */
volatile uint32_t __klee_chosen_lengths;

struct block {
  struct block *earlier;
  const void *pointer;
  uintptr_t start;
  size_t size, number;
  /* Whether the function is given a way to it, and whether all of it has been observed since. */
  _Bool is_given, is_observed;
};

struct bytes {
  struct bytes *next;
  size_t size;
  _Alignas(void *) char contents[];
};

static struct block *blocks;
static struct bytes *results;
static enum side { OLD, NEW, ONLY } side = ONLY;
/* The inputs of the old version that the new one has not taken yet. */
static struct bytes *inputs, **end_of_inputs = &inputs;
/* The same for the lengths that it has chosen, which spare the new one the forks. */
static struct bytes *lengths, **end_of_lengths = &lengths;
static unsigned excuses;
/* Ends the running version, if two are compared. */
static void (*leave_version)(void);

void klee_state_input(const char *what) { __klee_limit_input(what); }
void klee_state_fixed(const char *what) { __klee_hold_fixed(what); }
void klee_state_unchecked(const char *what) { __klee_leave_unchecked(what); }

void *klee_keep(const void *start, size_t size) {
  struct block *block = __klee_malloc(sizeof *block);
  *block = (struct block){blocks, start, (uintptr_t)start, size, blocks ? blocks->number + 1 : 1, 1, 0};
  blocks = block;
  return (void *)start;
}

static struct bytes *copy_of(const volatile void *start, size_t size, struct bytes *next) {
  struct bytes *copy = __klee_malloc(sizeof *copy + size);
  copy->next = next;
  copy->size = size;
  __builtin_memcpy(copy->contents, (const void *)start, size);
  return copy;
}

void klee_keep_result(const volatile void *result, size_t size) { results = copy_of(result, size, results); }

int klee_repeat_input(void *address, size_t size) {
  /* The sizes differ only after the versions have made different calls, which is reported. */
  if (side != NEW || !inputs || inputs->size != size) return 0;
  __builtin_memcpy(address, inputs->contents, size);
  inputs = inputs->next;
  return 1;
}

void klee_record_input(const void *address, size_t size) {
  if (side != OLD) return;
  *end_of_inputs = copy_of(address, size, NULL);
  end_of_inputs = &(*end_of_inputs)->next;
}

void klee_assume_by_type(_Bool condition) {
  if (side == NEW && !condition) {
    __klee_leave_out("comparing on inputs that only the old version's types allow");
    klee_silent_exit(0);
  }
  klee_assume(condition);
}

/* Forks by halves, so that a random walk favours no length. */
size_t klee_each_length(size_t length, size_t most) {
  size_t least = 0, earlier;
  if (side == NEW && lengths) {
    __builtin_memcpy(&earlier, lengths->contents, sizeof earlier);
    lengths = lengths->next;
    if (length == earlier) return earlier;
  }
  while (least < most) {
    size_t middle = least + (most - least) / 2;
    __klee_chosen_lengths *= 3;
    if (length <= middle) {
      most = middle;
    } else {
      least = middle + 1;
      __klee_chosen_lengths += side == OLD;
    }
  }
  if (side == OLD) end_of_lengths = &(*end_of_lengths = copy_of(&least, sizeof least, NULL))->next;
  return least;
}

void klee_assume_no_zero(const void *text, size_t length) {
  for (size_t index = 0; index < length; index++) klee_assume(((const char *)text)[index] != 0);
}

int klee_is_unset(const void *byte) {
  unsigned char is_unset;
  KLEE_FILL(&is_unset, 1, "is written");
#ifndef KLEE_NATIVE
  if (side != NEW) klee_assume(is_unset == (__klee_unset_bits(byte, 1) != 0));
#endif
  (void)byte;
  return is_unset;
}

void klee_begin_excusing(void) { __klee_excuses_faults = ++excuses > 0; }
void klee_end_excusing(void) { __klee_excuses_faults = --excuses > 0; }

void klee_leave(void) {
  if (leave_version) leave_version();
  _Exit(0);
}

#include "observe.c"

#include "detached.c"

#include "compare.c"
