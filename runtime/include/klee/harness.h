/* What the harnesses of --function are made of. A saved harness goes on using it.
 *
 * It comes before the source that is checked, so it includes no other header. */
#ifndef KLEE_HARNESS_H
#define KLEE_HARNESS_H

#ifdef __cplusplus
extern "C" {
typedef bool klee_bool;
#else
typedef _Bool klee_bool;
#endif
typedef __SIZE_TYPE__ klee_size;

void klee_make_symbolic(void *address, klee_size size, const char *name);
void klee_assume(__UINTPTR_TYPE__ condition);
__attribute__((__noreturn__)) void klee_silent_exit(int status);

/* Bounds of the verdict. Each takes a literal. */

void klee_state_input(const char *what);
void klee_state_fixed(const char *what);
void klee_state_unchecked(const char *what);

/* Objects. None of them counts as leaked. */

/* Notes an object, or a function, that the harness has made for the call, and returns it. */
void *klee_keep(const void *start, klee_size size);
/* Keeps whatever the `size` bytes at `result` point to from counting as leaked. */
void klee_keep_result(const volatile void *result, klee_size size);

/* A zeroed heap block of exactly this size. */
#define klee_block(size) klee_keep(__builtin_calloc(1, size), size)

/* The same, with a zero after its end. */
#define klee_text_block(size) klee_block((size) + 1)

/* A block whose size is a guess. An access beyond it is no bug, but leaves the run incomplete. */
__attribute__((__unused__)) static void *klee_guessed_block(klee_size size) { return klee_block(size); }

/* A pointer that may be passed on, compared and freed, but not followed. */
#define klee_stand_in() klee_guessed_block(0)

/* Inputs */

/* When two versions are compared, the second gets the inputs of the first through these. */
int klee_repeat_input(void *address, klee_size size);
void klee_record_input(const void *address, klee_size size);

/* Like klee_assume, for what the type of an input implies. If only the second version's does, the run is incomplete. */
void klee_assume_by_type(klee_bool condition);
/* Notes an input inside an object of the harness's. It is compared even if nothing points to it after the call. */
void klee_watch(const volatile void *place, klee_size size, const char *name);
/* The same for a pointer, which is null unless `is_given`, and otherwise points to `object`. */
void klee_watch_pointer(const volatile void *place, const volatile void *object, klee_bool is_given, const char *name);

#define KLEE_FILL(pointer, size, name)         \
  do {                                         \
    if (!klee_repeat_input(pointer, size)) {   \
      klee_make_symbolic(pointer, size, name); \
      klee_record_input(pointer, size);        \
    }                                          \
  } while (0)

/* An assignment that also works for an array, and for a member that is const. */
#define KLEE_SET(place, variable) __builtin_memcpy((void *)&(place), &(variable), sizeof(variable))

#define KLEE_ANY(type, place, name)                  \
  do {                                               \
    type klee_value;                                 \
    KLEE_FILL(&klee_value, sizeof klee_value, name); \
    KLEE_SET(place, klee_value);                     \
  } while (0)

#define KLEE_ANY_BOOL(place, name)                           \
  do {                                                       \
    klee_bool klee_value;                                    \
    KLEE_FILL(&klee_value, 1, name);                         \
    klee_assume_by_type(*(unsigned char *)&klee_value <= 1); \
    KLEE_SET(place, klee_value);                             \
  } while (0)

#define KLEE_ANY_BIT_FIELD(type, place, name)         \
  do {                                                \
    type klee_value;                                  \
    KLEE_FILL(&klee_value, sizeof klee_value, name);  \
    (place) = (__typeof__(place = place))klee_value;  \
    klee_assume_by_type((type)(place) == klee_value); \
  } while (0)

/* Sets `place` to null or to `object`. The path forks only when the function looks at it. */
#define KLEE_NULL_OR(place, object, name)                             \
  do {                                                                \
    const volatile void *klee_choices[2] = {0, 0};                    \
    unsigned char klee_choice;                                        \
    klee_choices[1] = (object);                                       \
    KLEE_ANY_BOOL(klee_choice, name " != NULL");                      \
    klee_choices[0] = klee_choices[klee_choice];                      \
    KLEE_SET(place, klee_choices[0]);                                 \
    klee_watch_pointer(&(place), klee_choices[1], klee_choice, name); \
  } while (0)

/* Gives each path one value of `length`, which is at most `most`. */
klee_size klee_each_length(klee_size length, klee_size most);
/* Keeps only the inputs in which none of the bytes is zero. */
void klee_assume_no_zero(const void *text, klee_size length);
/* Whether the byte has not been written. Natively, the test says so. */
int klee_is_unset(const void *byte);

/* Between these two, a fault drops the input. */
void klee_begin_excusing(void);
void klee_end_excusing(void);

/* Ends the path as if the program had ended, for a function that does not return. */
__attribute__((__noreturn__)) void klee_leave(void);

#ifdef __cpp_exceptions
#define KLEE_TRY try
#define KLEE_CATCH catch (...)
/* The std::type_info of what has been caught. */
const void *klee_caught_type(void) __asm__("__cxa_current_exception_type");
#else
#define KLEE_TRY if (1)
#define KLEE_CATCH else
#define klee_caught_type() 0
#endif

/* Comparing two versions */

/* The name of a value, such as `list->next->key`. */
typedef const struct klee_name *klee_name_t;
klee_name_t klee_part(klee_name_t whole, const char *suffix);
klee_name_t klee_element(klee_name_t array, klee_size index);

enum klee_form { KLEE_SIGNED, KLEE_UNSIGNED, KLEE_FLOAT, KLEE_BYTES };

/* Notes a variable that both versions have, so that pointers into it are compared by their offsets. */
void klee_keep_global(const char *name, const volatile void *start, klee_size size, klee_bool has_pointers);

void klee_observe(klee_name_t name, const volatile void *value, klee_size size, enum klee_form form);
void klee_observe_array(klee_name_t name, const volatile void *first, klee_size count, klee_size size,
                        enum klee_form form);
/* These take the address of a pointer. The first gives how many objects of `size` bytes are still to
 * be observed behind it. The last is for what cannot be followed. */
klee_size klee_observe_pointer(klee_name_t name, const volatile void *place, klee_size size);
void klee_observe_values(klee_name_t name, const volatile void *place, klee_size size, enum klee_form form);
void klee_observe_text(klee_name_t name, const volatile void *place);
void klee_observe_address(klee_name_t name, const volatile void *place);
/* Follows the objects that klee_observe_pointer has asked for. */
void klee_end_elements(void);
/* Leaves the run incomplete unless the object is an input or a global, whose class is known. */
void klee_expect_static_type(const volatile void *object);
/* Records which of the objects that the harness has made are freed. */
void klee_observe_freed(void);
/* Records the watched inputs in the objects that the other observations have not come by. */
void klee_observe_detached(void);
/* Leaves the run incomplete. */
void klee_cannot_compare(const char *what);
/* The same, and no difference is reported, since the old version's run may have caused it. */
void klee_share_state(const char *what);

/* What is observed between these two are the arguments of a function that nothing defines. */
void klee_begin_call(const char *function);
void klee_end_call(void);
/* Comes before each argument, and says whether the callee may write through it. */
void klee_next_argument(klee_bool is_writable);
/* Says how the function ended, such as "returns". */
void klee_observe_ending(const char *how);
/* The same for an exception, given its std::type_info. */
void klee_observe_exception(const void *type);

/* Runs both, and reports a difference.err if they were observed to differ. It may be called again. */
void klee_compare(void (*old_version)(void), void (*new_version)(void));

#ifdef __cplusplus
}

/* Makes a std::function call `code`. */
template <template <class> class Function, class Signature>
void klee_set_function(Function<Signature> &function, void *code) {
  function = (Signature *)code;
}
#endif

#endif
