/* Runs two versions of a function, and compares what was observed of them. Part of function.c. */
#include <stdarg.h>

/* The C library's headers may be missing, so its types are spelt by their layout. */
int snprintf(char *text, size_t size, const char *format, ...);
int vsnprintf(char *text, size_t size, const char *format, va_list arguments);
size_t strlen(const char *text);
int _setjmp(void *place) __attribute__((returns_twice));
_Noreturn void _longjmp(void *place, int value);
int *__errno_location(void);

enum { LONGEST_TEXT = 200 };
static _Alignas(16) char before_version[512];

/* Output */

static void capture(enum topic stream, const char *bytes, size_t count) {
  klee_name_t name = klee_part(NULL, stream == OUTPUT ? "the output" : "the error output");
  for (size_t index = 0; index < count; index++) {
    struct observation *last = last_of[side][stream];
    record(stream, klee_element(name, last ? last->name->index + 1 : 0), KLEE_BYTES, 1, (unsigned char)bytes[index], 0);
  }
}

static enum topic topic_of(void *file) {
#ifdef __linux__
  extern void *stdout, *stderr;
  if (file == stderr) return ERROR_OUTPUT;
  if (file != stdout) __klee_leave_out("comparing output to a file");
#endif
  (void)file;
  return OUTPUT;
}

/* A constructor of the program may print before any version runs. */
static void print(enum topic stream, const char *bytes, size_t count) {
  if (side != ONLY) capture(stream, bytes, count);
}

static int print_formatted(enum topic stream, const char *format, va_list arguments) {
  char room[256], *text = room;
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(room, sizeof room, format, arguments);
  if (length >= (int)sizeof room) vsnprintf(text = __klee_malloc(length + 1), length + 1, format, again);
  va_end(again);
  if (length > 0) print(stream, text, length);
  return length;
}

int klee_captured_vprintf(const char *format, va_list arguments) { return print_formatted(OUTPUT, format, arguments); }

int klee_captured_vfprintf(void *file, const char *format, va_list arguments) {
  return print_formatted(topic_of(file), format, arguments);
}

int klee_captured_printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = print_formatted(OUTPUT, format, arguments);
  va_end(arguments);
  return length;
}

int klee_captured_fprintf(void *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = print_formatted(topic_of(file), format, arguments);
  va_end(arguments);
  return length;
}

int klee_captured_puts(const char *text) {
  size_t length = strlen(text);
  print(OUTPUT, text, length);
  print(OUTPUT, "\n", 1);
  return length + 1;
}

int klee_captured_fputs(const char *text, void *file) {
  print(topic_of(file), text, strlen(text));
  return 1;
}

static int print_character(enum topic stream, unsigned char character) {
  print(stream, (char *)&character, 1);
  return character;
}

int klee_captured_putchar(int character) { return print_character(OUTPUT, character); }
int klee_captured_fputc(int character, void *file) { return print_character(topic_of(file), character); }

size_t klee_captured_fwrite(const void *bytes, size_t size, size_t count, void *file) {
  print(topic_of(file), bytes, size * count);
  return size ? count : 0;
}

_Noreturn void klee_captured_exit(int status) {
  if (side == ONLY) _Exit(status);
  klee_observe_ending("exits");
  record(ENDING, klee_part(NULL, "the exit status"), KLEE_SIGNED, 8, status & 0xff, 0);
  klee_leave();
}

/* Reporting */

/* One value of `bits`, to which the path is then held so that its test shows the same. */
static uint64_t example(uint64_t bits) {
  uint64_t value = klee_get_value_i64(bits);
  klee_assume(bits == value);
  return value;
}

static void spell_name(char *text, klee_name_t name) {
  *text = 0;
  if (name->whole) spell_name(text, name->whole);
  size_t length = strlen(text);
  if (name->suffix)
    snprintf(text + length, LONGEST_TEXT - length, "%s", name->suffix);
  else
    snprintf(text + length, LONGEST_TEXT - length, "[%zu]", (size_t)example(name->index));
}

static void spell_value(char *text, const struct observation *seen) {
  if (!seen) return (void)snprintf(text, LONGEST_TEXT, "nothing");
  uint64_t unset = example(seen->unset), all = seen->size < 8 ? ~(UINT64_MAX << 8 * seen->size) : UINT64_MAX;
  if (unset == all) return (void)snprintf(text, LONGEST_TEXT, "uninitialised");
  if (unset) return (void)snprintf(text, LONGEST_TEXT, "%#llx in the bits that are set", (long long)example(seen->bits & all & ~unset));
  union { uint64_t bits; float single; double whole; } value = {example(seen->bits)};
  long long number = value.bits;
  if (seen->form == EVENT)
    spell_name(text, seen->name);
  else if (seen->form == ADDRESS && global_numbered(number))
    snprintf(text, LONGEST_TEXT, "a pointer into %s", global_numbered(number)->name);
  else if (seen->form == ADDRESS)
    snprintf(text, LONGEST_TEXT, number == IS_NULL ? "NULL" : number == IS_DANGLING ? "a dangling pointer"
             : number == IS_ELSEWHERE ? "a pointer to its own memory" : "a pointer into input object %lld", number);
  else if (seen->form == KLEE_FLOAT && seen->size >= 4)
    snprintf(text, LONGEST_TEXT, "%.*g", seen->size == 4 ? 9 : 17, seen->size == 4 ? value.single : value.whole);
  else if (seen->form == KLEE_BYTES && number >= ' ' && number <= '~')
    snprintf(text, LONGEST_TEXT, "%lld '%c'", number, (int)number);
  else
    snprintf(text, LONGEST_TEXT, seen->form == KLEE_SIGNED ? "%lld" : "%llu", number);
}

