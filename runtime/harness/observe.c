/* Records what each of two versions has done. Part of function.c.
 *
 * Invariant: observing never faults. Freed memory is not read, and unset bits are recorded as such. */

#ifdef KLEE_NATIVE
/* Only a build with AddressSanitizer knows where objects end. */
__attribute__((weak)) int __asan_address_is_poisoned(const volatile void *address);
enum { FARTHEST_LOOK = 1 << 16 };

static size_t open_bytes(const char *start, int step) {
  size_t count = 0;
#if defined __has_feature
#if __has_feature(address_sanitizer)
  if ((uintptr_t)start < FARTHEST_LOOK) return 0;
  for (; count < FARTHEST_LOOK && !__asan_address_is_poisoned(start); start += step) count++;
#endif
#endif
  (void)start, (void)step;
  return count;
}

static size_t __klee_bytes_from(const void *pointer) { return open_bytes(pointer, 1); }
static size_t __klee_bytes_before(const void *pointer) { return open_bytes((const char *)pointer - 1, -1); }
#define __klee_unset_bits(address, size) 0

__attribute__((weak)) int __sanitizer_get_ownership(const volatile void *start);
static size_t __klee_is_on_heap(const void *start) { return __sanitizer_get_ownership && __sanitizer_get_ownership(start); }

static uint64_t __klee_stored_bits(const volatile void *address, size_t size) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, (const void *)address, size);
  return bits;
}
#else
/* The bytes of a live object from `pointer` on, and before it. */
size_t __klee_bytes_from(const void *pointer);
size_t __klee_bytes_before(const void *pointer);
/* Whether a heap block that has not been freed starts here. */
size_t __klee_is_on_heap(const void *start);
uint64_t __klee_stored_bits(const volatile void *address, size_t size);
#endif

struct klee_name {
  klee_name_t whole;
  /* Null for an element of an array. */
  const char *suffix;
  size_t index;
};

/* Beyond those of enum klee_form. */
enum { ADDRESS = KLEE_BYTES + 1, EVENT };
/* An ADDRESS is one of these, or the number of an object that the harness has made, or that of a
 * global. The globals count down from FIRST_GLOBAL. */
enum { IS_NULL = 0, IS_DANGLING = -1, IS_ELSEWHERE = -2, FIRST_GLOBAL = -3 };

/* A variable that both versions have, and that is compared when they return. */
struct global {
  struct global *earlier;
  const char *name;
  uintptr_t start;
  size_t size;
  long number;
  _Bool has_pointers;
};

struct observation {
  struct observation *next;
  klee_name_t name;
  int form;
  size_t size;
  uint64_t bits, unset;
  /* How many blocks enclose it whose sizes the two versions need not share. */
  unsigned depth;
  /* Whether it follows the string or the table entry that a pointer points to, and so may mean nothing. */
  _Bool is_trailing;
  /* Whether it is given to a function that may only write to it. */
  _Bool may_be_output;
};

struct visit {
  struct visit *earlier;
  const void *address;
  size_t size;
};

/* Each is compared on its own, so the order between two of them does not matter. */
enum topic { CALLS, ENDING, STATE, DETACHED, ERROR_NUMBER, OUTPUT, ERROR_OUTPUT, PLACES, TOPICS };

static struct observation *first_of[2][TOPICS], *last_of[2][TOPICS];
static enum topic topic = STATE;
static struct visit *visits;
/* The heap blocks of the version's own that a pointer has led into. */
static struct visit *own_blocks;
static struct global *globals;
/* What the next observations get as their members of these names. */
static unsigned depth;
static _Bool may_be_output;

void klee_keep_global(const char *name, const volatile void *start, size_t size, _Bool has_pointers) {
  struct global *global = __klee_malloc(sizeof *global);
  long number = globals ? globals->number - 1 : FIRST_GLOBAL;
  *global = (struct global){globals, name, (uintptr_t)start, size, number, has_pointers};
  globals = global;
}

static const struct global *global_numbered(long number) {
  const struct global *global = globals;
  while (global && global->number != number) global = global->earlier;
  return global;
}

/* The end of a global belongs to it, unless another object starts there. */
static const struct global *global_at(const void *pointer) {
  const struct global *global = globals;
  size_t is_at_end = __klee_bytes_from(pointer) == 0;
  while (global && (uintptr_t)pointer - global->start >= global->size + is_at_end) global = global->earlier;
  return global;
}

static const struct block *block_at(const void *pointer) {
  const struct block *block = blocks;
  while (block && (uintptr_t)pointer - block->start > block->size) block = block->earlier;
  return block;
}

