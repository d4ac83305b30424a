/* The functions that a program calls to talk to the engine.
 *
 * Under `klee` they are built in. In a native build, libkleeRuntest supplies them and takes
 * the inputs from the test that KTEST_FILE names. Strings passed here must be concrete.
 * The header is valid C89 and C++98.
 */
#ifndef KLEE_H
#define KLEE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Inputs */

/* Makes `size` bytes at `address` an input, stored in each test under `name`. */
void klee_make_symbolic(void *address, size_t size, const char *name);

/* Returns a new input. */
int klee_int(const char *name);

/* Returns a new input with begin <= value < end. A range of one value stores nothing. */
int klee_range(int begin, int end, const char *name);

/* Returns a new input below `count`. */
uintptr_t klee_choose(uintptr_t count);

/* Keeps only the inputs for which `condition` is not zero. */
void klee_assume(uintptr_t condition);

/* Asks for a test in which `condition` holds, if the path allows one. `object` is unused. */
void klee_prefer_cex(void *object, uintptr_t condition);

/* The same, but only under --readable-posix-inputs. */
void klee_posix_prefer_cex(void *object, uintptr_t condition);

/* Ending a path */

/* Reports an assertion failure if `expression` is false, whether or not NDEBUG is defined. */
#define klee_assert(expression)                                                                  \
  ((expression) ? (void)0                                                                        \
                : klee_assert_fail(#expression, __FILE__, __LINE__,                              \
                                   __extension__ __PRETTY_FUNCTION__))

__attribute__((__noreturn__)) void klee_assert_fail(const char *expression, const char *file,
                                                    unsigned line, const char *function);

/* Ends the path with an abort.err. */
__attribute__((__noreturn__)) void klee_abort(void);

/* Ends the path without a test. */
__attribute__((__noreturn__)) void klee_silent_exit(int status);

/* Ends the path with `message` in the file testN.`suffix`. The engine reports the place of the
 * call, not `file` and `line`. */
__attribute__((__noreturn__)) void klee_report_error(const char *file, int line,
                                                     const char *message, const char *suffix);

/* Values */

/* Returns 1 if `value` is not a constant. The path's constraints are not consulted. */
unsigned klee_is_symbolic(uintptr_t value);

/* Returns 1 in a native replay and 0 in the engine. */
unsigned klee_is_replay(void);

/* Each returns one value that its argument can take, and adds no constraint. */
float klee_get_valuef(float value);
double klee_get_valued(double value);
long klee_get_valuel(long value);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
long long klee_get_valuell(long long value);
#pragma GCC diagnostic pop
int32_t klee_get_value_i32(int32_t value);
int64_t klee_get_value_i64(int64_t value);

/* Returns this path's errno. */
int klee_get_errno(void);

/* Memory */

/* Returns the size of the object that starts at `address`. */
size_t klee_get_obj_size(void *address);

/* Reports a ptr.err unless the `size` bytes at `address` lie inside one object. */
void klee_check_memory_access(const void *address, size_t size);

/* Places a zeroed object at a fixed address, such as a device's registers. */
void klee_define_fixed_object(void *address, size_t size);

/* Treats the object as a global from now on, so that freeing it is an error. */
void klee_mark_global(void *address);

/* Steering */

/* With 0, this path takes one random side of each branch instead of forking. */
void klee_set_forking(unsigned enabled);

/* Under --use-merge, the paths that descend from an open wait at the close and become one. */
void klee_open_merge(void);
void klee_close_merge(void);

/* Printing */

/* Prints `label` and one value, as a KQuery term. */
void klee_print_expr(const char *label, ...);

/* Prints `label`, the value, an example of it and its range. */
void klee_print_range(const char *label, int value);

void klee_warning(const char *message);
void klee_warning_once(const char *message);

/* Prints the call stack to standard output. */
void klee_stack_trace(void);

#ifdef __cplusplus
}
#endif

#endif