static _Noreturn void report(enum topic about, const struct observation *old, const struct observation *new) {
  char name[LONGEST_TEXT], before[LONGEST_TEXT], after[LONGEST_TEXT], message[4 * LONGEST_TEXT];
  const struct observation *either = old ? old : new;
  spell_name(name, either->name);
  spell_value(before, old);
  spell_value(after, new);
  snprintf(message, sizeof message, "the versions differ in %s: old %s, new %s",
           either->form != EVENT ? name : about == CALLS ? "their calls" : "how they end", before, after);
  klee_report_error(__FILE__, __LINE__, message, "difference.err");
}

/* Comparing */

static int is_nan(const struct observation *seen) {
  if (seen->size == 4) return (seen->bits & 0x7fffffff) > 0x7f800000;
  return (seen->bits & INT64_MAX) > 0x7ff0000000000000;
}

/* The bits that the old version leaves unset may be anything in the new one. All NaNs are the same. */
static int differ(const struct observation *old, const struct observation *new) {
  /* Beyond the size are only copies of the sign. */
  uint64_t beyond = old->size < 8 ? UINT64_MAX << 8 * old->size : 0;
  uint64_t ignored = old->unset | (beyond & -(uint64_t)(old->unset != 0));
  int is_different = (((old->bits ^ new->bits) | new->unset) & ~ignored) != 0;
  if (old->form == KLEE_FLOAT && new->form == KLEE_FLOAT) is_different &= !(is_nan(old) & is_nan(new));
  return is_different;
}

static void compare(enum topic about) {
  const struct observation *old = first_of[OLD][about], *new = first_of[NEW][about];
  while (old || new) {
    unsigned old_depth = old ? old->depth : 0, new_depth = new ? new->depth : 0;
    if (new_depth > old_depth) {
      new = new->next;
    } else if (old_depth > new_depth) {
      if (!old->unset & (!old->is_trailing | (old->bits != 0)))
        klee_cannot_compare("comparing blocks that the versions allocate with different sizes");
      klee_state_unchecked("room that the new version no longer leaves at the end of a block");
      old = old->next;
    } else if (!old || !new) {
      report(about, old, new);
    } else if (differ(old, new)) {
      if (old->is_trailing || new->is_trailing)
        return klee_cannot_compare("comparing what follows a string or a table's entry, where the versions differ");
      if (new->may_be_output && new->unset)
        return klee_cannot_compare("comparing memory that only the old version initialises");
      report(about, old, new);
    } else if (old->form == ADDRESS && old->unset && !new->unset) {
      return klee_cannot_compare("comparing what follows a pointer that the old version leaves unset");
    } else {
      old = old->next, new = new->next;
    }
  }
}

/* Whether a caller relies on the places is not known, so that they differ is no finding. */
static void compare_places(void) {
  const struct observation *old = first_of[OLD][PLACES], *new = first_of[NEW][PLACES];
  while (old && new && !differ(old, new)) old = old->next, new = new->next;
  if (old) klee_cannot_compare("comparing pointers into memory that the versions allocate in different ways");
}

/* Whether what the old version does can change what the new one gets from the C library. */
static _Bool is_state_shared;

void klee_share_state(const char *what) {
  is_state_shared = 1;
  klee_cannot_compare(what);
}

/* An old version that leaves errno at zero has not set it, so the new one may leave anything there. */
static void observe_errno(void) {
  int number = *__errno_location();
  record(ERROR_NUMBER, klee_part(NULL, "errno"), KLEE_SIGNED, 8, number, (side == OLD) & (number == 0));
}

/* Whether a version has ended the program, so that no further call can follow. */
static _Bool has_ended;

static void jump_back(void) {
  has_ended = 1;
  _longjmp(before_version, 1);
}

static void run_version(enum side which, void (*version)(void)) {
  /* A second call may use the arguments of the first. */
  static struct block *blocks_of[2];
  static struct watch *watches_of[2];
  side = which;
  blocks = blocks_of[which];
  watches = watches_of[which];
  for (struct block *block = blocks; block; block = block->earlier) block->is_observed = 0;
  globals = NULL;
  own_blocks = NULL;
  *__errno_location() = 0;
  klee_end_call();
  __klee_excuses_faults = excuses = which == OLD;
  if (!_setjmp(before_version)) {
    version();
    observe_errno();
  }
  __klee_excuses_faults = excuses = 0;
  blocks_of[which] = blocks;
  watches_of[which] = watches;
}

void klee_compare(void (*old_version)(void), void (*new_version)(void)) {
  if (has_ended) return;
  leave_version = jump_back;
  inputs = lengths = NULL;
  end_of_inputs = &inputs, end_of_lengths = &lengths;
  __builtin_memset(first_of, 0, sizeof first_of);
  __builtin_memset(last_of, 0, sizeof last_of);
  run_version(OLD, old_version);
  run_version(NEW, new_version);
  side = ONLY;
  if (is_state_shared) return;
  for (enum topic about = 0; about < PLACES; about++) compare(about);
  compare_places();
}