static klee_name_t new_name(struct klee_name name) {
  struct klee_name *kept = __klee_malloc(sizeof name);
  *kept = name;
  return kept;
}

klee_name_t klee_part(klee_name_t whole, const char *suffix) { return new_name((struct klee_name){whole, suffix, 0}); }
klee_name_t klee_element(klee_name_t array, size_t index) { return new_name((struct klee_name){array, NULL, index}); }

static void record(enum topic about, klee_name_t name, int form, size_t size, uint64_t bits, uint64_t unset) {
  struct observation *made = __klee_malloc(sizeof *made), **last = &last_of[side][about];
  *made = (struct observation){NULL, name, form, size, bits, unset, depth, 0, may_be_output};
  *(*last ? &(*last)->next : &first_of[side][about]) = made;
  *last = made;
}

void klee_observe(klee_name_t name, const volatile void *value, size_t size, enum klee_form form) {
#if defined __x86_64__ || defined __i386__
  /* The rest of a long double is padding. */
  if (form == KLEE_FLOAT && size == sizeof(long double)) size = 10;
#endif
  if (size > 8) return klee_observe_array(klee_part(name, "'s byte "), value, size, 1, KLEE_BYTES);
  uint64_t bits = __klee_stored_bits(value, size), unset = __klee_unset_bits(value, size);
  if (form == KLEE_SIGNED)
    bits = size == 1 ? (int8_t)bits : size == 2 ? (int16_t)bits : size == 4 ? (int32_t)bits : (int64_t)bits;
  record(topic, name, form, size, bits, unset);
}

void klee_observe_array(klee_name_t name, const volatile void *first, size_t count, size_t size,
                        enum klee_form form) {
  for (size_t index = 0; index < count; index++)
    klee_observe(klee_element(name, index), (const volatile char *)first + index * size, size, form);
}

/* Records how a pointer lies in the version's own memory: a caller can free it, write through it, or give it to a
 * function that looks at a header before it. */
static void observe_place(klee_name_t name, const char *pointer) {
  size_t before = __klee_bytes_before(pointer), distance = 1;
  const char *start = pointer - before;
  size_t is_on_heap = __klee_is_on_heap(start);
  record(PLACES, name, KLEE_UNSIGNED, 8, is_on_heap, 0);
  if (!is_on_heap) return;
  struct visit *block = own_blocks;
  for (; block && block->address != start; block = block->earlier) distance++;
  record(PLACES, name, KLEE_UNSIGNED, 8, block ? distance : 0, 0);
  record(PLACES, name, KLEE_UNSIGNED, 8, before, 0);
  if (block) return;
  block = __klee_malloc(sizeof *block);
  *block = (struct visit){own_blocks, start, 0};
  own_blocks = block;
  for (const char *byte = start; byte < pointer; byte++)
    record(PLACES, name, KLEE_BYTES, 1, __klee_stored_bits(byte, 1), __klee_unset_bits(byte, 1));
}

/* Records where the pointer at `place` points. Gives the ADDRESS. */
static long locate(klee_name_t name, const volatile void *place) {
  if (__klee_unset_bits(place, sizeof(void *))) {
    record(topic, name, ADDRESS, 8, 0, UINT64_MAX);
    return IS_NULL;
  }
  const void *pointer = *(void *const volatile *)place;
  const struct block *block = pointer ? block_at(pointer) : NULL;
  const struct global *global = pointer && !block ? global_at(pointer) : NULL;
  size_t rest = pointer ? __klee_bytes_from(pointer) : 0;
  long where = block ? (long)block->number : global ? global->number : !pointer ? IS_NULL : rest ? IS_ELSEWHERE : IS_DANGLING;
  if (block && !rest && (uintptr_t)pointer - block->start < block->size) where = IS_DANGLING;
  record(topic, name, ADDRESS, 8, where, 0);
  if (where == IS_ELSEWHERE && topic != CALLS) observe_place(name, pointer);
  if (where > 0 || global) {
    uintptr_t start = global ? global->start : block->start;
    record(topic, klee_part(name, "'s offset"), KLEE_UNSIGNED, 8, (uintptr_t)pointer - start, 0);
  }
  return where;
}

/* Numbers the objects in the order in which they are met, so that equal graphs give equal records. */
static int is_new(klee_name_t name, const void *address, size_t size) {
  size_t distance = 1;
  struct visit *visit = visits;
  for (; visit && !(visit->size == size && visit->address == address); visit = visit->earlier) distance++;
  record(topic, klee_part(name, "'s earlier alias"), KLEE_UNSIGNED, 8, visit ? distance : 0, 0);
  if (visit) return 0;
  visit = __klee_malloc(sizeof *visit);
  *visit = (struct visit){visits, address, size};
  visits = visit;
  return 1;
}

