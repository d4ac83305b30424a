/* The functions of klee.h about symbolic values and forking. A native run has neither. */
#include <klee/klee.h>

#include <errno.h>

unsigned klee_is_replay(void) { return 1; }

unsigned klee_is_symbolic(uintptr_t value) {
  (void)value;
  return 0;
}

float klee_get_valuef(float value) { return value; }
double klee_get_valued(double value) { return value; }
long klee_get_valuel(long value) { return value; }
long long klee_get_valuell(long long value) { return value; }
int32_t klee_get_value_i32(int32_t value) { return value; }
int64_t klee_get_value_i64(int64_t value) { return value; }

int klee_get_errno(void) { return errno; }

void klee_prefer_cex(void *object, uintptr_t condition) { (void)object, (void)condition; }
void klee_posix_prefer_cex(void *object, uintptr_t condition) { (void)object, (void)condition; }

void klee_set_forking(unsigned enabled) { (void)enabled; }
void klee_open_merge(void) {}
void klee_close_merge(void) {}

void klee_print_expr(const char *label, ...) { (void)label; }
void klee_print_range(const char *label, int value) { (void)label, (void)value; }