/* Whether there is more to observe behind a pointer. After the return, a global is observed by its name. */
static int is_followed(long where) {
  return where != IS_NULL && where != IS_DANGLING && (where > FIRST_GLOBAL || topic == CALLS);
}

/* Notes that all of the object that starts at `pointer` is observed, if it is one of the harness's. */
static void note_observed(const void *pointer) {
  for (struct block *block = blocks; block && topic == STATE; block = block->earlier)
    block->is_observed |= block->start == (uintptr_t)pointer;
}

static size_t count_elements(klee_name_t name, const volatile void *place, size_t size) {
  long where = locate(name, place);
  if (!is_followed(where) || size == 0) return 0;
  const void *pointer = *(void *const volatile *)place;
  size_t rest = __klee_bytes_from(pointer);
  if (rest < size || !is_new(name, pointer, size)) return 0;
  if (rest % size == 0 && __klee_bytes_before(pointer) == 0) return note_observed(pointer), rest / size;
  if (where < 0 && rest > size) klee_state_unchecked("what follows a structure that is part of a larger block");
  return 1;
}

size_t klee_observe_pointer(klee_name_t name, const volatile void *place, size_t size) {
  size_t count = count_elements(name, place, size);
  depth++;
  return count;
}

void klee_end_elements(void) { depth--; }

void klee_expect_static_type(const volatile void *object) {
  if (!block_at((const void *)object) && !global_at((const void *)object))
    klee_cannot_compare("comparing an object whose class may be a derived one");
}

static void observe_rest(klee_name_t name, const volatile void *place, size_t size, enum klee_form form, int is_text) {
  long where = locate(name, place);
  if (!is_followed(where)) return;
  const char *pointer = *(char *const volatile *)place;
  size_t count = __klee_bytes_from(pointer) / size;
  note_observed(pointer);
  if (where != IS_ELSEWHERE) return klee_observe_array(name, pointer, count, size, form);
  /* A pointer into the middle of a table may mean one entry, or all that follow too. */
  int is_entry = !is_text && __klee_bytes_before(pointer), is_trailing = 0;
  for (size_t index = 0; index < count; index++) {
    struct observation *first = last_of[side][topic];
    klee_observe(klee_element(name, index), pointer + index * size, size, form);
    first = first->next;
    for (struct observation *part = first; part; part = part->next) {
      part->depth += !is_text || is_trailing;
      part->is_trailing = is_trailing;
    }
    if (!is_trailing && (is_entry || (is_text && (first->unset || !first->bits)))) is_trailing = 1;
  }
}

void klee_observe_values(klee_name_t name, const volatile void *place, size_t size, enum klee_form form) {
  observe_rest(name, place, size, form, 0);
}

void klee_observe_text(klee_name_t name, const volatile void *place) { observe_rest(name, place, 1, KLEE_BYTES, 1); }

void klee_observe_address(klee_name_t name, const volatile void *place) {
  long where = locate(name, place);
  if (where > 0 || (where <= FIRST_GLOBAL && !global_numbered(where)->has_pointers))
    observe_rest(name, place, 1, KLEE_BYTES, 0);
  else if (where != IS_NULL)
    klee_cannot_compare("comparing what a pointer without a type points to");
}

void klee_observe_freed(void) {
  klee_name_t name = klee_part(NULL, "whether the function frees input object ");
  for (const struct block *block = blocks; block; block = block->earlier) {
    /* What has never been on the heap counts as freed in both versions. */
    record(topic, klee_element(name, block->number), KLEE_UNSIGNED, 8, !__klee_is_on_heap(block->pointer), 0);
  }
}

void klee_cannot_compare(const char *what) { __klee_leave_out(what); }

static void record_event(enum topic about, const char *text) {
  uint64_t hash = 0;
  for (const char *next = text; *next; next++) hash = (hash ^ (unsigned char)*next) * 0x100000001b3;
  record(about, klee_part(NULL, text), EVENT, 8, hash, 0);
}

void klee_begin_call(const char *function) { record_event(topic = CALLS, function); }

void klee_next_argument(_Bool is_writable) { may_be_output = is_writable; }

void klee_end_call(void) {
  may_be_output = 0;
  topic = STATE;
  visits = NULL;
}

void klee_observe_ending(const char *how) { record_event(ENDING, how); }

void klee_observe_exception(const void *type) {
  record_event(ENDING, "throws");
  /* In a std::type_info, the mangled name follows the virtual table. */
  const char *name = type ? ((const char *const *)type)[1] : "an exception of another language";
  record_event(ENDING, name + (*name == '*'));
}
